// Recognises the prompts of the browser extension Immersive Translate.
#include <algorithm>
#include <cctype>

#include "server/handlers.h"
#include "server/openai_request.h"
#include "text/unicode.h"

namespace xiyi::server {
namespace {

using Role = service::ChatMessage::Role;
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

std::optional<ImmersivePrompt> ReadImmersivePrompt(std::span<const service::ChatMessage> chat) {
  constexpr std::string_view kOrder = "Translate to ";
  constexpr std::string_view kAlone = " (output translation only)";
  if (chat.size() != 2 || chat[0].role != Role::kSystem || chat[1].role != Role::kUser) return {};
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
