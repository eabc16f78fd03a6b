#include "analysis/task/fold.h"

#include <algorithm>

#include "analysis/identifiers/characters.h"

namespace xiyi::task {
namespace {

using analysis::identifiers::Among;
using analysis::identifiers::IsAlphanumeric;
using analysis::identifiers::IsHan;
using analysis::identifiers::IsLetter;

// The traditional characters of this folder's words, each followed by its simplified form.
constexpr std::u32string_view kTraditionalPairs =
    U"並并併并來来俱具個个傢家僅仅儘尽優优內内兩两別别則则劃划區区問问喫吃單单嗎吗噹当嚮向嚴严"
    U"圖图夠够實实寫写將将對对層层屬属幫帮幾几廻回強强彆别後后從从應应搆构據据斷断於于時时曏向"
    U"會会條条極极構构標标機机檔档歸归沒没況况準准為为無无煩烦爲为當当盡尽瞭了確确種种筆笔箇个"
    U"簽签籤签級级細细結结給给統统總总聽听與与菓果蔴麻裏里裡里規规計计託托記记註注評评話话該该"
    U"認认說说説说誰谁請请論论講讲謝谢識识譯译負负資资賸剩較较輕轻輸输迴回這这適适選选還还邊边"
    U"郵邮錄录録录錶表鍵键関关關关隻只雜杂難难項项頭头題题類类餘余體体麵面麼么麽么點点齣出";

// These return the index after what opens at `at`: npos if it never closes, and `at` if nothing
// opens there.
size_t PastBracket(std::u32string_view codes, size_t at) {
  constexpr std::u32string_view kOpening = U"([{【〔";
  if (!Among(codes[at], kOpening)) return at;
  for (size_t depth = 0; at < codes.size(); ++at) {
    if (Among(codes[at], kOpening)) ++depth;
    if (Among(codes[at], U")]}】〕") && --depth == 0) return at + 1;
  }
  return codes.npos;
}

size_t PastQuotation(std::u32string_view codes, size_t at) {
  constexpr size_t kLongest = 200;
  constexpr std::u32string_view kOpening = U"\"'`“‘「『《〈";
  constexpr std::u32string_view kClosing = U"\"'`”’」』》〉";
  const size_t kind = kOpening.find(codes[at]);
  if (kind == codes.npos || (Among(codes[at], U"'\"") && at > 0 && IsAlphanumeric(codes[at - 1]))) {
    return at;
  }
  const size_t last = std::min(at + kLongest, codes.size());
  for (size_t end = at + 1; end < last && codes[end] != '\n'; ++end) {
    const bool apostrophe = Among(codes[end], U"'’") && end + 1 < last && IsLetter(codes[end + 1]);
    if (codes[end] == kClosing[kind] && !apostrophe) return end + 1;
  }
  return at;
}

}  // namespace

char32_t FoldCharacter(char32_t code) {
  if (code >= U'！' && code <= U'～') code -= U'！' - '!';
  if (Among(code, U"\n\r\u0085\u2028\u2029")) return '\n';
  if (code < ' ' || text::IsSpace(code) || Among(code, U"\uFEFF\u200B")) return ' ';
  if (code == U'､') return U'、';
  if (!IsHan(code)) return analysis::identifiers::Lower(code);
  const size_t pair = kTraditionalPairs.find(code);
  return pair != kTraditionalPairs.npos ? kTraditionalPairs[pair | 1] : code;
}

Folded::Folded(std::string_view whole, text::Span part) : source(whole) {
  std::u32string characters;
  std::vector<size_t> offsets = {part.begin};
  while (offsets.back() < part.end) {
    const text::Character character = text::Decode(whole, offsets.back());
    characters += FoldCharacter(character.code);
    offsets.push_back(offsets.back() + character.size);
  }
  const size_t last = characters.find_last_not_of(U" \n") + 1;
  for (size_t at = characters.find_first_not_of(U" \n"), end = 0; at < last; at = end) {
    const size_t bracket = PastBracket(characters, at);
    const size_t quotation = PastQuotation(characters, at);
    const size_t space = characters.find_first_not_of(U" \n", at);
    end = std::min(std::max({at + 1, bracket, quotation, space}), last);
    char32_t code = characters[at];
    if (bracket > at) code = bracket <= last ? kBracket : U'(';
    if (quotation > at) code = kQuotation;
    if (space > at && Among('\n', std::u32string_view(characters).substr(at, end - at)))
      code = '\n';
    codes += code;
    spans.push_back({offsets[at], offsets[end]});
  }
}

text::Span Folded::Bytes(size_t begin, size_t end) const {
  return begin < end ? text::Span{spans[begin].begin, spans[end - 1].end} : text::Span{};
}

text::Span Folded::Inside(size_t at) const {
  text::Span inside = spans[at];
  inside.begin += text::Decode(source, inside.begin).size;
  while ((static_cast<unsigned char>(source[--inside.end]) & 0xC0) == 0x80) {
  }
  return text::Trim(source, inside);
}

std::string FoldedKey(std::string_view written) {
  std::string key;
  char32_t previous = 0;
  bool gap = false;
  for (size_t at = 0; at < written.size();) {
    const text::Character character = text::Decode(written, at);
    at += character.size;
    const char32_t code = FoldCharacter(character.code);
    if (code == ' ' || code == '\n') {
      gap = previous != 0;
      continue;
    }
    const bool mixed =
        (IsHan(previous) && IsAlphanumeric(code)) || (IsAlphanumeric(previous) && IsHan(code));
    if (gap && !mixed) key += ' ';
    text::AppendUtf8(code == U'’' ? U'\'' : code, key);
    previous = code;
    gap = false;
  }
  return key;
}

bool IsAscii(std::string_view words) {
  return std::ranges::all_of(words, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

}  // namespace xiyi::task
