#include "analysis/task/fold.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/task/words/traditional.h"
#include "base/error.h"
#include "base/text/unicode.h"

namespace xiyi::task {
namespace {

using Characters = std::u32string_view;

constexpr size_t kNone = Characters::npos;
constexpr size_t kMaxQuotationLength = 200;
constexpr size_t kMaxBareItemLength = 60;
constexpr Characters kOpeningBrackets = U"([{【〔";
constexpr Characters kClosingBrackets = U")]}】〕";
constexpr Characters kOpeningQuotes = U"\"'`“‘「『《〈<";
constexpr Characters kClosingQuotes = U"\"'`”’」』》〉>";
constexpr Characters kNumerals = U"一二三四五六七八九十";
// After a number, these make it a quantity.
constexpr Characters kUnits = U"个星分级类档天周月年岁次号名条项位件元小";

bool Among(char32_t code, Characters set) { return set.find(code) != kNone; }
bool IsDigit(char32_t code) { return code >= '0' && code <= '9'; }
bool IsLetter(char32_t code) { return code >= 'a' && code <= 'z'; }
bool IsLatin(char32_t code) { return IsDigit(code) || IsLetter(code); }
bool IsHan(char32_t code) { return code >= 0x3400 && code <= 0x9FFF; }

char32_t FoldCharacter(char32_t code) {
  if (code >= U'！' && code <= U'～') code -= U'！' - '!';
  if (code >= 'A' && code <= 'Z') return code + ('a' - 'A');
  if (Among(code, U"\n\r\u0085\u2028\u2029")) return '\n';
  if (code < ' ' || text::IsSpace(code) || Among(code, U"\uFEFF\u200B")) return ' ';
  if (code == U'､') return U'、';
  if (!IsHan(code)) return code;
  const auto* found = std::ranges::lower_bound(words::kTraditional, code);
  if (found == words::kTraditional.end() || *found != code) return code;
  return words::kSimplified[found - words::kTraditional.begin()];
}

class Folder {
 public:
  Folder(std::string_view text, Syntax syntax) : text_(text), syntax_(syntax) {
    for (size_t offset = 0; offset < text.size();) {
      const text::Character character = text::Decode(text, offset);
      codes_.push_back(FoldCharacter(character.code));
      offsets_.push_back(offset);
      offset += character.size;
    }
    offsets_.push_back(text.size());
  }

  Folded Run() && {
    const bool prose = syntax_ == Syntax::kProse;
    while (at_ < codes_.size()) {
      if (TakeSpace() || (prose && (TakeHeadingMark() || TakeMarker()))) continue;
      if (prose && TakeTitleBracket()) continue;
      if (syntax_ != Syntax::kName && (TakeBracket() || TakeQuotation())) continue;
      if (prose && IsSecondAlternative()) Emit(U'还', 0);
      if (prose && Peek(0) == '*' && Peek(1) == '*') {
        at_ += 2;
      } else if (prose && (Peek(0) == U'。' || EndsSentence())) {
        Emit('!', 1);
      } else {
        // A stray one must not be taken for the mark of a whole bracket or quotation.
        Emit(Among(Peek(0), U"(\"’") ? U'\'' : Peek(0), 1);
      }
    }
    return std::move(folded_);
  }

 private:
  struct Ordinal {
    char32_t series;  // Its first member: '1', 'a' or '一'.
    size_t value;
    size_t length;
  };

  // A line break lies beyond either end.
  char32_t Peek(size_t ahead) const { return At(at_ + ahead); }
  char32_t Previous() const { return At(at_ - 1); }
  char32_t At(size_t index) const { return index < codes_.size() ? codes_[index] : U'\n'; }

  std::string_view Written(size_t begin, size_t end) const {
    return text_.substr(offsets_[begin], offsets_[end] - offsets_[begin]);
  }

  void Emit(char32_t code, size_t length) {
    folded_.written.push_back(Written(at_, at_ + length));
    text::AppendUtf8(code, folded_.key);
    folded_.written.resize(folded_.key.size());
    at_ += length;
    last_ = code;
  }

  bool TakeSpace() {
    size_t end = at_;
    size_t line = kNone;
    for (; end < codes_.size() && Among(codes_[end], U" \n"); ++end) {
      if (codes_[end] == '\n') line = end + 1;
    }
    if (end == at_) return false;
    const char32_t next = At(end);
    if (folded_.key.empty() || end == codes_.size()) {
      at_ = end;
    } else if (line != kNone) {
      if (std::exchange(in_heading_, false) && last_ != ':') Emit(':', 0);
      at_ = line;
      Emit('\n', end - line);
    } else if ((IsHan(last_) && IsLatin(next)) || (IsLatin(last_) && IsHan(next))) {
      // The space stays in what was written, as a part of the character before it.
      folded_.written[folded_.key.size() - (IsHan(last_) ? 3 : 1)] = Written(at_ - 1, end);
      at_ = end;
    } else {
      Emit(' ', end - at_);
    }
    return true;
  }

  // A Markdown heading reads as its words and a colon.
  bool TakeHeadingMark() {
    if (last_ != '\n' || Peek(0) != '#') return false;
    size_t length = 1;
    while (Peek(length) == '#') ++length;
    if (Peek(length) != ' ') return false;
    at_ += length + 1;
    in_heading_ = true;
    return true;
  }

  // So does the 【甲】 that opens a line, before more words.
  bool TakeTitleBracket() {
    if (at_ == title_end_) {
      Emit(':', 1);
      return true;
    }
    if ((last_ != '\n' && last_ != kNumberMark && last_ != kBulletMark) || Peek(0) != U'【')
      return false;
    size_t length = 1;
    while (IsHan(Peek(length)) || IsLatin(Peek(length))) ++length;
    const char32_t next = Peek(length + (Peek(length + 1) == ' ' ? 2 : 1));
    if (length == 1 || Peek(length) != U'】' || !(IsHan(next) || IsLatin(next)) ||
        Among(next, U"和与及或"))
      return false;
    title_end_ = at_ + length;
    ++at_;
    return true;
  }

  std::optional<Ordinal> ReadOrdinal(size_t ahead) const {
    const char32_t code = Peek(ahead);
    if (IsDigit(code) && IsDigit(Peek(ahead + 1))) {
      return Ordinal{'1', (code - '0') * size_t{10} + (Peek(ahead + 1) - '0'), 2};
    }
    if (IsDigit(code)) return Ordinal{'1', code - '0', 1};
    if (IsLetter(code)) return Ordinal{'a', code - 'a' + 1, 1};
    if (Among(code, kNumerals)) return Ordinal{U'一', kNumerals.find(code) + 1, 1};
    return std::nullopt;
  }

  // The length of "1." or "(a)" or "二、" here, or 0. Inside a line only a count that starts at one
  // and goes up by one is taken for numbering.
  size_t MarkerLength(bool line_start) const {
    const size_t open = Peek(0) == '(' ? 1 : 0;
    const std::optional<Ordinal> ordinal = ReadOrdinal(open);
    if (!ordinal || (open == 0 && IsLatin(Previous()))) return 0;
    const size_t length = open + ordinal->length + 1;
    const char32_t close = Peek(length - 1);
    const char32_t next = Peek(length);
    if (!Among(close, open == 1 ? U")" : U".、)") || Among(next, U"\n,;、")) return 0;
    // Not 1.5, a.m., or classes that are named 1、2 or A、B.
    if (close != ')' && IsDigit(next)) return 0;
    if (close != ')' && ordinal->series != '1' && (IsLetter(next) || Among(next, kNumerals))) {
      return 0;
    }
    if (line_start && ordinal->series == '1') return length;
    const bool apart = Among(Previous(), U" \n:,;。?");
    if (ordinal->value == 1) {
      return apart || (ordinal->series == '1' && close != U'、' && IsHan(Previous())) ? length : 0;
    }
    return ordinal->value == counts_[Series(*ordinal, open)] + 1 ? length : 0;
  }

  // The word after the digit that lies `ahead`, if that digit could be a number with no mark.
  Characters WordAfterDigit(size_t ahead) const {
    const bool spaced = Peek(ahead + 1) == ' ';
    const size_t begin = at_ + ahead + (spaced ? 2 : 1);
    size_t end = begin;
    while (end < begin + kMaxBareItemLength && (IsHan(At(end)) || (spaced && IsLetter(At(end)))))
      ++end;
    return end == begin ? Characters() : Characters(codes_).substr(begin, end - begin);
  }

  // Whether the digit here numbers an item, as in "1 查询 2 办理". Those of "1 到 2", "1星 2星" and
  // "1 表示甲 2 表示乙" do not.
  bool IsBareNumber() const {
    constexpr Characters kApart = U" \n:,;、。?";
    if (!IsDigit(Peek(0))) return false;
    const Characters word = WordAfterDigit(0);
    if (word.empty()) return false;
    if (Peek(0) != '1') {
      return bare_numbers_ && Among(Previous(), kApart) && Peek(0) - '0' == counts_[0] + 1;
    }
    if (!Among(Previous(), kApart) && !IsHan(Previous())) return false;
    if (Among(word.front(), U"到至或和与为是") && word.size() == 1) return false;
    if (word == U"to" || word == U"or" || word == U"and") return false;
    for (size_t ahead = 2; ahead < kMaxBareItemLength; ++ahead) {
      if (Peek(ahead) != '2' || !Among(Peek(ahead - 1), kApart)) continue;
      const Characters second = WordAfterDigit(ahead);
      const size_t stem = IsHan(word.front()) ? (Among(word.front(), U"为是") ? 1 : 2) : 4;
      return !second.empty() && word.substr(0, stem) != second.substr(0, stem) &&
             !(Among(word.front(), kUnits) && Among(second.front(), kUnits));
    }
    return false;
  }

  static size_t Series(const Ordinal& ordinal, size_t open) {
    return Characters(U"1a一").find(ordinal.series) * 2 + open;
  }

  // The length of the "2.1" that opens a line under item 2, or 0.
  size_t SubnumberLength() const {
    const std::optional<Ordinal> ordinal = ReadOrdinal(0);
    if (!ordinal || ordinal->series != '1' || ordinal->value != counts_[0]) return 0;
    const size_t length = ordinal->length + 2;
    if (Peek(length - 2) != '.' || !IsDigit(Peek(length - 1))) return 0;
    return Peek(length) == ' ' || IsHan(Peek(length)) ? length : 0;
  }

  bool TakeMarker() {
    const bool line_start = last_ == '\n';
    char mark = kNumberMark;
    size_t length = 1;
    if (Among(Peek(0), U"•●▪◦■") ||
        (line_start && Among(Peek(0), U"-*+·–—") && Peek(1) != Peek(0) && !IsDigit(Peek(1)))) {
      mark = kBulletMark;
    } else if (const size_t subnumber = line_start ? SubnumberLength() : 0) {
      mark = kBulletMark;
      length = subnumber;
    } else if (IsBareNumber()) {
      bare_numbers_ = true;
      counts_[0] = Peek(0) - '0';
    } else if (Peek(0) < U'①' || Peek(0) > U'⑳') {
      length = MarkerLength(line_start);
      if (length == 0) return false;
      const size_t open = Peek(0) == '(' ? 1 : 0;
      const Ordinal ordinal = *ReadOrdinal(open);
      counts_[Series(ordinal, open)] = ordinal.value;
    }
    if (!line_start || folded_.key.empty()) Emit('\n', 0);
    Emit(mark, length);
    return true;
  }

  bool TakeBracket() {
    if (!Among(Peek(0), kOpeningBrackets)) return false;
    size_t depth = 0;
    for (size_t end = at_; end < codes_.size(); ++end) {
      if (Among(codes_[end], kOpeningBrackets)) ++depth;
      if (Among(codes_[end], kClosingBrackets) && --depth == 0) {
        Emit(kBracketMark, end + 1 - at_);
        return true;
      }
    }
    constexpr size_t kShown = 20;
    Invalid("the bracket at \"{}\" is never closed",
            Written(at_, std::min(at_ + kShown, codes_.size())));
  }

  bool TakeQuotation() {
    const size_t kind = kOpeningQuotes.find(Peek(0));
    if (kind == kNone || (Among(Peek(0), U"'\"") && IsLatin(Previous()))) return false;
    // Otherwise it means "less than".
    if (Peek(0) == '<' && (syntax_ != Syntax::kProse || !(IsHan(Peek(1)) || IsLetter(Peek(1))))) {
      return false;
    }
    for (size_t ahead = 1; ahead < kMaxQuotationLength && Peek(ahead) != '\n'; ++ahead) {
      const bool apostrophe = Among(Peek(ahead), U"'’") && IsLetter(Peek(ahead + 1));
      if (Peek(ahead) != kClosingQuotes[kind] || apostrophe) continue;
      // Chinese puts no separator between quoted names.
      if (folded_.key.ends_with(kQuoteMark) || folded_.key.ends_with("\" ")) Emit(U'、', 0);
      Emit(kQuoteMark, ahead + 1);
      return true;
    }
    return false;
  }

  // The second 是 of 是真是假, which reads as 还是.
  bool IsSecondAlternative() const {
    if (Peek(0) != U'是' || Among(Previous(), U"是不否还但就也都或而于只要者")) return false;
    for (size_t length = 1; length <= 2 && IsHan(At(at_ - length)) && IsHan(Peek(length));
         ++length) {
      const char32_t next = Peek(length + 1);
      if (At(at_ - length - 1) == U'是') return !IsHan(next) || Among(next, U"的呢啊是");
    }
    return false;
  }

  bool EndsSentence() const {
    if (Peek(0) != '.' || IsLatin(Peek(1))) return false;
    if (Peek(1) == '\n') return true;
    // Abbreviations: e.g., U.S., vs., "order no., date".
    return At(at_ - 2) != '.' && !Among(Peek(1), U",、") && !folded_.key.ends_with(" vs");
  }

  std::string_view text_;
  Syntax syntax_;
  std::u32string codes_;
  std::vector<size_t> offsets_;
  size_t at_ = 0;
  char32_t last_ = '\n';
  bool in_heading_ = false;
  bool bare_numbers_ = false;
  size_t title_end_ = kNone;
  size_t counts_[6] = {};  // The latest number in each style of numbering.
  Folded folded_;
};

}  // namespace

Folded Fold(std::string_view text, Syntax syntax) { return Folder(text, syntax).Run(); }

}  // namespace xiyi::task
