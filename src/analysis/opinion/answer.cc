#include "analysis/opinion/answer.h"

#include "base/error.h"
#include "base/text/unicode.h"

namespace xiyi::opinion {
namespace {

// Some chat templates open the thoughts themselves, so that a reply has only their end.
std::string_view AfterThoughts(std::string_view reply) {
  constexpr std::string_view kEnd = "</think>";
  reply = text::Trim(reply);
  const size_t end = reply.find(kEnd);
  if (end != std::string_view::npos && !Json::accept(reply)) {
    return text::Trim(reply.substr(end + kEnd.size()));
  }
  if (reply.starts_with("<think>")) FailAnswer("ended while the model was thinking");
  return reply;
}

// The object with which `rest` begins, or all of `rest` if it is never closed.
std::string_view ObjectAtStart(std::string_view rest) {
  size_t depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < rest.size(); ++at) {
    if (rest[at] == '"') in_string = !in_string;
    if (in_string) {
      at += rest[at] == '\\' ? 1 : 0;
    } else if (rest[at] == '{') {
      ++depth;
    } else if (rest[at] == '}' && --depth == 0) {
      return rest.substr(0, at + 1);
    }
  }
  return rest;
}

// A model may put its answer in a code fence, and prose or a draft before it. Empty if there is
// none.
std::string_view LastObject(std::string_view reply) {
  std::string_view last;
  for (size_t at = reply.find('{'); at != std::string_view::npos; at = reply.find('{', at + 1)) {
    const size_t next = reply.find_first_not_of(" \t\r\n", at + 1);
    if (next == std::string_view::npos) break;
    // Braces in prose after an answer are no second, empty one.
    if (reply[next] != '"' && (reply[next] != '}' || !last.empty())) continue;
    last = ObjectAtStart(reply.substr(at));
    at += last.size() - 1;
  }
  return last;
}

}  // namespace

void FailAnswer(std::string_view predicate) {
  Fail(ErrorCode::kNetwork, "the upstream's answer {}", predicate);
}

char32_t Folded(char32_t code) {
  if (text::IsSpace(code)) return 0;
  if (code >= U'！' && code <= U'～') code -= U'！' - U'!';
  return code >= 'A' && code <= 'Z' ? code - 'A' + 'a' : code;
}

std::u32string Folded(std::string_view words) {
  std::u32string folded;
  for (size_t at = 0; at < words.size();) {
    const text::Character character = text::Decode(words, at);
    if (const char32_t code = Folded(character.code); code != 0) folded += code;
    at += character.size;
  }
  return folded;
}

Answer ReadAnswer(std::string_view reply, const Task& task, std::string_view text, size_t top) {
  const bool classes = task.kind() == TaskKind::kClassify;
  reply = AfterThoughts(reply);
  if (reply.empty()) FailAnswer("is empty");
  const std::string_view object = LastObject(reply);
  // A model that is held to no schema may give a class's bare name.
  if (object.empty() && classes) return ReadClasses({{"label", reply}}, task, text, top);
  Json json;
  try {
    json = ParseJson(object, "", ErrorCode::kNetwork);
  } catch (const Error&) {
    FailAnswer("is not JSON");
  }
  return (classes ? ReadClasses : ReadSpans)(json, task, text, top);
}

}  // namespace xiyi::opinion
