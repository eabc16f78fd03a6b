// Values of letters and digits: plates, credit codes, and codes of no fixed form.

#include "analysis/identifiers/checks.h"
#include "analysis/identifiers/recognisers.h"

namespace xiyi::analysis::identifiers {
namespace {

size_t EndOfRun(const Characters& text, size_t at) {
  while (IsAlphanumeric(text[at])) ++at;
  return at;
}

// The simplified form of a province's short name, or 0.
char32_t Province(char32_t c) {
  constexpr std::u32string_view kTraditional = U"滬遼蘇閩贛魯粵瓊貴雲陝寧晉";
  const size_t index = kTraditional.find(c);
  if (index != kTraditional.npos) return U"沪辽苏闽赣鲁粤琼贵云陕宁晋"[index];
  return Among(c, U"京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼") ? c : 0;
}

// What follows a plate's province and letter. `suffixed` says that 挂 or the like follows it.
bool IsPlateSerial(std::string_view serial, bool suffixed, Checking checking) {
  const auto digits = std::ranges::count_if(serial, IsDigit);
  if (checking == Checking::kLenient && serial.size() >= 4 && serial.size() <= 7 && digits >= 3) {
    return true;
  }
  if (digits < 2 || serial.find_first_of("IO") != serial.npos) return false;
  if (serial.size() == (suffixed ? 4 : 5)) return true;
  const auto new_energy = [](char c) { return c >= 'A' && c <= 'K'; };
  return serial.size() == 6 && digits >= 4 && (new_energy(serial[0]) || new_energy(serial[5]));
}

bool ResemblesCreditCode(const Characters& text, size_t begin, std::string_view value) {
  if (value.size() < 14 || std::ranges::count_if(value, IsDigit) < 8) return false;
  if (text.Follows(begin, {U"税号", U"稅號", U"信用代码", U"信用代碼", U"识别号", U"識別號"}))
    return true;
  if (value.size() < 17 || value.size() > 19 || IsCalledSerial(text, begin)) return false;
  if (value[0] == '9' && Among(value[1], U"123") && IsDigit(value[2])) return true;
  // Others' first digits are also an ID number's, so they need a letter before the last.
  return Among(value[0], U"15NY") && StartsWithProvince(value.substr(2)) &&
         std::ranges::any_of(value.substr(8, value.size() - 9), IsLetter);
}

// The end of three or more groups of four digits, as in 1234 5678 9012 3, or `at`.
size_t EndOfFours(const Characters& text, size_t at) {
  size_t end = at, groups = 0;
  for (size_t begin = at;; begin = end + 1) {
    size_t next = begin;
    while (IsDigit(text[next]) && next - begin <= 4) ++next;
    const size_t size = next - begin;
    if (size == 0 || size > 4 || IsLetter(text[next]) || text[next] == '-') break;
    if (size < 4 && (groups < 3 || IsUnit(text, next))) break;
    end = next;
    ++groups;
    if (size < 4 || text[end] != ' ') break;
  }
  return groups >= 3 ? end : at;
}

}  // namespace

std::vector<Identifier> FindPlates(const Characters& text, Checking checking) {
  std::vector<Identifier> found;
  for (size_t begin = 0; begin < text.size(); ++begin) {
    size_t at = begin + (text[begin + 1] == ' ' ? 2 : 1);
    if (!IsLetter(text[at]) || !IsHan(text[begin]) || Province(text[begin]) == 0) continue;
    std::string value;
    text::AppendUtf8(Province(text[begin]), value);
    value += Upper(text[at++]);
    for (int skipped = 0; skipped < 3 && Among(text[at], U" -.·•・"); ++skipped) ++at;
    std::string serial;
    for (; serial.size() < 8; ++at) {
      const bool gap = serial.size() < 4 && Among(text[at], U" -");
      if (gap && IsAlphanumeric(text[at + 1])) continue;
      if (IsAlphanumeric(text[at])) {
        serial += Upper(text[at]);
      } else if (serial.size() < 5 && SpokenDigit(text[at]) != 0) {
        serial += SpokenDigit(text[at]);
      } else {
        break;
      }
    }
    const bool suffixed = serial.size() == 4 && Among(text[at], U"挂掛学學警港澳领領");
    if (!IsPlateSerial(serial, suffixed, checking)) continue;
    value += serial;
    if (suffixed) text::AppendUtf8(text[at++], value);
    found.push_back({text.Bytes(begin, at), std::move(value)});
    begin = at - 1;
  }
  return found;
}

std::vector<Identifier> FindCreditCodes(const Characters& text, Checking checking) {
  const bool lenient = checking == Checking::kLenient;
  std::vector<Identifier> found;
  for (size_t begin = 0; begin < text.size(); ++begin) {
    const char32_t before = text[begin - 1];
    const bool unglued = lenient && text[begin] == '9' && IsLetter(before);
    if (!IsAlphanumeric(text[begin]) || (IsAlphanumeric(before) && !unglued)) continue;
    if (!lenient && before == '-' && IsAlphanumeric(text[begin - 2])) continue;
    std::string value;
    Identifier best;
    size_t best_end = 0;
    for (size_t at = begin; IsAlphanumeric(text[at]) && value.size() < 20;) {
      value += Upper(text[at++]);
      const bool glued = lenient && value.size() == 18 && IsLetter(text[at]);
      if (IsAlphanumeric(text[at]) && !glued) continue;
      const bool goes_on = Among(text[at], U" -") && IsAlphanumeric(text[at + 1]);
      // One number in eleven passes for an old tax number, so that must stand by itself.
      const bool cut = goes_on && (text[at] == '-' || (value.size() == 15 && at - begin > 15));
      const bool valid = !cut && IsCreditCode(value) && (lenient || !IsCalledSerial(text, begin)) &&
                         (value.size() == 18 || std::ranges::any_of(value, IsLetter) ||
                          text.Follows(begin, {U"税", U"稅", U"代码", U"代碼", U"tax"}));
      if (valid || (lenient && ResemblesCreditCode(text, begin, value))) {
        best = {text.Bytes(begin, at), value};
        best_end = at;
        if (value.size() >= 18 || (valid && at - begin == 15)) break;
      }
      if (goes_on) ++at;
    }
    if (best_end == 0) continue;
    found.push_back(std::move(best));
    begin = best_end - 1;
  }
  return found;
}

std::vector<Identifier> FindCodes(const Characters& text) {
  constexpr size_t kLeastSpoken = 4;
  std::vector<Identifier> found;
  for (size_t begin = 0; begin < text.size(); ++begin) {
    if (!IsAlphanumeric(text[begin]) && SpokenDigit(text[begin]) == 0) continue;
    size_t end = EndOfFours(text, begin);
    if (end == begin) {
      end = EndOfRun(text, begin);
      while (end > begin && text[end] == '-' && IsAlphanumeric(text[end + 1])) {
        end = EndOfRun(text, end + 1);
      }
      size_t spoken = end;
      while (SpokenDigit(text[spoken]) != 0) ++spoken;
      if (text.StartsWith(spoken - 1, {U"一直", U"一下", U"一共", U"一个"}) > 0) --spoken;
      if (spoken >= end + kLeastSpoken) end = spoken;
    }
    if (end == begin) continue;
    std::string value;
    for (size_t at = begin; at < end; ++at) {
      if (text[at] == ' ') continue;
      value += text[at] < 0x80 ? static_cast<char>(text[at]) : SpokenDigit(text[at]);
    }
    if (std::ranges::any_of(value, IsDigit)) {
      found.push_back({text.Bytes(begin, end), std::move(value)});
    }
    begin = end - 1;
  }
  return found;
}

}  // namespace xiyi::analysis::identifiers
