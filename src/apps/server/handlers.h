#pragma once

#include "apps/server/http/server.h"
#include "apps/server/kserve/control.h"
#include "apps/server/kserve/json_reader.h"
#include "apps/server/services.h"
#include "base/json.h"
#include "service/fields.h"

// The HTTP routes. Each handler responds, now or later, or throws.
namespace xiyi::server {

inline constexpr size_t kMaxTexts = 100'000;
// The last event of a stream that has not failed.
inline constexpr std::string_view kLastEvent = "[DONE]";

// Work that may take seconds. Each kind has threads of its own.
enum class Job { kModel, kFile };

// One request. Its callbacks keep copies.
struct HttpCall {
  // Both throw if the server has none, saying why.
  service::AnalysisService& Analyzer() const;
  service::TranslationService& Translator() const;

  // Gives a CallContext or a call's options the client's cancel flag, and the server's deadline if
  // that is earlier. The connection enforces the deadline too, while the model is busy.
  template <typename Options>
  service::Caller Attach(Options& options) const {
    options.deadline = services.Deadline(exchange->request.received, options.deadline);
    if (options.deadline) exchange->SetDeadline(*options.deadline);
    options.cancelled = {exchange, &exchange->abandoned};
    return {service::WhenFull::kRefuse, exchange->request.client};
  }

  std::string TakeBody() const { return std::exchange(exchange->request.body, {}); }
  void Send(const OrderedJson& json) const { exchange->Respond({200, ToJsonLine(json)}); }
  // With the time that it took, as Server-Timing.
  void SendTimed(http::Response response) const;
  // In the words of the route's protocol.
  void Send(const Error& error) const;

  // Sends what `write` returns or throws. It runs on the executor if `cost` is high.
  template <typename Write>
  void SendWritten(size_t cost, Write write) const {
    services.executor.Dispatch(cost, Sending(std::move(write)));
  }

  // The same for a job, which holds up only others of its kind.
  template <typename Write>
  void SendAfterJob(Job job, Write write) const {
    services.jobs.Post(job == Job::kFile ? SIZE_MAX : 0, Sending(std::move(write)));
  }

  template <typename Write>
  auto Sending(Write write) const {
    return [call = *this, write = std::move(write)] {
      try {
        if (!call.exchange->abandoned) call.SendTimed(write());
      } catch (...) {
        call.Send(CurrentError());
      }
    };
  }

  const Services& services;
  const http::Server& server;
  std::shared_ptr<http::Exchange> exchange;
  // From the path, and not decoded.
  std::string_view model{};
  std::string_view version{};
};

// A protocol's refusal function may change it to one that its clients know.
int HttpStatusOf(ErrorCode code);

bool IsString(kserve::json::Value& value);
int64_t Whole(kserve::json::Value value, std::string_view field, int64_t least, int64_t most);
// As it is written.
std::string_view RawJson(kserve::json::Value value);
void SetField(const service::Field& field, kserve::json::Value value);
// For a member that xiyi does not implement. It throws unless the value asks for nothing.
void RefuseUnlessUnused(std::string_view key, kserve::json::Value value);
// Throws if `texts` is full.
void AddText(std::optional<std::string_view> text, std::vector<std::optional<std::string>>& texts);
// An item that is no string has no value.
std::vector<std::optional<std::string>> ReadTexts(kserve::json::Value list, std::string_view field);

// An array of item(0), item(1) and so on, of which only one is a tree at a time.
std::string JsonArray(size_t size, const std::function<OrderedJson(size_t)>& item);

// As a JSON string.
void AppendBase64(std::string_view bytes, std::string& json);

// xiyi's own.
void Analyze(const HttpCall& call, TaskKind kind);
// The same, unless the request is for a user's own model.
void AnalyzeOrPredict(const HttpCall& call, TaskKind kind);
void Explain(const HttpCall& call);
void Mask(const HttpCall& call);
void ListTasks(const HttpCall& call);
void Translate(const HttpCall& call);
void ListLanguages(const HttpCall& call);
void TranslateFile(const HttpCall& call);
void ListFormats(const HttpCall& call);

// The workbench's.
void ReadRows(const HttpCall& call);
void EstimateAccuracy(const HttpCall& call);
void FindGroups(const HttpCall& call);
void WriteWorkbook(const HttpCall& call);

// KServe's.
http::Response KServeRefusal(int status, std::string_view message);
void Infer(const HttpCall& call);
void Control(const HttpCall& call, kserve::Control control);

// LibreTranslate's.
http::Response LibreRefusal(int status, std::string_view message);
void LibreTranslate(const HttpCall& call);
void LibreTranslateFile(const HttpCall& call);
void LibreDownload(const HttpCall& call);
void LibreDetect(const HttpCall& call);
void LibreLanguages(const HttpCall& call);
void LibreSettings(const HttpCall& call);
void LibreSpec(const HttpCall& call);

// OpenAI's.
http::Response OpenAiRefusal(int status, std::string_view message);
void Chat(const HttpCall& call);
http::Response EmbeddingsRefusal(int status, std::string_view message);
void Embeddings(const HttpCall& call);
void ListModels(const HttpCall& call);
void DescribeModel(const HttpCall& call);

// Cohere's.
http::Response CohereRefusal(int status, std::string_view message);
void Rerank(const HttpCall& call);

// Those of text-embeddings-inference.
http::Response TeiRefusal(int status, std::string_view message);
void TeiEmbed(const HttpCall& call);
void TeiPredict(const HttpCall& call);
void TeiRerank(const HttpCall& call);
// Whichever of those three the request and its model call for.
void TeiInfer(const HttpCall& call);
void TeiInfo(const HttpCall& call);

// HTTP's routes. The first listener has them all, and any other only the metrics, without a key.
class Routes final : public http::Handler {
 public:
  // `log`, if there is one, gets a line for each request.
  Routes(const Services& services, const http::Server& server, kserve::Repository::Log log)
      : services_(services), server_(server), log_(std::move(log)) {}

  std::optional<http::Response> Screen(http::Request& head) override;
  void Handle(const std::shared_ptr<http::Exchange>& exchange) override;
  void Observe(const http::Request& request, int status) override;

 private:
  const Services& services_;
  const http::Server& server_;
  const kserve::Repository::Log log_;
};

}  // namespace xiyi::server
