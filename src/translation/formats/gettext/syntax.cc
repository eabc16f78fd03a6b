#include "translation/formats/gettext/syntax.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "base/error.h"
#include "files/rows/messages.h"
#include "translation/markup/characters.h"

namespace xiyi::formats::po {
namespace {

constexpr std::string_view kEscapeLetters = "ntrabfv\\\"";
constexpr std::string_view kEscapedBytes = "\n\t\r\a\b\f\v\\\"";
constexpr size_t kLineWidth = 79;
constexpr size_t kMostTargets = 100;

// The strings of one line of text, each with room for its quotes.
void AppendWrapped(std::string_view escaped, std::vector<std::string>& strings) {
  strings.emplace_back();
  size_t width = 0;
  while (!escaped.empty()) {
    const std::string_view word =
        escaped.substr(0, std::min(escaped.find(' '), escaped.size() - 1) + 1);
    const size_t size = text::CountCodePoints(word);
    if (width > 0 && width + size + 2 > kLineWidth) {
      strings.emplace_back();
      width = 0;
    }
    strings.back() += word;
    width += size;
    escaped.remove_prefix(word.size());
  }
}

}  // namespace

bool Entry::Has(std::string_view flag) const { return std::ranges::count(flags, flag) > 0; }

std::optional<Entry> Parser::Next() {
  Entry entry;
  do {
    ReadComments(entry);
  } while (ReadField("domain"));
  if (at_ == source_.size()) return std::nullopt;
  entry.context = ReadField("msgctxt");
  std::optional<Field> id = ReadField("msgid");
  if (!id) Refuse("msgid is expected");
  entry.id = std::move(*id);
  entry.plural = ReadField("msgid_plural");
  if (!entry.plural) {
    std::optional<Field> target = ReadField("msgstr");
    if (!target) Refuse("msgstr is expected");
    entry.targets.push_back(std::move(*target));
    return entry;
  }
  for (SkipSpace(); source_.substr(at_).starts_with("msgstr"); SkipSpace()) {
    const size_t index = entry.targets.size();
    if (index == kMostTargets) Refuse("there are too many plural forms");
    Field& target = entry.targets.emplace_back(Field{{at_, at_}, {}});
    if (!ReadIndex(index)) {
      at_ = target.span.begin;
      Refuse(Formatted("msgstr[{}] is expected", index));
    }
    ReadStrings(target);
  }
  if (entry.targets.empty()) Refuse("msgstr[0] is expected");
  return entry;
}

void Parser::Refuse(std::string_view cause) const {
  const std::string_view rest = source_.substr(at_);
  Invalid("line {} is not of a gettext catalogue: {} at {}",
          std::ranges::count(source_.substr(0, at_), '\n') + 1, cause,
          rest.empty() ? "the end" : rows::Quoted(rest.substr(0, rest.find_first_of("\r\n", 1))));
}

void Parser::SkipSpace() {
  at_ = std::min(source_.find_first_not_of(" \t\r\n\f\v", at_), source_.size());
}

void Parser::ReadComments(Entry& entry) {
  std::optional<size_t> comment_at;
  for (SkipSpace(); at_ < source_.size() && source_[at_] == '#'; SkipSpace()) {
    const text::Span span{at_, std::min(source_.find('\n', at_), source_.size() - 1) + 1};
    const std::string_view line = span.In(source_);
    at_ = span.end;
    if (line.starts_with("#~")) {
      // The comments so far were the obsolete entry's.
      entry = {};
      comment_at.reset();
      continue;
    }
    if (line.starts_with("#|")) entry.previous_lines.push_back(span);
    if (line.starts_with("#,")) {
      entry.flag_lines.push_back(span);
      std::ranges::copy(FlagsOf(line), std::back_inserter(entry.flags));
    }
    if (!comment_at && line.size() > 1 && markup::IsAmong(line[1], U".:,|"))
      comment_at = span.begin;
  }
  entry.comment_at = comment_at.value_or(at_);
  entry.flags_at = entry.previous_lines.empty() ? at_ : entry.previous_lines[0].begin;
}

std::optional<Field> Parser::ReadField(std::string_view keyword) {
  SkipSpace();
  const size_t end = at_ + keyword.size();
  if (!source_.substr(at_).starts_with(keyword) ||
      (end < source_.size() && markup::IsAmong(source_[end], U"_["))) {
    return std::nullopt;
  }
  Field field{{at_, end}, {}};
  at_ = end;
  ReadStrings(field);
  return field;
}

bool Parser::ReadIndex(size_t index) {
  const std::string number = std::to_string(index);
  return std::ranges::all_of(std::initializer_list<std::string_view>{"msgstr", "[", number, "]"},
                             [&](std::string_view word) {
                               SkipSpace();
                               if (!source_.substr(at_).starts_with(word)) return false;
                               at_ += word.size();
                               return true;
                             });
}

void Parser::ReadStrings(Field& field) {
  SkipSpace();
  if (!source_.substr(at_).starts_with('"')) Refuse("a string in quotes is expected");
  for (; source_.substr(at_).starts_with('"'); SkipSpace()) {
    const size_t quote = at_++;
    while (true) {
      const size_t stop = source_.find_first_of("\"\\\n", at_);
      if (stop == source_.npos || source_[stop] == '\n') {
        at_ = quote;
        Refuse("a string has no closing quote");
      }
      field.text += source_.substr(at_, stop - at_);
      at_ = stop + 1;
      if (source_[stop] == '"') break;
      const std::string_view rest = source_.substr(at_);
      if (rest.starts_with('\n') || rest.starts_with("\r\n")) {
        at_ += rest.find('\n') + 1;
      } else {
        field.text += ReadEscape();
      }
    }
    field.span.end = at_;
  }
}

char Parser::ReadEscape() {
  const std::string_view rest = source_.substr(at_);
  const char letter = rest.empty() ? ' ' : rest[0];
  if (const size_t known = kEscapeLetters.find(letter); known != rest.npos) {
    ++at_;
    return kEscapedBytes[known];
  }
  // C has these two, though gettext has not.
  if (letter == '\'' || letter == '?') return source_[at_++];
  const std::string_view digits = letter == 'x' ? rest.substr(1) : rest.substr(0, 3);
  uint64_t value = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), value, letter == 'x' ? 16 : 8);
  if (error != std::errc()) {
    --at_;
    Refuse("an escape is unknown");
  }
  at_ = static_cast<size_t>(end - source_.data());
  return static_cast<char>(value);
}

std::vector<std::string_view> FlagsOf(std::string_view line) {
  std::vector<std::string_view> flags;
  for (const auto part : std::views::split(line.substr(2), ',')) {
    const std::string_view flag = text::Trim(std::string_view(part.begin(), part.end()));
    if (!flag.empty()) flags.push_back(flag);
  }
  return flags;
}

std::string Escaped(std::string_view text) {
  std::string escaped;
  for (size_t at = 0; at < text.size();) {
    const text::Character character = text::Decode(text, at);
    const size_t known = kEscapedBytes.find(text[at]);
    const bool octal = !character.valid || character.code < ' ' || character.code == 0x7F;
    if (known != text.npos) {
      escaped.append(1, '\\').push_back(kEscapeLetters[known]);
    } else if (octal) {
      escaped += Formatted("\\{:03o}", static_cast<unsigned char>(text[at]));
    } else {
      escaped += text.substr(at, character.size);
    }
    at += octal ? 1 : character.size;
  }
  return escaped;
}

std::string WriteField(std::string_view keyword, std::string_view text, std::string_view line_end,
                       bool wrap) {
  std::vector<std::string> strings;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    if (wrap) {
      AppendWrapped(Escaped(line), strings);
    } else {
      strings.push_back(Escaped(line));
    }
    text.remove_prefix(line.size());
  }
  std::string written(keyword);
  if (strings.size() == 1 &&
      (!wrap || keyword.size() + text::CountCodePoints(strings[0]) + 3 <= kLineWidth)) {
    return written.append(" \"").append(strings[0]).append("\"");
  }
  written += " \"\"";
  for (const std::string& string : strings) {
    written.append(line_end).append("\"").append(string).append("\"");
  }
  return written;
}

}  // namespace xiyi::formats::po
