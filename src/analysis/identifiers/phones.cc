#include "analysis/identifiers/phones.h"

#include <algorithm>

namespace xiyi::analysis::identifiers {
namespace {

struct Country {
  std::string_view code;
  size_t least;  // Digits after the code.
  size_t most;
  std::string_view
      mobile;  // The first digits of its mobiles; empty if they have none of their own.
};

constexpr Country kCountries[] = {
    {"852", 8, 8, "456789"}, {"853", 8, 8, "6"}, {"886", 8, 9, "9"}, {"1", 10, 10, ""},
    {"7", 10, 10, ""},       {"33", 9, 9, ""},   {"44", 9, 10, ""},  {"49", 7, 11, ""},
    {"60", 8, 10, ""},       {"61", 9, 9, ""},   {"65", 8, 8, ""},   {"66", 8, 9, ""},
    {"81", 9, 10, ""},       {"82", 8, 10, ""},  {"84", 9, 10, ""},  {"91", 10, 10, ""}};

bool IsServiceNumber(std::string_view digits) {
  if (digits.size() == 8) return digits.starts_with("1010");
  if (digits.size() != 5) return false;
  constexpr std::string_view kStarts[] = {"95", "96", "123", "100", "1118", "121"};
  return std::ranges::any_of(kStarts, [&](auto start) { return digits.starts_with(start); });
}

// `digits` are an area code without its 0, and a number. `before` digits were written before them.
std::optional<Phone> ReadLandline(std::string_view digits, size_t before) {
  if (digits.size() < 7 || digits[0] == '0') return std::nullopt;
  const size_t area = digits[0] <= '2' ? 2 : 3;
  const std::string_view local = digits.substr(area);
  if ((digits[0] == '1' && digits[1] != '0') || local[0] == '0') return std::nullopt;
  if (local.size() != 8 && (local.size() != 7 || area == 2) && !IsServiceNumber(local)) {
    return std::nullopt;
  }
  return Phone{Phone::Kind::kFixed, std::string("0").append(digits), before + area};
}

bool IsTollFree(std::string_view digits) {
  return digits.size() == 10 && (digits.starts_with("400") || digits.starts_with("800"));
}

std::optional<Phone> ReadInternational(std::string_view digits, size_t before, bool known_only) {
  if (digits.starts_with("86")) {
    const std::string_view rest = digits.substr(2);
    if (IsMainlandMobile(rest)) return Phone{Phone::Kind::kMobile, std::string(rest), before + 2};
    if (IsTollFree(rest)) return Phone{Phone::Kind::kFixed, std::string(rest)};
    const size_t zero = rest.starts_with('0') ? 1 : 0;
    return ReadLandline(rest.substr(zero), before + 2 + zero);
  }
  for (const Country& country : kCountries) {
    if (!digits.starts_with(country.code)) continue;
    std::string_view rest = digits.substr(country.code.size());
    if (rest.starts_with('0')) rest.remove_prefix(1);
    if (rest.size() < country.least || rest.size() > country.most) return std::nullopt;
    const bool mobile = country.mobile.empty() || country.mobile.find(rest[0]) != rest.npos;
    return Phone{mobile ? Phone::Kind::kMobile : Phone::Kind::kFixed,
                 std::string("+").append(country.code).append(rest), before + country.code.size()};
  }
  if (known_only || digits.size() < 9 || digits.size() > 15 || digits[0] == '0') {
    return std::nullopt;
  }
  return Phone{Phone::Kind::kMobile, std::string("+").append(digits)};
}

}  // namespace

bool IsMainlandMobile(std::string_view digits) {
  return digits.size() == 11 && digits[0] == '1' && digits[1] >= '3';
}

std::optional<Phone> ReadPhone(std::string_view digits, bool plus) {
  if (plus) return ReadInternational(digits, 0, false);
  if (digits.starts_with("00")) return ReadInternational(digits.substr(2), 2, true);
  if (IsMainlandMobile(digits)) return Phone{Phone::Kind::kMobile, std::string(digits)};
  if (digits.size() == 13 && digits.starts_with("861")) return ReadInternational(digits, 0, true);
  // Taiwan's mobiles are a digit shorter than the mainland's landlines in 09.
  if (digits.size() == 10 && digits.starts_with("09")) {
    return Phone{Phone::Kind::kMobile, std::string(digits)};
  }
  if (digits.starts_with('0')) return ReadLandline(digits.substr(1), 1);
  if (IsTollFree(digits)) return Phone{Phone::Kind::kFixed, std::string(digits)};
  if (IsServiceNumber(digits)) return Phone{Phone::Kind::kService, std::string(digits)};
  if ((digits.size() == 7 || digits.size() == 8) && digits[0] >= '2') {
    return Phone{Phone::Kind::kLocal, std::string(digits)};
  }
  return std::nullopt;
}

}  // namespace xiyi::analysis::identifiers
