#include "analysis/masking/accounts.h"

#include <algorithm>
#include <utility>

namespace xiyi::masking {
namespace {

constexpr std::u32string_view kAccountCues[] = {
    U"微信",   U"微信号", U"wechat", U"vx",   U"wx",   U"v信",  U"qq",     U"qq号",
    U"支付宝", U"账号",   U"帐号",   U"账户", U"卡号", U"护照", U"护照号", U"证件号"};
constexpr std::u32string_view kCodeCues[] = {U"验证码", U"校验码", U"动态码", U"取件码"};
constexpr std::u32string_view kPasswordCues[] = {U"密码", U"口令"};
// Their first characters are units too.
constexpr std::u32string_view kNoUnits[] = {U"点击", U"点开", U"点我", U"个人", U"人工", U"人家",
                                            U"次日", U"万一", U"股东", U"天天", U"日常", U"元旦"};

char32_t PlainDigit(char32_t code) {
  constexpr std::u32string_view kSpoken = U"零一二三四五六七八九〇幺";
  const size_t index = kSpoken.find(code);
  return index == std::u32string_view::npos ? code : static_cast<char32_t>('0' + index % 10);
}

size_t EndOfDigits(const Characters& text, size_t at) {
  while (IsDigit(PlainDigit(text[at]))) ++at;
  return at;
}

bool IsCompactDate(std::u32string_view digits) {
  if (digits.size() != 8 || !(digits.starts_with(U"19") || digits.starts_with(U"20"))) return false;
  const std::u32string_view month = digits.substr(4, 2);
  const std::u32string_view day = digits.substr(6);
  return month >= U"01" && month <= U"12" && day >= U"01" && day <= U"31";
}

// As 2024-2025 and 3000-5000 are.
bool IsRangeOfYearsOrHundreds(std::u32string_view run) {
  const size_t mark = run.find_first_of(U" -");
  if (mark == run.npos || mark != run.find_last_of(U" -") || run.size() > 9) return false;
  const std::u32string_view low = run.substr(0, mark);
  const std::u32string_view high = run.substr(mark + 1);
  if (std::pair(low.size(), low) >= std::pair(high.size(), high)) return false;
  const bool years = low.size() == 4 && low >= U"1900" && high < U"2100";
  return years || (low.ends_with(U"00") && high.ends_with(U"00"));
}

// A long number that is not round hardly counts `unlikely` units, so they begin the next word.
bool IsQuantity(const Characters& text, Place digits, std::u32string_view unlikely) {
  return EndsAQuantity(text, digits.end) &&
         (!IsAmong(text[digits.end], unlikely) || text.In(digits).ends_with(U"00"));
}

void AddLongNumbers(const Characters& text, std::vector<Place>& places) {
  constexpr size_t kShortestGroup = 3;
  constexpr size_t kLongestGroup = 8;
  constexpr size_t kFewestDigits = 7;
  constexpr size_t kLongestQuantity = 10;
  for (size_t at = 0; at < text.size(); ++at) {
    Place run{at, EndOfDigits(text, at)};
    if (run.empty()) continue;
    const size_t first = run.size();
    size_t digits = first;
    while (digits >= kShortestGroup && IsAmong(text[run.end], U" -")) {
      const Place group{run.end + 1, EndOfDigits(text, run.end + 1)};
      // So long a group is a number by itself.
      const bool apart = text[run.end] == ' ' && std::max(first, group.size()) > kLongestGroup;
      if (group.size() < kShortestGroup || apart) break;
      digits += group.size();
      run.end = group.end;
    }
    at = run.end;
    if (digits < kFewestDigits || IsRangeOfYearsOrHundreds(text.In(run))) continue;
    const bool fraction = text[run.begin - 1] == '.' && IsDigit(text[run.begin - 2]);
    const bool quantity =
        fraction || IsAmong(text[run.begin - 1], U"¥￥$") || IsQuantity(text, run, U"年月日点天");
    if ((quantity && digits <= kLongestQuantity) || IsCompactDate(text.In(run))) continue;
    while (IsAlphanumeric(text[run.begin - 1])) --run.begin;
    while (IsAlphanumeric(text[run.end])) ++run.end;
    places.push_back(run);
    at = run.end;
  }
}

size_t EndOfAccount(const Characters& text, size_t at) {
  if (!IsAlphanumeric(text[at])) return at;
  while (IsAlphanumeric(text[at]) || IsAmong(text[at], U"_-") ||
         (IsAmong(text[at], U".@") && IsAlphanumeric(text[at + 1]))) {
    ++at;
  }
  return at;
}

// A password may hold any sign of ASCII, but a sentence's punctuation ends it.
size_t EndOfPassword(const Characters& text, size_t begin) {
  size_t end = begin;
  for (; text[end] > ' ' && text[end] <= '~'; ++end) {
    const bool full_width = text.BytesOf({end, end + 1}).size() > 1;
    if (full_width && IsAmong(text[end], U",;:?!()")) break;
  }
  while (end > begin && IsAmong(text[end - 1], U",.;:\"'")) --end;
  return end;
}

void AddCuedAccounts(const Characters& text, std::vector<Place>& places) {
  constexpr size_t kLongestLink = 5;
  constexpr size_t kShortest = 5;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t password = text.Starting(at, kPasswordCues);
    const size_t secret = std::max(password, text.Starting(at, kCodeCues));
    const size_t cue = std::max(secret, text.Starting(at, kAccountCues));
    if (cue == 0 || text.SplitsAWord(at) || text.SplitsAWord(at + cue)) continue;
    size_t begin = at + cue;
    while (begin < at + cue + kLongestLink && IsAmong(text[begin], U" :=是为码改设成\"'“‘「【"))
      ++begin;
    const Place place{begin, password > 0 ? EndOfPassword(text, begin) : EndOfAccount(text, begin)};
    if (place.empty()) continue;
    at = place.end - 1;
    const std::u32string_view value = text.In(place);
    const bool amount =
        secret == 0 && value.find_first_not_of(U"0123456789.") == value.npos &&
        IsQuantity(text, {begin, EndOfDigits(text, begin)}, U"股吨人个件次米年月日点天");
    const bool pin = secret > 0 && value.size() == 4 && std::ranges::any_of(value, IsDigit) &&
                     text[place.end] != U'位';
    if ((value.size() >= kShortest || pin) && !amount && std::ranges::any_of(value, IsAlphanumeric))
      places.push_back(place);
  }
}

}  // namespace

bool EndsAQuantity(const Characters& text, size_t at) {
  return (IsAmong(text[at], U"元块万亿股吨人个件次米年月日点天%") &&
          text.Starting(at, kNoUnits) == 0) ||
         (IsAmong(text[at], U".:") && IsDigit(text[at + 1]));
}

std::u32string WithPlainDigits(std::u32string words) {
  std::ranges::transform(words, words.begin(), PlainDigit);
  return words;
}

std::vector<Place> FindAccounts(const Characters& text) {
  std::vector<Place> places;
  AddLongNumbers(text, places);
  AddCuedAccounts(text, places);
  return places;
}

}  // namespace xiyi::masking
