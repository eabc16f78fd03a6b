#include "files/rows/turn_list.h"

#include "base/error.h"
#include "files/rows/exact_json.h"
#include "files/transcripts/turns.h"

namespace xiyi::rows {
namespace {

// Null if it has none of them but as null.
const OrderedJson* FirstMember(const OrderedJson& turn, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    const auto found = turn.find(key);
    if (found != turn.end() && !found->is_null()) return &*found;
  }
  return nullptr;
}

// Speech recognisers number their speakers, and count time in seconds.
std::string SpelledMember(const OrderedJson& turn, std::initializer_list<const char*> keys) {
  const OrderedJson* member = FirstMember(turn, keys);
  if (member == nullptr) return {};
  if (member->is_string()) return *member;
  if (member->is_number() || member->is_binary()) return ToJsonLine(*member);
  Invalid("its {} must be a string or a number", *keys.begin());
}

std::string WordsOfTurn(const OrderedJson& turn) {
  if (!turn.contains("text") && !turn.contains("content")) Invalid("it has no text or content");
  const OrderedJson* content = FirstMember(turn, {"text", "content"});
  if (content == nullptr || !content->is_array()) return SpelledMember(turn, {"text", "content"});
  // A chat API's parts, of which a picture has no words.
  std::string words;
  for (const OrderedJson& part : *content) {
    words += part.is_string() ? part.get<std::string>() : SpelledMember(part, {"text"});
    words += '\n';
  }
  return words;
}

}  // namespace

std::string TranscriptOfTurns(const OrderedJson& turns) {
  if (!turns.is_array()) Invalid(R"(turns must be an array of {{"speaker":"…","text":"…"}})");
  std::string transcript;
  for (size_t index = 0; index < turns.size(); ++index) {
    const OrderedJson& turn = turns[index];
    WithPrefix(Formatted("turns[{}]", index), [&] {
      if (!turn.is_object())
        Invalid(R"(it must be an object such as {{"speaker":"…","text":"…"}})");
      transcripts::AppendTurn(SpelledMember(turn, {"speaker", "name", "role"}),
                              SpelledMember(turn, {"time", "timestamp"}), WordsOfTurn(turn),
                              transcript);
    });
  }
  return transcript;
}

std::string TranscriptOfJson(std::string_view json) {
  // Parsed, it takes many times its size.
  constexpr size_t kMostBytes = 16 << 20;
  if (json.size() > kMostBytes) {
    Fail(ErrorCode::kLimitExceeded, "turns is longer than {} bytes", kMostBytes);
  }
  return TranscriptOfTurns(ParseExactJson(json, "turns"));
}

}  // namespace xiyi::rows
