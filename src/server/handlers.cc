#include "server/handlers.h"

#include "http/encoding.h"
#include "kserve/http_inference.h"
#include "kserve/raw_tensor.h"
#include "server/analysis_service.h"
#include "server/metrics.h"
#include "server/translation_service.h"

namespace xiyi::server {
namespace {

using kserve::Failure;
using kserve::Refuse;
using Milliseconds = std::chrono::duration<double, std::milli>;

AnalysisService& AnalysisOf(const HttpCall& call) {
  if (call.services.analysis == nullptr) Refuse(404, "this server runs with --no-analyzer");
  return *call.services.analysis;
}

void Answer(http::Exchange& exchange, http::Response response, std::string model_version) {
  response.headers.emplace_back("X-Model-Version", std::move(model_version));
  RespondInTime(exchange, std::move(response));
}

AnalysisService::Done SendAnalysis(const HttpCall& call, bool as_array) {
  return [exchange = call.exchange, as_array](Analysis analysis) {
    if (analysis.error) return RespondWith(Failure(*analysis.error), *exchange);
    Answer(*exchange, {200, as_array ? JsonArray(analysis.rows) : std::move(analysis.rows.front())},
           std::move(analysis.model_version));
  };
}

void SendOutputs(http::Exchange& exchange, const kserve::HttpForm& form,
                 std::span<const Tensor> outputs) try {
  kserve::HttpOutputs written = kserve::WriteHttpOutputs(form, outputs);
  http::Response response{200, std::move(written.body)};
  if (written.json_size) {
    response.content_type = "application/octet-stream";
    response.headers.emplace_back("Inference-Header-Content-Length",
                                  std::to_string(*written.json_size));
  }
  const auto accepted = exchange.request.Header("accept-encoding");
  if (const http::Coding coding = http::PreferredCoding(accepted.value_or(""));
      coding != http::Coding::kIdentity) {
    response.body = http::Compress(response.body, coding);
    response.headers.emplace_back("Content-Encoding", http::NameOf(coding));
  }
  Answer(exchange, std::move(response), std::to_string(form.version));
} catch (...) {
  RespondWith(kserve::CurrentFailure(), exchange);
}

}  // namespace

std::optional<Clock::time_point> ArmDeadline(const HttpCall& call, std::optional<double> own_ms) {
  constexpr double kLongestMs = 1e10;
  const Clock::time_point received = call.exchange->request.received;
  std::optional<Clock::time_point> own;
  if (own_ms && *own_ms < kLongestMs) {
    own = received + std::chrono::duration_cast<Clock::duration>(Milliseconds(*own_ms));
  }
  const std::optional<Clock::time_point> deadline = call.services.Deadline(received, own);
  if (deadline) call.exchange->SetDeadline(*deadline);
  return deadline;
}

std::shared_ptr<const std::atomic<bool>> Abandonment(const HttpCall& call) {
  return {call.exchange, &call.exchange->abandoned};
}

std::string JsonArray(std::span<const std::string> items) {
  std::string array = "[";
  for (const std::string& item : items) array.append(array.size() > 1 ? "," : "").append(item);
  array += ']';
  return array;
}

void RespondInTime(http::Exchange& exchange, http::Response response) {
  const Milliseconds time = Clock::now() - exchange.request.received;
  response.headers.emplace_back("Server-Timing", Formatted("total;dur={:.3f}", time.count()));
  exchange.Respond(std::move(response));
}

void RespondWith(const Failure& failure, http::Exchange& exchange) {
  // Triton's clients know only 503 for a full queue.
  const bool full = failure.status() == 429 && exchange.request.route.starts_with("/v2");
  exchange.Respond(exchange.request.refusal(full ? 503 : failure.status(), failure.what()));
}

void Analyze(const HttpCall& call, TaskKind kind) {
  AnalysisService& service = AnalysisOf(call);
  AnalysisCall asked = ReadAnalysisCall(call.exchange->request.body);
  std::string().swap(call.exchange->request.body);
  Options options;
  options.deadline = ArmDeadline(call, asked.timeout_ms);
  options.cancelled = Abandonment(call);
  const bool many = asked.has_texts;
  service.Submit(std::move(asked), kind, std::move(options), SendAnalysis(call, many));
}

void Explain(const HttpCall& call) {
  AnalysisOf(call).Explain(ReadAnalysisCall(call.exchange->request.body).source,
                           SendAnalysis(call, false));
}

void ListTasks(const HttpCall& call) {
  call.exchange->Respond({200, AnalysisOf(call).ListTasks()});
}

void Infer(const HttpCall& call) {
  http::Request& request = call.exchange->request;
  const kserve::Repository::Model model = call.services.repository.Find(call.model, call.version);
  kserve::HttpInference read = kserve::ReadHttpInference(
      {call.exchange, &request.body}, request.Header("inference-header-content-length"), *model);
  read.request.deadline = ArmDeadline(call, std::nullopt);
  read.request.cancelled = Abandonment(call);
  model->Infer(std::move(read.request), [&services = call.services, exchange = call.exchange,
                                         form = std::move(read.form)](OnnxOutcome outcome) {
    if (outcome.error) return RespondWith(Failure(*outcome.error), *exchange);
    const size_t bytes = kserve::RawSize(outcome.outputs);
    services.RunBySize(bytes, [exchange, form, outputs = std::move(outcome.outputs)] {
      SendOutputs(*exchange, form, outputs);
    });
  });
}

void Control(const HttpCall& call, kserve::Control control) {
  call.exchange->Respond(
      {200, kserve::AnswerHttp(control, call.model, call.version, call.exchange->request.body,
                               call.services.repository, call.services.stopping)});
}

void Health(const HttpCall& call) {
  if (call.services.stopping) Refuse(503, "the server is stopping");
  if (call.services.repository.Lost()) Refuse(503, "the GPU has failed; restart the server");
  if (!call.services.repository.Ready()) Refuse(503, "a model failed to load");
  call.exchange->Respond({200, R"({"status":"ok"})"});
}

void SendMetrics(const HttpCall& call) {
  Metrics::Readings readings{call.services.repository.Serving(), call.server.connections()};
  if (const AnalysisService* analysis = call.services.analysis) {
    readings.analyzer = analysis->GetStatistics();
    readings.queued_texts = analysis->queued_texts();
  }
  if (const TranslationService* translation = call.services.translation) {
    readings.generator = translation->engine().generator().counts();
    readings.queued_translations = translation->queued_texts();
  }
  call.exchange->Respond(
      {200, call.services.metrics.Text(readings), "text/plain; version=0.0.4; charset=utf-8"});
}

}  // namespace xiyi::server
