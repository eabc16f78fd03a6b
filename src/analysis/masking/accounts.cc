#include "analysis/masking/accounts.h"

#include <algorithm>

namespace xiyi::masking {
namespace {

constexpr std::u32string_view kAccountCues[] = {
    U"微信", U"微信号", U"wechat", U"vx",   U"wx",   U"v信",    U"qq",     U"qq号", U"支付宝",
    U"账号", U"帐号",   U"账户",   U"卡号", U"护照", U"护照号", U"证件号", U"密码", U"验证码"};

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

void AddLongNumbers(const Characters& text, std::vector<Place>& places) {
  constexpr size_t kShortestGroup = 3;
  // Two years with a hyphen between them have eight digits.
  constexpr size_t kFewestInGroups = 9;
  constexpr size_t kFewestInOne = 7;
  constexpr size_t kLongestQuantity = 10;
  for (size_t at = 0; at < text.size(); ++at) {
    Place run{at, EndOfDigits(text, at)};
    if (run.empty()) continue;
    const size_t first = run.size();
    size_t digits = first;
    while (digits >= kShortestGroup && IsAmong(text[run.end], U" -")) {
      const Place group{run.end + 1, EndOfDigits(text, run.end + 1)};
      // So long a group is a number by itself.
      const bool apart = text[run.end] == ' ' && std::max(first, group.size()) >= kFewestInGroups;
      if (group.size() < kShortestGroup || apart) break;
      digits += group.size();
      run.end = group.end;
    }
    at = run.end;
    if (digits < (digits == first ? kFewestInOne : kFewestInGroups)) continue;
    const bool fraction = text[run.begin - 1] == '.' && IsDigit(text[run.begin - 2]);
    const bool quantity =
        fraction || IsAmong(text[run.begin - 1], U"¥￥$") || EndsAQuantity(text, run.end);
    if ((quantity && digits <= kLongestQuantity) || IsCompactDate(text.In(run))) continue;
    while (IsAlphanumeric(text[run.begin - 1])) --run.begin;
    while (IsAlphanumeric(text[run.end])) ++run.end;
    places.push_back(run);
    at = run.end;
  }
}

void AddCuedAccounts(const Characters& text, std::vector<Place>& places) {
  constexpr size_t kLongestLink = 4;
  constexpr size_t kShortest = 5;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t cue = text.Starting(at, kAccountCues);
    if (cue == 0 || text.SplitsAWord(at) || text.SplitsAWord(at + cue)) continue;
    size_t begin = at + cue;
    while (begin < at + cue + kLongestLink && IsAmong(text[begin], U" :是为码")) ++begin;
    if (!IsAlphanumeric(text[begin])) continue;
    size_t end = begin;
    while (IsAlphanumeric(text[end]) || IsAmong(text[end], U"_-")) ++end;
    const bool amount =
        std::ranges::all_of(text.In({begin, end}), IsDigit) && EndsAQuantity(text, end);
    if (end - begin >= kShortest && !amount) places.push_back({begin, end});
    at = end - 1;
  }
}

}  // namespace

bool EndsAQuantity(const Characters& text, size_t at) {
  return IsAmong(text[at], U"元块万亿股吨人个件次米年月日点天%") ||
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
