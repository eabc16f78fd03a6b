#include "apps/server/openai/request.h"

#include <algorithm>
#include <cctype>
#include <random>

#include "apps/server/handlers.h"
#include "base/text/unicode.h"

namespace xiyi::server {
namespace {

namespace json = kserve::json;
using Message = service::ChatMessage;
using json::Expect;
using json::Value;

constexpr size_t kMostMessages = 10'000;
constexpr size_t kMostStops = 16;
constexpr size_t kLongestStop = 256;

// These change no answer. There is one model, whatever the request calls it.
constexpr std::string_view kIgnored[] = {
    "model",       "user",         "safety_identifier", "metadata",
    "store",       "service_tier", "prompt_cache_key",  "parallel_tool_calls",
    "cache_prompt"};

// What ends an answer of HY-MT anyway: the 7B's two tokens, and the 1.8B's. Its makers' examples
// name the first whatever the model.
constexpr int64_t kEndTokens[] = {127960, 127967, 120020};

// Calls visit(key, value) for each member but `type`, which must be "text".
template <typename Visit>
void ReadOfTypeText(Value object, std::string_view field, const Visit& visit) {
  json::ForEachMember(Expect(object.get_object(), field, "an object"), [&](auto key, Value value) {
    if (key != "type") return visit(key, value);
    if (const std::string_view type = json::String(value, key); type != "text") {
      Invalid("{} of type {} is not supported by xiyi", field, type.substr(0, 100));
    }
  });
}

std::string ReadContent(Value content) {
  if (IsString(content)) return std::string(json::String(content, "content"));
  std::string text;
  for (Value part : Expect(content.get_array(), "content", "a string or an array of parts")) {
    ReadOfTypeText(part, "a content part", [&](std::string_view key, Value value) {
      if (key == "text") text.append(text.empty() ? "" : "\n").append(json::String(value, key));
    });
  }
  return text;
}

Message::Role RoleNamed(std::string_view name) {
  if (name == "system" || name == "developer") return Message::Role::kSystem;
  if (name == "user") return Message::Role::kUser;
  if (name == "assistant") return Message::Role::kAssistant;
  Invalid("the role {} is not supported by xiyi", name.substr(0, 100));
}

Message ReadMessage(Value object) {
  std::optional<Message::Role> role;
  std::optional<std::string> content;
  json::ForEachMember(Expect(object.get_object(), "each of messages", "an object"),
                      [&](std::string_view key, Value value) {
                        if (key == "role") {
                          role = RoleNamed(json::String(value, key));
                        } else if (key == "content") {
                          content = ReadContent(value);
                        } else if (key != "name") {
                          RefuseUnlessUnused(key, value);
                        }
                      });
  if (!role || !content) Invalid("each of messages needs a role and a content");
  return {*role, std::move(*content)};
}

void ReadStops(Value given, std::vector<std::string>& stops) {
  const auto add = [&](Value value) {
    const std::string_view stop = json::String(value, "each of stop");
    if (stops.size() == kMostStops || stop.size() > kLongestStop) {
      Invalid("stop may have {} strings of up to {} bytes", kMostStops, kLongestStop);
    }
    if (!stop.empty()) stops.emplace_back(stop);
  };
  if (IsString(given)) return add(given);
  for (Value item : Expect(given.get_array(), "stop", "a string or an array")) add(item);
}

void CheckStopTokens(Value list) {
  for (Value item : Expect(list.get_array(), "stop_token_ids", "an array")) {
    if (std::ranges::count(kEndTokens, Whole(item, "each of stop_token_ids", 0, INT32_MAX)) == 0) {
      Invalid("stop_token_ids other than HY-MT's end tokens are not supported by xiyi; use stop");
    }
  }
}

// False if the member is not about sampling.
bool ReadSamplingMember(std::string_view key, Value value, Sampling& sampling) {
  const auto number = [&] {
    return static_cast<float>(Expect(value.get_double(), key, "a number"));
  };
  if (key == "temperature") {
    sampling.temperature = number();
  } else if (key == "top_p") {
    sampling.top_p = number();
  } else if (key == "repetition_penalty" || key == "repeat_penalty") {
    sampling.repetition_penalty = number();
  } else if (key == "top_k") {
    // vLLM's clients say -1 for no limit.
    sampling.top_k = std::max<int64_t>(Whole(value, key, -1, INT32_MAX), 0);
  } else if (key == "seed") {
    sampling.seed = Whole(value, key, INT64_MIN, INT64_MAX);
  } else {
    return false;
  }
  return true;
}

void ReadMember(std::string_view key, Value value, ChatCall& call) {
  if (key == "messages") {
    for (Value item : Expect(value.get_array(), key, "an array")) {
      if (call.request.messages.size() == kMostMessages) {
        Fail(ErrorCode::kLimitExceeded, "there are more than {} messages", kMostMessages);
      }
      call.request.messages.push_back(ReadMessage(item));
    }
  } else if (key == "max_tokens" || key == "max_completion_tokens") {
    const size_t cap = Whole(value, key, 1, INT32_MAX);
    size_t& max_tokens = call.request.max_tokens;
    if (max_tokens == 0 || cap < max_tokens) max_tokens = cap;
  } else if (key == "stop") {
    ReadStops(value, call.stops);
  } else if (key == "stop_token_ids") {
    CheckStopTokens(value);
  } else if ((key == "tool_choice" || key == "function_call") && IsString(value)) {
    // Tools themselves are refused, so there is nothing to choose.
    const std::string_view choice = json::String(value, key);
    if (choice != "auto" && choice != "none") Invalid("{} is not supported by xiyi", key);
  } else if (key == "chat_template_kwargs") {
    json::ForEachMember(Expect(value.get_object(), key, "an object"), RefuseUnlessUnused);
  } else if (key == "stream") {
    call.stream = Expect(value.get_bool(), key, "true or false");
  } else if (key == "stream_options") {
    json::ForEachMember(Expect(value.get_object(), key, "an object"), [&](auto name, Value option) {
      if (name != "include_usage") return RefuseUnlessUnused(name, option);
      call.include_usage = Expect(option.get_bool(), name, "true or false");
    });
  } else if (key == "n") {
    if (Expect(value.get_int64(), key, "a whole number") != 1) {
      Invalid("n other than 1 is not supported by xiyi");
    }
  } else if (key == "response_format") {
    ReadOfTypeText(value, key, [](std::string_view, Value) {});
  } else if (!ReadSamplingMember(key, value, call.request.sampling) &&
             std::ranges::count(kIgnored, key) == 0) {
    RefuseUnlessUnused(key, value);
  }
}

constexpr size_t kNowhere = std::string_view::npos;

std::string_view FirstLine(std::string_view text) { return text.substr(0, text.find('\n')); }

// Without a tag a paragraph is plain text, whose & and < must come back as they are.
Markup GuessMarkup(std::string_view text) {
  for (size_t at = text.find("</"); at != kNowhere; at = text.find("</", at + 1)) {
    if (at + 2 < text.size() && std::isalpha(static_cast<unsigned char>(text[at + 2])) != 0) {
      return Markup::kHtml;
    }
  }
  const auto has = [text](std::string_view part) { return text.find(part) != kNowhere; };
  const bool tag = has("<br>") || has("<img ") || (has("<") && has("/>"));
  return tag ? Markup::kHtml : Markup::kText;
}

std::vector<ImmersivePrompt::Paragraph> Split(std::string_view all) {
  std::vector<ImmersivePrompt::Paragraph> paragraphs;
  size_t begin = 0;
  // `end` is where the paragraph's lines end, and `next` where the next one's begin.
  const auto add = [&](size_t end, size_t next) {
    if (paragraphs.size() == kMaxTexts) {
      Fail(ErrorCode::kLimitExceeded, "there are more than {} paragraphs", kMaxTexts);
    }
    const std::string_view lines = all.substr(begin, end - begin);
    const std::string_view words = lines.substr(0, lines.find_last_not_of(" \t\r\n") + 1);
    paragraphs.push_back({std::string(words), GuessMarkup(words),
                          std::string(all.substr(begin, next - begin).substr(words.size()))});
    begin = next;
  };
  for (size_t at = 0; at < all.size();) {
    const std::string_view line = FirstLine(all.substr(at));
    size_t next = std::min(at + line.size() + 1, all.size());
    if (text::Trim(line) == "%%") {
      next = std::min(all.find_first_not_of("\r\n", next), all.size());
      add(at, next);
    }
    at = next;
  }
  add(all.size(), all.size());
  return paragraphs;
}

}  // namespace

ChatCall ReadChatCall(std::string body) {
  ChatCall call;
  call.request.sampling.seed = std::random_device()();
  json::ReadObject(body, body.size(), "the request", [&](json::Object object) {
    json::ForEachMember(object, [&](auto key, Value value) { ReadMember(key, value, call); });
  });
  if (call.request.messages.empty()) Invalid("give messages, at least one");
  return call;
}

std::optional<ImmersivePrompt> ReadImmersivePrompt(std::span<const service::ChatMessage> chat) {
  constexpr std::string_view kOrder = "Translate to ";
  constexpr std::string_view kAlone = " (output translation only)";
  if (chat.size() != 2 || chat[0].role != Message::Role::kSystem ||
      chat[1].role != Message::Role::kUser)
    return {};
  const std::string_view system = FirstLine(chat[0].content);
  const std::string_view user = chat[1].content;
  const std::string_view order = FirstLine(user);
  if (!system.starts_with("You are a professional ") ||
      system.find(" native translator") == kNowhere || !order.starts_with(kOrder) ||
      !order.ends_with(':') || !user.substr(order.size()).starts_with("\n\n")) {
    return {};
  }
  std::string_view target = order.substr(kOrder.size(), order.size() - kOrder.size() - 1);
  if (target.ends_with(kAlone)) target.remove_suffix(kAlone.size());
  // A region, as in "Traditional Chinese (Taiwan)", is more than the model tells apart.
  target = target.substr(0, target.find(" ("));
  return ImmersivePrompt{std::string(target), Split(user.substr(order.size() + 2))};
}

}  // namespace xiyi::server
