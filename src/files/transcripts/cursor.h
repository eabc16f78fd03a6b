#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "base/text/unicode.h"

namespace xiyi::transcripts {

using Words = std::initializer_list<std::string_view>;

inline bool IsDigit(char byte) { return byte >= '0' && byte <= '9'; }
inline bool IsLatin(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }

// Whether two names differ at most in the case of their Latin letters.
inline bool IsName(std::string_view one, std::string_view other) {
  const auto small = [](char byte) { return IsLatin(byte) ? byte | 0x20 : byte; };
  return std::ranges::equal(one, other, {}, small, small);
}

inline bool HoldsAny(std::string_view text, Words words) {
  return std::ranges::any_of(words, [&](auto word) { return text.find(word) != text.npos; });
}

// Reads a span of a text from the left. A step that fails does not move.
class Cursor {
 public:
  Cursor(std::string_view text, text::Span span)
      : text_(text.substr(0, span.end)), at_(span.begin) {}

  size_t at() const { return at_; }
  bool ended() const { return at_ == text_.size(); }
  std::string_view rest() const { return text_.substr(at_); }
  text::Span TrimmedRest() const { return text::Trim(text_, {at_, text_.size()}); }

  void Skip(size_t bytes) { at_ += bytes; }

  bool Take(Words words) {
    const auto found =
        std::ranges::find_if(words, [&](auto word) { return rest().starts_with(word); });
    if (found != words.end()) at_ += found->size();
    return found != words.end();
  }

  // A whole run of digits.
  bool TakeDigits(size_t least, size_t most) {
    size_t count = 0;
    while (count <= most && count < rest().size() && IsDigit(rest()[count])) ++count;
    if (count < least || count > most) return false;
    at_ += count;
    return true;
  }

  bool TakeSpaces() {
    const size_t before = at_;
    while (!ended()) {
      const text::Character next = text::Decode(text_, at_);
      if (!text::IsSpace(next.code)) break;
      at_ += next.size;
    }
    return at_ > before;
  }

  // Keeps the steps of `read` only if it returns true.
  template <typename Read>
  bool Try(const Read& read) {
    const size_t before = at_;
    if (read()) return true;
    at_ = before;
    return false;
  }

 private:
  std::string_view text_;
  size_t at_;
};

struct Line {
  text::Span span;  // Trimmed, and never empty.
  size_t indent = 0;
  bool after_blank = false;
};

// Gives the lines that are not blank, whether they end with LF, CRLF or CR.
class LineReader {
 public:
  // With `doubled_cr`, CR CR LF is one line end. Scripts on Windows leave it in subtitles.
  explicit LineReader(std::string_view text, bool doubled_cr = false)
      : text_(text), doubled_cr_(doubled_cr) {}

  std::optional<Line> Next() {
    for (bool after_blank = false; at_ < text_.size(); after_blank = true) {
      size_t begin = at_;
      const size_t end = std::min(text_.size(), text_.find_first_of("\r\n", begin));
      at_ = end + (text_.substr(end).starts_with("\r\n") ? 2 : 1);
      if (doubled_cr_ && text_.substr(end).starts_with("\r\r\n")) at_ = end + 3;
      Cursor c(text_, {begin, end});
      // A byte-order mark, or WhatsApp's marks of direction.
      while (c.Take({"\uFEFF", "\u200E", "\u200F"})) begin = c.at();
      const text::Span span = c.TrimmedRest();
      if (!span.empty()) return Line{span, span.begin - begin, after_blank};
    }
    return std::nullopt;
  }

 private:
  std::string_view text_;
  bool doubled_cr_;
  size_t at_ = 0;
};

}  // namespace xiyi::transcripts
