#include "apps/server/native/request.h"

#include "apps/server/handlers.h"
#include "files/rows/turn_list.h"
#include "service/examples.h"
#include "service/options.h"

namespace xiyi::server {
namespace {

namespace json = kserve::json;
using service::Fields;
using service::TaskSpec;

// Before they are parsed, which takes many times their size.
void CheckExamplesCount(json::Value& examples) {
  if (examples.type().value() != json::Type::array) return;
  if (examples.count_elements().value() <= service::kMaxLabelledExamples) return;
  Fail(ErrorCode::kLimitExceeded, "there are more than {} examples", service::kMaxLabelledExamples);
}

// A pair that is null leaves its text alone.
std::vector<std::optional<std::string>> ReadPairs(std::string_view key, json::Value given) {
  if (key == "pair") return {std::string(json::String(given, key))};
  std::vector<std::optional<std::string>> pairs;
  for (json::Value item : json::Expect(given.get_array(), key, "an array")) {
    AddText(item.is_null().value() ? std::nullopt : std::optional(json::String(item, "a pair")),
            pairs);
  }
  return pairs;
}

}  // namespace

TextsRequest ReadTextsRequest(std::string body, Fields fields, TaskSpec* spec, Also also) {
  constexpr size_t kMaxIdBytes = 4096;
  constexpr std::array kMoreFields = {"", " turns", " pair pairs"};
  TextsRequest request;
  fields = std::move(fields) +
           Fields{{"id", service::Field::Raw{[&request](std::string_view id) { request.id = id; },
                                             kMaxIdBytes}}};
  const auto read = [&](std::string_view key, json::Value value) {
    if (key == "turns" && also == Also::kTurns) {
      if (request.one || request.many) Invalid("give text, texts or turns, and only once");
      request.one = true;
      request.texts.emplace_back(rows::TranscriptOfJson(RawJson(value)));
    } else if (key == "text" || key == "texts") {
      if (request.one || request.many) Invalid("give text or texts, and only once");
      (key == "text" ? request.one : request.many) = true;
      if (request.many) request.texts = ReadTexts(value, key);
      if (request.one) request.texts.emplace_back(json::String(value, key));
    } else if ((key == "pair" || key == "pairs") && also == Also::kPairs) {
      if (request.pairs) Invalid("give pair or pairs, and only once");
      request.pairs = ReadPairs(key, value);
    } else if (const service::Field* field = service::FindField(fields, key)) {
      if (key == "examples") CheckExamplesCount(value);
      SetField(*field, value);
    } else if (spec == nullptr || !spec->ReadMember(key, RawJson(value))) {
      Invalid("unknown field \"{}\"; the fields are: text texts{}{}{}", key.substr(0, 100),
              kMoreFields[static_cast<size_t>(also)],
              spec != nullptr ? " task schema labels tasks multi" : "", service::KeysOf(fields));
    }
  };
  json::ReadObject(body, body.size(), "the request",
                   [&](json::Object object) { json::ForEachMember(object, read); });
  service::CheckRanges(fields);
  if (!request.id.empty()) std::ignore = ParseJson(request.id, "id", ErrorCode::kInvalidArgument);
  // No string holds a bare line break, and an event must be one line.
  std::erase_if(request.id, [](char c) { return c == '\n' || c == '\r'; });
  return request;
}

service::Field ExamplesField(Options& options) {
  constexpr size_t kMaxExamplesBytes = 16 << 20;
  service::Field field = *service::FindField(service::FieldsOf(options), "examples");
  std::get<service::Field::Raw>(field.target).max_bytes = kMaxExamplesBytes;
  return field;
}

}  // namespace xiyi::server
