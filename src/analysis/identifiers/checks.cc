#include "analysis/identifiers/checks.h"

#include <chrono>

#include "analysis/identifiers/characters.h"

namespace xiyi::analysis::identifiers {
namespace {

bool AllDigits(std::string_view value) { return std::ranges::all_of(value, IsDigit); }

int ToNumber(std::string_view digits) {
  int number = 0;
  for (const char digit : digits) number = number * 10 + (digit - '0');
  return number;
}

bool IsBirthDate(int year, std::string_view month_and_day) {
  const std::chrono::year_month_day date{std::chrono::year(year),
                                         std::chrono::month(ToNumber(month_and_day.substr(0, 2))),
                                         std::chrono::day(ToNumber(month_and_day.substr(2, 2)))};
  return year >= 1900 && year < 2100 && date.ok();
}

bool PassesLuhn(std::string_view digits) {
  int sum = 0;
  for (size_t at = 0; at < digits.size(); ++at) {
    const int term = (digits[at] - '0') * ((digits.size() - at) % 2 == 0 ? 2 : 1);
    sum += term / 10 + term % 10;
  }
  return sum % 10 == 0;
}

bool HasIssuer(std::string_view digits) {
  const size_t size = digits.size();
  const int two = ToNumber(digits.substr(0, 2));
  if (two == 34 || two == 37) return size == 15;
  if (two == 35 || (two >= 22 && two <= 27)) return size == 16;
  if (two >= 40 && two <= 59) return size == 16 || size == 19;
  // Chinese banks' older cards start with 9, but 91 to 93 start credit codes.
  return size >= 16 && (digits[0] == '6' || two == 90 || two >= 94);
}

bool IsOrganisationCode(std::string_view code) {
  constexpr int kWeights[] = {3, 7, 9, 10, 5, 8, 4, 2};
  int sum = 0;
  for (size_t at = 0; at < 8; ++at) {
    sum += kWeights[at] * (IsDigit(code[at]) ? code[at] - '0' : code[at] - 'A' + 10);
  }
  return code[8] == "0X987654321"[sum % 11];
}

}  // namespace

bool StartsWithProvince(std::string_view digits) {
  if (digits.size() < 6 || !AllDigits(digits.substr(0, 6))) return false;
  constexpr std::string_view kLastOfArea = "0537645130";
  return digits[1] <= kLastOfArea[digits[0] - '0'] && (digits[1] != '0' || digits[0] == '5');
}

bool IsIdNumber(std::string_view value) {
  if (!StartsWithProvince(value) || !AllDigits(value.substr(0, 17))) return false;
  if (value.size() == 15) return IsBirthDate(1900 + ToNumber(value.substr(6, 2)), value.substr(8));
  if (value.size() != 18 || !IsBirthDate(ToNumber(value.substr(6, 4)), value.substr(10))) {
    return false;
  }
  int sum = 0;
  for (const char digit : value.substr(0, 17)) sum = (sum + digit - '0') * 2 % 11;
  return value[17] == "10X98765432"[sum];
}

bool IsBankCard(std::string_view digits) {
  return digits.size() >= 15 && digits.size() <= 19 && AllDigits(digits) && HasIssuer(digits) &&
         PassesLuhn(digits) && (digits.size() != 18 || !IsIdNumber(digits));
}

bool IsCreditCode(std::string_view value) {
  if (value.size() == 15) return StartsWithProvince(value) && IsOrganisationCode(value.substr(6));
  if (value.size() != 18 || value[0] == '0' || IsIdNumber(value)) return false;
  // 100000 is for bodies registered with the state, and not in a province.
  if (!StartsWithProvince(value.substr(2)) && value.substr(2, 6) != "100000") return false;
  constexpr std::string_view kAlphabet = "0123456789ABCDEFGHJKLMNPQRTUWXY";
  size_t sum = 0;
  size_t weight = 1;
  for (size_t at = 0; at < 18; ++at, weight = weight * 3 % 31) {
    const size_t worth = kAlphabet.find(value[at]);
    if (worth == kAlphabet.npos) return false;
    sum += worth * (at == 17 ? 1 : weight);
  }
  return sum % 31 == 0;
}

}  // namespace xiyi::analysis::identifiers
