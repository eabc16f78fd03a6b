#include "translation/formats/subtitles/escapes.h"

#include <array>
#include <utility>

#include "files/transcripts/cue_tags.h"
#include "translation/markup/characters.h"
#include "translation/markup/document.h"

namespace xiyi::formats::subtitles {
namespace {

// The characters that WebVTT writes as references.
constexpr auto kReferences = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"&amp;", "&"},
    {"&lt;", "<"},
    {"&gt;", ">"},
    {"&nbsp;", "\u00A0"},
    {"&lrm;", "\u200E"},
    {"&rlm;", "\u200F"},
});

constexpr size_t kLongestReference = 34;

// Whether `rest` starts with the seconds of a time such as 00:01,000.
bool StartsSeconds(std::string_view rest) {
  transcripts::Cursor c(rest, {0, rest.size()});
  return c.Take({":"}) && c.TakeDigits(1, 2) && c.Take({".", ","}) && c.TakeDigits(1, 9);
}

}  // namespace

std::optional<Reference> ReadReference(std::string_view rest) {
  if (!rest.starts_with('&')) return std::nullopt;
  const std::string_view bytes = rest.substr(0, rest.substr(0, kLongestReference).find(';') + 1);
  const auto in_name = [](char byte) { return markup::IsAsciiWord(byte) || byte == '#'; };
  if (bytes.size() < 3 || !std::ranges::all_of(bytes.substr(1, bytes.size() - 2), in_name)) {
    return std::nullopt;
  }
  for (const auto& [name, character] : kReferences) {
    if (bytes == name) return Reference{bytes.size(), std::string(character)};
  }
  // The rest are HTML's. The letters around it make a passage of any character.
  const std::string page = "a" + std::string(bytes) + "a";
  const markup::Document document(page, Markup::kHtml, [](std::string_view) { return true; });
  const std::span<const markup::Passage> passages = document.passages();
  const std::string words = passages.front().words;
  if (words.size() < 2 || words == page) return std::nullopt;
  return Reference{bytes.size(), words.size() == 2 ? " " : words.substr(1, words.size() - 2)};
}

Escaper::Escaper(CueFormat format, std::string_view source_words, bool references)
    : format_(format), references_(references || format == CueFormat::kVtt) {
  for (const char sign : std::string_view("<>{}\\")) {
    if (source_words.find(sign) != source_words.npos) signs_ += sign;
  }
}

// For the character that `rest` starts with. Empty if it stands as it is.
std::string_view Escaper::Replacement(std::string_view rest, std::string_view out) const {
  const bool ass = format_ == CueFormat::kAss;
  const auto is_text = [&](std::string_view closer) {
    if (signs_.find(rest[0]) == signs_.npos) return false;
    // A later tag could supply the end.
    const std::string probe = std::string(rest.substr(0, 64)).append(closer);
    return !ReadCueTag(probe, {0, probe.size()}, format_, transcripts::Tags::kAll);
  };
  switch (rest[0]) {
    case '{':
      return is_text("}") ? "" : "｛";
    case '}':
      return !ass && is_text("") ? "" : "｝";
    case '\\':
      return is_text("") ? "" : "＼";
    default:
      if (ass) return "";
  }
  for (const auto& [name, character] : kReferences) {
    if (references_ && rest.starts_with(character)) return name;
  }
  if (rest[0] == '<' && !is_text(">")) return "＜";
  if (rest[0] == '>' && (!is_text("") || out.ends_with("--"))) return "＞";
  return ReadReference(rest) ? "＆" : "";
}

void Escaper::Append(std::string_view words, text::Span span, std::string& out) {
  for (size_t at = span.begin; at < span.end;) {
    const std::string_view rest = words.substr(at);
    const std::string_view character = rest.substr(0, text::Decode(rest, 0).size);
    // In ASS it would escape the brace of a code that follows.
    const bool before_code = format_ == CueFormat::kAss && character == "\\" && at + 1 == span.end;
    const std::string_view replacement = before_code ? "＼" : Replacement(rest, out);
    out += replacement.empty() ? character : replacement;
    // Some parsers take any line with two times for a timing, even without the arrow.
    if (format_ != CueFormat::kAss && StartsSeconds(rest) && ++clocks_ > 1) out += kZeroWidthSpace;
    at += character.size();
  }
}

}  // namespace xiyi::formats::subtitles
