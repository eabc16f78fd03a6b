#include "runtime/generation/upstream_server.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/json.h"
#include "base/text/bom.h"
#include "base/text/unicode.h"

namespace xiyi::generation {
namespace {

// Rounds away float noise, so that 0.7 is not sent as 0.699999988.
double Decimal(float value) {
  const double rounded = std::round(double{value} * 1e6) / 1e6;
  return rounded == 0 ? value : rounded;
}

std::string_view NameOf(Message::Role role) {
  if (role == Message::Role::kSystem) return "system";
  return role == Message::Role::kUser ? "user" : "assistant";
}

Json Parsed(std::string_view body) {
  return ParseJson(text::ToValidUtf8(body), "the answer", ErrorCode::kNetwork);
}

// Null if it is not there.
const Json& Member(const Json& object, const char* name) {
  static const Json kNull;
  const auto found = object.find(name);
  return found == object.end() ? kNull : *found;
}

const Json& First(const Json& array) {
  return array.is_array() && !array.empty() ? array.front() : Member(array, "");
}

std::optional<size_t> Count(const Json& value) {
  return value.is_number_unsigned() ? std::optional(value.get<size_t>()) : std::nullopt;
}

std::string OnOneLine(std::string_view message) {
  std::string line = text::ToValidUtf8(text::Trim(message));
  std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' '; }, ' ');
  return line;
}

// Finds the error message, which servers put in different fields.
std::string MessageIn(const Json& answer) {
  const Json& error = Member(answer, "error");
  for (const Json* place :
       {&Member(error, "message"), &error, &Member(answer, "message"), &Member(answer, "detail")}) {
    if (place->is_string()) return OnOneLine(place->get_ref<const std::string&>());
  }
  return OnOneLine(answer.dump());
}

bool IsLoopback(std::string_view host) {
  return host == "localhost" || host == "[::1]" || host == "0.0.0.0" ||
         (host.starts_with("127.") &&
          host.find_first_not_of("0123456789.") == std::string_view::npos);
}

std::string_view AdviceFor(const hub::HttpFailure& failure, const UpstreamAdvice& advice) {
  if (failure.kind == hub::HttpFailure::Kind::kStalled) return advice.stalled;
  if (failure.status == 401 || failure.status == 403) return advice.unauthorized;
  if (failure.status == 404) return advice.not_found;
  return failure.status / 100 == 3 ? "if it redirects, give the final URL" : "";
}

// Most servers' routes are under /v1, but some are under such as /api/paas/v4 or /v1beta/openai.
std::string BasePath(std::string path) {
  constexpr std::string_view kRoute = "/chat/completions";
  while (path.ends_with('/')) path.pop_back();
  if (path.ends_with(kRoute)) return path.substr(0, path.size() - kRoute.size());
  for (size_t at = 0; (at = path.find("/v", at)) != std::string::npos; ++at) {
    if (path[at + 2] >= '0' && path[at + 2] <= '9') return path;
  }
  return path + "/v1";
}

}  // namespace

std::string CompletionBody(std::string_view model, const Request& request, bool capped,
                           bool constrained) {
  const Sampling& sampling = request.sampling;
  Json body = {{"model", model},
               {"messages", Json::array()},
               {"temperature", Decimal(sampling.temperature)},
               {"top_p", Decimal(sampling.top_p)},
               {"stream", true},
               {"stream_options", {{"include_usage", true}}}};
  for (const Message& message : request.messages) {
    body["messages"].push_back({{"role", NameOf(message.role)}, {"content", message.content}});
  }
  if (capped) body["max_tokens"] = request.max_tokens;
  if (sampling.top_k != 0) body["top_k"] = sampling.top_k;
  if (sampling.repetition_penalty != 1) {
    // vLLM's name and llama.cpp's. Each ignores the other.
    body["repetition_penalty"] = body["repeat_penalty"] = Decimal(sampling.repetition_penalty);
  }
  // Without a seed, a server would sample differently each time. Servers expect a signed number.
  if (sampling.seed != 0 || sampling.temperature > 0) body["seed"] = sampling.seed & INT64_MAX;
  std::string json = body.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (!constrained || request.json_schema.empty()) return json;
  // Spliced in, since a server writes properties in the schema's order, which Json would sort.
  json.pop_back();
  return json +
         R"(,"response_format":{"type":"json_schema","json_schema":{"name":"answer","strict":true,)"
         R"("schema":)" +
         request.json_schema + "}}}";
}

std::vector<ListedModel> ListedModels(std::string_view body) {
  const Json answer = Parsed(body);
  std::vector<ListedModel> models;
  for (const Json& model : Member(answer, "data")) {
    const Json& id = Member(model, "id");
    const Json& root = Member(model, "root");
    if (id.is_string())
      models.push_back({id.get<std::string>(), root.is_string() ? root.get<std::string>() : ""});
  }
  if (models.empty()) Fail(ErrorCode::kNetwork, "it lists no model; name one with --model");
  return models;
}

std::string RefusalMessage(std::string_view body) {
  try {
    return MessageIn(Parsed(body));
  } catch (const Error&) {
    return OnOneLine(body);
  }
}

void CompletionReader::Add(std::string_view bytes) {
  for (const char byte : bytes) {
    const bool ends_crlf = std::exchange(after_return_, byte == '\r') && byte == '\n';
    if (ends_crlf) continue;
    if (byte == '\r' || byte == '\n') {
      ReadLine(std::exchange(line_, {}));
    } else {
      line_ += byte;
    }
  }
}

void CompletionReader::End() {
  ReadLine(std::exchange(line_, {}));
  if (!data_.empty()) ReadEvent(std::exchange(data_, {}));
  if (has_lines_ && !has_events_) {
    Fail(ErrorCode::kNetwork,
         "the answer is no chat completion; is this an OpenAI-compatible API?");
  }
  if (is_object_ && !completion_.finish) completion_.finish = Finish::kEnd;
}

void CompletionReader::ReadLine(std::string_view line) {
  constexpr std::string_view kData = "data:";
  if (!has_lines_) {
    line = text::Trim(text::WithoutBom(line));
    if (line.empty() || line.starts_with(':')) return;
    has_lines_ = true;
    is_object_ = line.starts_with('{');
  }
  if (is_object_ || line.starts_with(kData)) {
    data_.append(line.substr(is_object_ ? 0 : kData.size())).push_back('\n');
  } else if (line.empty() && !data_.empty()) {
    ReadEvent(std::exchange(data_, {}));
  }
}

void CompletionReader::ReadEvent(std::string_view data) {
  data = text::Trim(data);
  if (data.empty()) return;
  if (data == "[DONE]") {
    if (!completion_.finish) completion_.finish = Finish::kEnd;
    return;
  }
  const Json event = Parsed(data);
  if (!Member(event, "error").is_null() || Member(event, "object") == "error") {
    Fail(ErrorCode::kNetwork, "it reported an error: {}", MessageIn(event));
  }
  const Json& usage = Member(event, "usage");
  if (usage.is_object()) {
    completion_.prompt_tokens = Count(Member(usage, "prompt_tokens"));
    completion_.output_tokens = Count(Member(usage, "completion_tokens"));
    completion_.cached_prompt_tokens =
        Count(Member(Member(usage, "prompt_tokens_details"), "cached_tokens")).value_or(0);
  }
  const Json& choice = First(Member(event, "choices"));
  if (!choice.is_object()) return;
  has_events_ = true;
  const Json& content = Member(Member(choice, is_object_ ? "message" : "delta"), "content");
  if (content.is_string() && !content.get_ref<const std::string&>().empty()) {
    completion_.text += content.get_ref<const std::string&>();
    ++completion_.pieces;
  }
  const Json& reason = Member(choice, "finish_reason");
  if (!reason.is_string() || reason.get_ref<const std::string&>().empty()) return;
  if (reason == "content_filter" || reason == "abort" || reason == "error") {
    Fail(ErrorCode::kNetwork, "it ended the answer early, with the reason {}", reason.dump());
  }
  completion_.finish = reason == "length" ? Finish::kLength : Finish::kEnd;
}

UpstreamServer::UpstreamServer(std::string_view url, std::string_view key,
                               const hub::RetryPolicy& retry_policy, const UpstreamAdvice& advice)
    : key_(text::Trim(key)), retry_policy_(retry_policy), advice_(advice) {
  hub::CheckToken(key_, "the upstream key");
  hub::Url parts{std::string(text::Trim(url))};
  if (!parts.IsHttp()) {
    Invalid("the upstream must be an http or https URL, such as http://localhost:8000/v1");
  }
  if (const std::string query = parts.Part(CURLUPART_QUERY); !query.empty()) query_ = '?' + query;
  const std::string path = BasePath(parts.Part(CURLUPART_PATH));
  for (const CURLUPart part : {CURLUPART_PATH, CURLUPART_QUERY, CURLUPART_FRAGMENT})
    parts.Remove(part);
  base_ = parts.Part(CURLUPART_URL);
  if (base_.ends_with('/')) base_.pop_back();
  base_ += path;
  shown_ = parts.Origin() + path;
  is_local_ = IsLoopback(parts.Part(CURLUPART_HOST));
}

// The text and the key go only to the configured URL: redirects are not followed, and no proxy is
// used for a loopback address.
hub::Transfer::Request UpstreamServer::RequestFor(std::string_view route, std::string& answer,
                                                  size_t most_bytes) const {
  return {
      .url = Formatted("{}{}{}", base_, route, query_),
      .token = key_,
      .uses_proxy = !is_local_,
      .on_bytes = [this, &answer, most_bytes, total = size_t{0}](std::string_view bytes) mutable {
        total += bytes.size();
        if (total > most_bytes)
          throw ErrorFor(Formatted("the answer is longer than {} bytes", most_bytes));
        answer += bytes;
      }};
}

std::chrono::milliseconds UpstreamServer::RetryDelayAfter(const hub::HttpFailure& failure,
                                                          int attempts) const {
  if (const auto pause =
          failure.RetryDelay(attempts, retry_policy_, hub::HttpFailure::Kind::kUnreachable))
    return *pause;
  const std::string message = RefusalMessage(failure.refusal);
  throw ErrorFor(Formatted("{}{}{}", CauseOf(failure), message.empty() ? "" : ": ", message));
}

std::string UpstreamServer::CauseOf(const hub::HttpFailure& failure) const {
  const std::string_view advice = AdviceFor(failure, advice_);
  return advice.empty() ? failure.cause : Formatted("{} ({})", failure.cause, advice);
}

Error UpstreamServer::ErrorFor(std::string cause) const {
  constexpr size_t kLongestCause = 400;
  constexpr std::string_view kHidden = "***";
  for (size_t at = 0; !key_.empty() && (at = cause.find(key_, at)) < kLongestCause * 4;
       at += kHidden.size()) {
    cause.replace(at, key_.size(), kHidden);
  }
  const size_t end = text::SkipCodePoints(cause, 0, kLongestCause);
  if (end < cause.size()) cause = cause.substr(0, end) + "…";
  return {ErrorCode::kNetwork,
          Formatted("the upstream server {} failed: {}", shown_, text::ToValidUtf8(cause))};
}

}  // namespace xiyi::generation
