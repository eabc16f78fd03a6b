#include "apps/server/handlers.h"

namespace xiyi::server {

namespace json = kserve::json;

service::AnalysisService& HttpCall::Analyzer() const {
  if (services.analysis != nullptr) return *services.analysis;
  Fail(ErrorCode::kNotFound, "this server runs with --no-analyzer");
}

service::TranslationService& HttpCall::Translator() const {
  if (services.translation != nullptr) return *services.translation;
  Fail(ErrorCode::kNotFound,
       "this server has no translator; start it with --translator or --upstream URL");
}

void HttpCall::SendTimed(http::Response response) const {
  const std::chrono::duration<double, std::milli> time = Clock::now() - exchange->request.received;
  response.headers.emplace_back("Server-Timing", Formatted("total;dur={:.3f}", time.count()));
  exchange->Respond(std::move(response));
}

void HttpCall::Send(const Error& error) const {
  exchange->Respond(exchange->request.refusal(HttpStatusOf(error.code()), error.what()));
}

int HttpStatusOf(ErrorCode code) {
  using enum ErrorCode;
  constexpr std::pair<ErrorCode, int> kStatuses[] = {
      {kInvalidArgument, 400}, {kModel, 400},      {kForbidden, 403},   {kNotFound, 404},
      {kLimitExceeded, 413},   {kIncomplete, 422}, {kOverloaded, 429},  {kCancelled, 499},
      {kUnsupported, 501},     {kNetwork, 502},    {kUnavailable, 503}, {kDeadlineExceeded, 504}};
  for (const auto& [known, status] : kStatuses) {
    if (known == code) return status;
  }
  return 500;
}

bool IsString(json::Value& value) { return value.type().value() == json::Type::string; }

int64_t Whole(json::Value value, std::string_view field, int64_t least, int64_t most) {
  const int64_t number = json::Expect(value.get_int64(), field, "a whole number");
  if (number < least || number > most) Invalid("{} must be from {} to {}", field, least, most);
  return number;
}

std::vector<std::optional<std::string>> ReadTexts(json::Value list, std::string_view field) {
  std::vector<std::optional<std::string>> texts;
  for (json::Value item : json::Expect(list.get_array(), field, "an array")) {
    if (texts.size() == kMaxTexts)
      Fail(ErrorCode::kLimitExceeded, "there are more than {} texts", kMaxTexts);
    std::optional<std::string>& text = texts.emplace_back();
    if (IsString(item)) text = json::String(item, "a text");
  }
  return texts;
}

std::string JsonArray(size_t size, const std::function<OrderedJson(size_t)>& item) {
  std::string array = "[";
  for (size_t i = 0; i < size; ++i) array.append(i > 0 ? "," : "").append(ToJsonLine(item(i)));
  array += ']';
  return array;
}

// A row or a result takes about as long to write as so many bytes do to read.
constexpr size_t kCostOfAnObject = 256;

size_t WritingCost(const service::Analyses& analyses) {
  size_t objects = 0;
  size_t bytes = analyses.texts.bytes();
  for (const Outcome& outcome : analyses.outcomes) {
    objects += 1 + outcome.results.size() + outcome.nearest.size();
    for (const NearExample& near : outcome.nearest) bytes += near.example.text.size();
  }
  return bytes + objects * kCostOfAnObject;
}

size_t WritingCost(const service::Translations& translations) {
  return 3 * translations.texts.bytes() + translations.each.size() * kCostOfAnObject;
}

}  // namespace xiyi::server
