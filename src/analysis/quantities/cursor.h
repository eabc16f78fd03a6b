#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/unicode.h"

namespace xiyi::analysis::quantities {

// A text as the grammars read it: one unit a character, in lower case, half width and simplified.
class FoldedText {
 public:
  explicit FoldedText(std::string_view text);

  std::u16string_view characters() const { return characters_; }
  text::Span Bytes(size_t begin, size_t end) const { return {offsets_[begin], offsets_[end]}; }
  bool has_han() const { return has_han_; }

 private:
  std::u16string characters_;
  std::vector<size_t> offsets_;
  bool has_han_ = false;
};

constexpr bool IsDigit(char16_t c) { return c >= '0' && c <= '9'; }
constexpr bool IsLetter(char16_t c) { return c >= 'a' && c <= 'z'; }
constexpr bool IsAlphanumeric(char16_t c) { return IsDigit(c) || IsLetter(c); }
constexpr bool IsHan(char16_t c) { return c >= 0x3400 && c <= 0x9FFF; }
constexpr bool IsAmong(char16_t c, std::u16string_view set) { return set.find(c) != set.npos; }

// Words between '|'. Groups of them, which Cursor::Pick tells apart, stand between ';'.
class Words {
 public:
  // Before the constructor, or Clang cannot call it there.
  constexpr void ForEachInitial(const auto& visit) const {
    visit(*list_);
    for (const char16_t* c = list_; *c != 0; ++c) {
      if (*c == '|' || *c == ';') visit(c[1]);
    }
  }

  consteval Words(const char16_t* list) : list_(list) {
    ForEachInitial([this](char16_t c) {
      low_ |= uint64_t{1} << (c & 63);
      high_ |= uint64_t{1} << (c >> 6 & 63);
    });
  }

  // A Bloom filter, which spares most characters the walk through the list.
  bool MayBeginWith(char16_t c) const {
    return (low_ >> (c & 63) & high_ >> (c >> 6 & 63) & 1) != 0;
  }
  const char16_t* list() const { return list_; }

 private:
  const char16_t* list_;
  uint64_t low_ = 0;
  uint64_t high_ = 0;
};

inline constexpr Words kRangeMarks = u"到|至|~|-|--|to|through|thru|till|until";

// A place in a folded text. Whatever reads from one leaves it where it was if it fails. A word may
// have a blank or two before it, the longest word wins, and a Latin word must be whole.
class Cursor {
 public:
  explicit Cursor(const FoldedText& text) : text_(text.characters()) {}

  size_t position() const { return position_; }
  bool done() const { return position_ >= text_.size(); }
  void Advance(size_t count = 1) { position_ += count; }

  // Zero outside the text.
  char16_t Peek(ptrdiff_t ahead = 0) const {
    const size_t at = position_ + ahead;
    return at < text_.size() ? text_[at] : 0;
  }

  Cursor AfterBlanks() const {
    Cursor after = *this;
    if (Peek() == ' ') after.Advance(Peek(1) == ' ' ? 2 : 1);
    return after;
  }

  // Reads a word and gives the index of its group, or -1.
  int Pick(Words words) {
    return words.MayBeginWith(AfterBlanks().Peek()) ? Match(words.list()) : -1;
  }
  bool Eat(Words words) { return Pick(words) >= 0; }
  bool Sees(Words words) const { return Cursor(*this).Eat(words); }
  // Whether one of the words ends here.
  bool Follows(Words words) const;
  // Whether one of the two-character words has this place in its middle.
  bool Splits(Words words) const;

  // Reads one of the `words` of a table's rows, and gives that row or null.
  template <const auto& Table>
  auto Lookup() -> decltype(&Table[0]) {
    static constexpr auto kInitials = [] {
      std::array<bool, 4096> initials{};
      for (const auto& row : Table) {
        row.words.ForEachInitial([&](char16_t c) { initials[c % initials.size()] = true; });
      }
      return initials;
    }();
    if (!kInitials[AfterBlanks().Peek() % kInitials.size()]) return nullptr;
    decltype(&Table[0]) found = nullptr;
    const Cursor start = *this;
    for (const auto& row : Table) {
      Cursor after = start;
      if (after.Eat(row.words) && after.position_ > position_) {
        *this = after;
        found = &row;
      }
    }
    return found;
  }

 private:
  int Match(const char16_t* list);

  std::u16string_view text_;
  size_t position_ = 0;
};

}  // namespace xiyi::analysis::quantities
