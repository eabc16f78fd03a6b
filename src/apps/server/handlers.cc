#include "apps/server/handlers.h"

#include <openssl/evp.h>

namespace xiyi::server {

namespace json = kserve::json;

namespace {

// Clients send what they do not use as false, 0, "none", [] or {}.
bool AsksForNothing(json::Value value) {
  switch (value.type().value()) {
    case json::Type::boolean:
      return !value.get_bool().value();
    case json::Type::number:
      return value.get_double().value() == 0;
    case json::Type::string:
      return json::String(value, "it") == "none";
    default: {
      const std::string_view text = value.raw_json().value();
      return text.find_first_not_of("[]{} \t\r\n") == std::string_view::npos;
    }
  }
}

}  // namespace

service::AnalysisService& HttpCall::Analyzer() const {
  if (services.analysis != nullptr) return *services.analysis;
  Fail(ErrorCode::kNotFound,
       "this server has no analyzer; start it without --no-analyzer, and with --model default "
       "beside any model of your own");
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

// simdjson includes the white space that follows.
std::string_view RawJson(json::Value value) {
  const std::string_view raw = value.raw_json().value();
  return raw.substr(0, raw.find_last_not_of(" \t\r\n") + 1);
}

void SetField(const service::Field& field, json::Value value) {
  // A string may be long, and simdjson reads it many times faster.
  if (std::string* const* text = std::get_if<std::string*>(&field.target)) {
    **text = json::String(value, field.key);
  } else {
    field.SetJson(RawJson(value), field.key);
  }
}

void RefuseUnlessUnused(std::string_view key, json::Value value) {
  if (!AsksForNothing(value)) Invalid("{} is not supported by xiyi", key.substr(0, 100));
}

void AddText(std::optional<std::string_view> text, std::vector<std::optional<std::string>>& texts) {
  if (texts.size() == kMaxTexts) {
    Fail(ErrorCode::kLimitExceeded, "there are more than {} texts", kMaxTexts);
  }
  texts.emplace_back(text);
}

std::vector<std::optional<std::string>> ReadTexts(json::Value list, std::string_view field) {
  std::vector<std::optional<std::string>> texts;
  for (json::Value item : json::Expect(list.get_array(), field, "an array")) {
    AddText(IsString(item) ? std::optional(json::String(item, "a text")) : std::nullopt, texts);
  }
  return texts;
}

std::string JsonArray(size_t size, const std::function<OrderedJson(size_t)>& item) {
  std::string array = "[";
  for (size_t i = 0; i < size; ++i) array.append(i > 0 ? "," : "").append(ToJsonLine(item(i)));
  array += ']';
  return array;
}

void AppendBase64(std::string_view bytes, std::string& json) {
  constexpr size_t kPiece = 3 << 20;  // OpenSSL counts in an int.
  json += '"';
  size_t end = json.size();
  // OpenSSL ends it with a zero, whose place the quote then takes.
  json.resize(end + (bytes.size() + 2) / 3 * 4 + 1);
  for (size_t at = 0; at < bytes.size(); at += kPiece) {
    end += EVP_EncodeBlock(reinterpret_cast<unsigned char*>(json.data() + end),
                           reinterpret_cast<const unsigned char*>(bytes.data() + at),
                           static_cast<int>(std::min(kPiece, bytes.size() - at)));
  }
  json.back() = '"';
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

size_t WritingCost(const FileTranslation& file) {
  return file.bytes.size() + (file.notes.size() + file.warnings.size()) * kCostOfAnObject;
}

}  // namespace xiyi::server
