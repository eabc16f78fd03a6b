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

// Of each class, the members in these ranges are those of Unicode 17 that `tokenizers` 0.23 lacks.
// They were found by giving it every character.
constexpr CodeRange kLaterDropped[] = {{0x890, 0x8E2}, {0x110CD, 0x1343F}};
constexpr CodeRange kLaterPunctuation[] = {
    {0x61D, 0x61D},     {0x9FD, 0xA76},     {0xC77, 0xC84},     {0x1B4E, 0x1B4F},
    {0x1B7D, 0x1B7F},   {0x2E43, 0x2E5D},   {0x10D6E, 0x10F89}, {0x113D4, 0x1145D},
    {0x11660, 0x116B9}, {0x1183B, 0x11FFF}, {0x12FF1, 0x12FF2}, {0x16D6D, 0x16FE2},
    {0x1E5FF, 0x1E95F}};
constexpr CodeRange kLaterAccents[] = {
    {0x7FD, 0x7FD},     {0x897, 0x8E1},     {0x9FE, 0x9FE},     {0xAFA, 0xAFF},
    {0xB55, 0xB55},     {0xC04, 0xC3C},     {0xD00, 0xD00},     {0xD3B, 0xD3C},
    {0xD81, 0xD81},     {0xEBA, 0xEBA},     {0xECE, 0xECE},     {0x180F, 0x1886},
    {0x1ABF, 0x1AEB},   {0x1DF6, 0x1DFB},   {0xA82C, 0xA82C},   {0xA8C5, 0xA8C5},
    {0xA8FF, 0xA8FF},   {0xA9BD, 0xA9BD},   {0x10D24, 0x10F85}, {0x11070, 0x11074},
    {0x110C2, 0x110C2}, {0x111C9, 0x111C9}, {0x111CF, 0x111CF}, {0x1123E, 0x11241},
    {0x1133B, 0x1133B}, {0x113BB, 0x1145E}, {0x1182F, 0x1612F}, {0x16F4F, 0x16F4F},
    {0x16FE4, 0x16FE4}, {0x1CF00, 0x1CF46}, {0x1E000, 0x1E6F5}, {0x1E944, 0x1E94A}};
constexpr CodeRange kLaterNormalForms[] = {
    {0x7FD, 0x7FD},     {0x897, 0x8D3},     {0x9FE, 0x9FE},     {0xC3C, 0xC3C},
    {0xD3B, 0xD3C},     {0xEBA, 0xEBA},     {0x1715, 0x1715},   {0x1ABF, 0x1AEB},
    {0x1DF6, 0x1DFA},   {0x32FF, 0x32FF},   {0xA7F1, 0xA7F4},   {0xA82C, 0xA82C},
    {0xAB69, 0xAB69},   {0x105C9, 0x107BA}, {0x10D24, 0x10F85}, {0x11070, 0x11070},
    {0x1133B, 0x1133B}, {0x11383, 0x113D0}, {0x1145E, 0x1145E}, {0x11839, 0x11A99},
    {0x11D42, 0x1612F}, {0x16D68, 0x16FF1}, {0x1CCD6, 0x1CCF9}, {0x1E030, 0x1E6F5},
    {0x1F16C, 0x1F16C}, {0x1FBF0, 0x1FBF9}};

bool IsKnown(char32_t code, Unicode version, std::span<const CodeRange> later) {
  return version == Unicode::kCurrent || !IsIn(later, code);
}

utf8proc_category_t Category(char32_t code) {
  return utf8proc_category(static_cast<int32_t>(code));
}

}  // namespace

bool IsDropped(char32_t code, Unicode version) {
  if (code == '\t' || code == '\n' || code == '\r') return false;
  const utf8proc_category_t category = Category(code);
  return code == kReplacementCharacter || category == UTF8PROC_CATEGORY_CC ||
         category == UTF8PROC_CATEGORY_CO ||
         (category == UTF8PROC_CATEGORY_CF && IsKnown(code, version, kLaterDropped));
}

bool IsPunctuation(char32_t code, Unicode version) {
  if (version == Unicode::kOfTokenizers && (code == 0x166D || code == 0x111C9)) return true;
  const utf8proc_category_t category = Category(code);
  return UTF8PROC_CATEGORY_PC <= category &&
         category <= (code < 0x80 ? UTF8PROC_CATEGORY_SO : UTF8PROC_CATEGORY_PO) &&
         IsKnown(code, version, kLaterPunctuation);
}

bool IsAccent(char32_t code, Unicode version) {
  if (version == Unicode::kOfTokenizers && (code == 0x1734 || code == 0x1171E)) return true;
  return Category(code) == UTF8PROC_CATEGORY_MN && IsKnown(code, version, kLaterAccents);
}

bool HasNormalForm(char32_t code, Unicode version) {
  return IsKnown(code, version, kLaterNormalForms);
}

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
