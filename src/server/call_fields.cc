#include "server/call_fields.h"

#include "base/json.h"

namespace xiyi::server {
namespace {

namespace json = kserve::json;
using json::Expect;
using json::Value;
using kserve::Refuse;

constexpr size_t kMaxIdBytes = 4096;

}  // namespace

bool IsString(Value& value) { return value.type().value() == json::Type::string; }

int64_t Whole(Value value, std::string_view field, int64_t least, int64_t most) {
  const int64_t number = Expect(value.get_int64(), field, "a whole number");
  if (number < least || number > most) Refuse(400, "{} must be from {} to {}", field, least, most);
  return number;
}

std::vector<std::optional<std::string>> ReadTexts(Value list, std::string_view field) {
  std::vector<std::optional<std::string>> texts;
  for (Value item : Expect(list.get_array(), field, "an array")) {
    if (texts.size() == kMaxTexts) Refuse(413, "there are more than {} texts", kMaxTexts);
    std::optional<std::string>& text = texts.emplace_back();
    if (IsString(item)) text = json::String(item, "a text");
  }
  return texts;
}

bool ReadTextsMember(std::string_view key, Value value, TextsCall& call) {
  if (key == "text" || key == "texts") {
    if (call.has_text || call.has_texts) Refuse(400, "give text or texts, and only once");
    (key == "text" ? call.has_text : call.has_texts) = true;
    if (call.has_texts) call.texts = ReadTexts(value, key);
    if (call.has_text) call.texts.emplace_back(json::String(value, key));
  } else if (key == "priority") {
    call.priority = static_cast<int>(Whole(value, key, -100, 100));
  } else if (key == "timeout_ms") {
    call.timeout_ms = Expect(value.get_double(), key, "a number");
    if (*call.timeout_ms <= 0) Refuse(400, "timeout_ms must be above 0");
  } else if (key == "id") {
    call.id = value.raw_json().value();
    if (call.id.size() > kMaxIdBytes) Refuse(413, "id is longer than {} bytes", kMaxIdBytes);
    // It goes back as it came, so that a long number keeps its digits.
    std::ignore = ParseJson(call.id, "id", ErrorCode::kInvalidArgument);
    // No string holds a bare line break, and an event must be one line.
    std::erase_if(call.id, [](char c) { return c == '\n' || c == '\r'; });
  } else {
    return false;
  }
  return true;
}

}  // namespace xiyi::server
