#include "apps/server/kserve/control.h"

#include <google/protobuf/json/json.h>

#include <array>
#include <numeric>

#include "apps/server/kserve/control.pb.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text/unicode.h"

namespace xiyi::kserve {
namespace {

namespace protobuf = google::protobuf;
using protobuf::Message;

// What either protocol's request says.
struct ControlRequest {
  Control call;
  std::string model{};
  std::string version{};
  bool only_ready = false;
  std::optional<std::string> config{};
};

void CheckSize(std::string_view request) {
  constexpr size_t kMostBytes = 1 << 20;
  if (request.size() > kMostBytes)
    Fail(ErrorCode::kLimitExceeded, "such a request may have at most {} bytes", kMostBytes);
}

void TakeParameter(std::string_view key, std::string value, ControlRequest& asked) {
  if (key.starts_with("file:")) Invalid("a request cannot bring files into the repository");
  if (key == "config") asked.config = std::move(value);
}

template <typename Reply>
std::unique_ptr<Message> Boxed(Reply reply) {
  return std::make_unique<Reply>(std::move(reply));
}

inference::Verdict VerdictOf(bool yes) {
  inference::Verdict verdict;
  verdict.set_yes(yes);
  return verdict;
}

bool IsServing(const Repository& repository, const ControlRequest& asked) {
  try {
    return !repository.Find(asked.model, asked.version)->Lost();
  } catch (const Error&) {
    return false;
  }
}

inference::ServerMetadata DescribeServer() {
  inference::ServerMetadata metadata;
  metadata.set_name("xiyi");
  metadata.set_version(XIYI_VERSION);
  for (const char* extension :
       {"binary_tensor_data", "classification", "model_configuration", "model_repository",
        "parameters", "schedule_policy", "statistics"}) {
    metadata.add_extensions(extension);
  }
  return metadata;
}

std::vector<Repository::Model> VersionsAsked(const Repository& repository,
                                             const ControlRequest& asked) {
  Repository::Model found = repository.Find(asked.model, asked.version);
  if (asked.version.empty()) return repository.Serving(asked.model);
  return {std::move(found)};
}

inference::ModelMetadata DescribeModel(const Repository& repository, const ControlRequest& asked) {
  const Repository::Model model = repository.Find(asked.model, asked.version);
  inference::ModelMetadata metadata;
  metadata.set_name(model->name());
  metadata.set_platform(model->config().platform());
  for (const Repository::Model& each : VersionsAsked(repository, asked)) {
    metadata.add_versions(std::to_string(each->version()));
  }
  const auto describe = [](const TensorSpec& spec, inference::ModelMetadata::Tensor* tensor) {
    tensor->set_name(spec.name);
    tensor->set_datatype(DataTypeName(spec.type));
    tensor->mutable_shape()->Add(spec.shape.begin(), spec.shape.end());
  };
  for (const TensorSpec& spec : model->inputs()) describe(spec, metadata.add_inputs());
  for (const TensorSpec& spec : model->outputs()) describe(spec, metadata.add_outputs());
  return metadata;
}

void SetTally(inference::Tally* tally, uint64_t count, std::chrono::nanoseconds time) {
  tally->set_count(count);
  tally->set_ns(time.count());
}

template <typename Target>
void SetPhases(Target& target, uint64_t count, const Phases& time) {
  SetTally(target.mutable_compute_input(), count, time.input);
  SetTally(target.mutable_compute_infer(), count, time.infer);
  SetTally(target.mutable_compute_output(), count, time.output);
}

inference::StatisticsResponse Tallies(const std::vector<Repository::Model>& models) {
  inference::StatisticsResponse response;
  for (const Repository::Model& model : models) {
    const Statistics::Totals totals = model->statistics()->Read();
    inference::ModelStatistics& entry = *response.add_model_stats();
    entry.set_name(model->name());
    entry.set_version(std::to_string(model->version()));
    entry.set_last_inference(totals.last_request.time_since_epoch() / std::chrono::milliseconds(1));
    entry.set_inference_count(totals.rows);
    entry.set_execution_count(totals.executions);
    auto& requests = *entry.mutable_inference_stats();
    SetTally(requests.mutable_success(), totals.successes, totals.success_time);
    SetTally(requests.mutable_fail(), std::reduce(totals.failures.begin(), totals.failures.end()),
             totals.failure_time);
    SetTally(requests.mutable_queue(), totals.successes, totals.queue_time);
    SetPhases(requests, totals.successes, totals.compute_time);
    requests.mutable_cache_hit();
    requests.mutable_cache_miss();
    for (const auto& [size, batches] : totals.by_size) {
      auto& sized = *entry.add_batch_stats();
      sized.set_batch_size(size);
      SetPhases(sized, batches.count, batches.time);
    }
  }
  return response;
}

inference::IndexResponse IndexOf(const Repository& repository, bool only_ready) {
  inference::IndexResponse response;
  for (const Repository::Listing& listing : repository.Index()) {
    if (only_ready && listing.state != "READY") continue;
    inference::IndexResponse::Model& model = *response.add_models();
    model.set_name(text::ToValidUtf8(listing.name));
    if (listing.version) model.set_version(std::to_string(*listing.version));
    if (!listing.state.empty()) model.set_state(listing.state);
    if (!listing.reason.empty()) model.set_reason(text::ToValidUtf8(listing.reason));
  }
  return response;
}

// Null if the response is empty.
std::unique_ptr<Message> Answer(const ControlRequest& asked, Repository& repository,
                                bool stopping) {
  switch (asked.call) {
    case Control::kServerLive:
      return Boxed(VerdictOf(!repository.Lost()));
    case Control::kServerReady:
      return Boxed(VerdictOf(!stopping && repository.Ready() && !repository.Lost()));
    case Control::kModelReady:
      return Boxed(VerdictOf(!stopping && IsServing(repository, asked)));
    case Control::kServerMetadata:
      return Boxed(DescribeServer());
    case Control::kModelMetadata:
      return Boxed(DescribeModel(repository, asked));
    case Control::kModelConfig: {
      inference::ModelConfigResponse response;
      *response.mutable_config() = repository.Find(asked.model, asked.version)->config();
      return Boxed(std::move(response));
    }
    case Control::kModelStatistics:
      return Boxed(
          Tallies(asked.model.empty() ? repository.Serving() : VersionsAsked(repository, asked)));
    case Control::kRepositoryIndex:
      return Boxed(IndexOf(repository, asked.only_ready));
    case Control::kRepositoryModelLoad:
      repository.Load(asked.model, asked.config);
      break;
    case Control::kRepositoryModelUnload:
      repository.Unload(asked.model);
      break;
  }
  return nullptr;
}

template <typename Request>
Request Parsed(std::string_view bytes) {
  CheckSize(bytes);
  Request request;
  if (!request.ParseFromString(bytes)) Invalid("the request's message cannot be parsed");
  return request;
}

std::string ToJson(const Message& message) {
  protobuf::json::PrintOptions options;
  options.always_print_fields_with_no_presence = true;
  options.preserve_proto_field_names = true;
  options.unquote_int64_if_possible = true;
  std::string json;
  const absl::Status status = protobuf::json::MessageToJsonString(message, &json, options);
  if (!status.ok()) Fail(ErrorCode::kInternal, "{}", std::string_view(status.message()));
  return json;
}

void ReadBody(std::string_view body, ControlRequest& asked) {
  CheckSize(body);
  if (text::Trim(body).empty()) return;
  const Json json = ParseJson(body, "the body", ErrorCode::kInvalidArgument);
  if (!json.is_object()) Invalid("the body must be a JSON object");
  asked.only_ready = json.value("ready", Json()) == true;
  const Json parameters = json.value("parameters", Json::object());
  for (const auto& [key, value] : parameters.items()) {
    TakeParameter(key, value.is_string() ? value.get<std::string>() : value.dump(), asked);
  }
}

}  // namespace

std::optional<Control> ControlNamed(std::string_view method) {
  constexpr std::array<std::string_view, 10> kMethods = {
      "ServerLive",          "ServerReady",          "ServerMetadata",  "ModelReady",
      "ModelMetadata",       "ModelConfig",          "ModelStatistics", "RepositoryIndex",
      "RepositoryModelLoad", "RepositoryModelUnload"};
  const auto found = std::ranges::find(kMethods, method);
  if (found == kMethods.end()) return std::nullopt;
  return static_cast<Control>(found - kMethods.begin());
}

std::string AnswerGrpc(Control call, std::string_view request, Repository& repository,
                       bool stopping) {
  ControlRequest asked{call};
  if (ChangesRepository(call)) {
    const auto change = Parsed<inference::ChangeRequest>(request);
    asked.model = change.model_name();
    for (const auto& [key, value] : change.parameters()) {
      TakeParameter(key, value.string_param(), asked);
    }
  } else if (call == Control::kRepositoryIndex) {
    asked.only_ready = Parsed<inference::IndexRequest>(request).ready();
  } else {
    const auto named = Parsed<inference::ModelName>(request);
    asked.model = named.name();
    asked.version = named.version();
  }
  const std::unique_ptr<Message> answer = Answer(asked, repository, stopping);
  return answer ? answer->SerializeAsString() : "";
}

std::string AnswerHttp(Control call, const std::string& model, const std::string& version,
                       std::string_view body, Repository& repository, bool stopping) {
  ControlRequest asked{call, model, version};
  if (call >= Control::kRepositoryIndex) ReadBody(body, asked);
  const std::unique_ptr<Message> answer = Answer(asked, repository, stopping);
  if (!answer) return "";
  if (const auto* verdict = protobuf::DynamicCastMessage<inference::Verdict>(answer.get())) {
    if (!verdict->yes()) Invalid("{}", stopping ? "the server is stopping" : "not ready");
    return "";
  }
  if (call == Control::kModelConfig) {
    return ToJson(static_cast<const inference::ModelConfigResponse&>(*answer).config());
  }
  if (call != Control::kRepositoryIndex) return ToJson(*answer);
  std::string items;
  for (const auto& item : static_cast<const inference::IndexResponse&>(*answer).models()) {
    items += (items.empty() ? "" : ",") + ToJson(item);
  }
  return "[" + items + "]";
}

}  // namespace xiyi::kserve
