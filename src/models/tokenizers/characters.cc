#include "models/tokenizers/characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <span>

#include "base/text/unicode.h"

namespace xiyi::text {
namespace {

struct CodeRange {
  char32_t first;
  char32_t last;
};

bool IsIn(std::span<const CodeRange> sorted, char32_t code) {
  const auto range = std::ranges::lower_bound(sorted, code, {}, &CodeRange::last);
  return range != sorted.end() && range->first <= code;
}

utf8proc_category_t Category(char32_t code) {
  return utf8proc_category(static_cast<int32_t>(code));
}

}  // namespace

bool IsDropped(char32_t code, Unicode) {
  if (code == '\t' || code == '\n' || code == '\r') return false;
  const utf8proc_category_t category = Category(code);
  return code == kReplacementCharacter || category == UTF8PROC_CATEGORY_CC ||
         category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_CO;
}

bool IsPunctuation(char32_t code, Unicode) {
  const utf8proc_category_t category = Category(code);
  return UTF8PROC_CATEGORY_PC <= category &&
         category <= (code < 0x80 ? UTF8PROC_CATEGORY_SO : UTF8PROC_CATEGORY_PO);
}

bool IsAccent(char32_t code, Unicode) { return Category(code) == UTF8PROC_CATEGORY_MN; }

bool HasNormalForm(char32_t, Unicode) { return true; }

// The reference's ranges, with its gap at 2B820 to 2B91F.
bool IsChinese(char32_t code) {
  static constexpr CodeRange kRanges[] = {
      {0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},  {0x20000, 0x2A6DF},
      {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F}};
  return code >= kRanges[0].first && IsIn(kRanges, code);
}

bool IsWordCharacter(char32_t code) {
  // The joiners, and letters in circles and squares.
  static constexpr CodeRange kOthers[] = {{0x200C, 0x200D},
                                          {0x24B6, 0x24E9},
                                          {0x1F130, 0x1F149},
                                          {0x1F150, 0x1F169},
                                          {0x1F170, 0x1F189}};
  const utf8proc_category_t category = Category(code);
  return (UTF8PROC_CATEGORY_LU <= category && category <= UTF8PROC_CATEGORY_NL) ||
         category == UTF8PROC_CATEGORY_PC || IsIn(kOthers, code);
}

}  // namespace xiyi::text
