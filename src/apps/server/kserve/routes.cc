// KServe's routes, under /v2.
#include "apps/server/handlers.h"
#include "apps/server/http/encoding.h"
#include "apps/server/kserve/inference.h"
#include "service/repository/tensors.h"

namespace xiyi::server {
namespace {

http::Response OutputsResponse(const http::Request& request, const kserve::HttpForm& form,
                               std::span<const Tensor> outputs) {
  kserve::HttpOutputs written = kserve::WriteHttpOutputs(form, outputs);
  http::Response response{200, std::move(written.body)};
  if (written.json_size) {
    response.content_type = "application/octet-stream";
    response.headers.emplace_back("Inference-Header-Content-Length",
                                  std::to_string(*written.json_size));
  }
  const auto accepted = request.Header("accept-encoding");
  if (const http::Coding coding = http::PreferredCoding(accepted.value_or(""));
      coding != http::Coding::kIdentity) {
    response.body = http::Compress(response.body, coding);
    response.headers.emplace_back("Content-Encoding", http::NameOf(coding));
  }
  response.headers.emplace_back("X-Model-Version", std::to_string(form.version));
  return response;
}

}  // namespace

// Triton's clients know only 503 for a full queue.
http::Response KServeRefusal(int status, std::string_view message) {
  return http::ErrorResponse(status == 429 ? 503 : status, message);
}

void Infer(const HttpCall& call) {
  http::Request& request = call.exchange->request;
  const auto model = call.services.repository.Find(http::PercentDecode(call.model), call.version);
  kserve::HttpInference read = kserve::ReadHttpInference(
      {call.exchange, &request.body}, request.Header("inference-header-content-length"), *model);
  read.request.context.client = call.Attach(read.request.context).client;
  model->Infer(std::move(read.request), [call, form = std::move(read.form)](OnnxOutcome outcome) {
    if (outcome.error) return call.Send(*outcome.error);
    const size_t cost = kserve::RawSize(outcome.outputs);
    call.SendWritten(cost,
                     [&asked = call.exchange->request, form, outputs = std::move(outcome.outputs)] {
                       return OutputsResponse(asked, form, outputs);
                     });
  });
}

void Control(const HttpCall& call, kserve::Control control) {
  call.exchange->Respond(
      {200, kserve::AnswerHttp(control, http::PercentDecode(call.model), std::string(call.version),
                               call.exchange->request.body, call.services.repository,
                               call.services.stopping)});
}

}  // namespace xiyi::server
