#include <random>

#include "analysis/quantities/lunar.h"
#include "base/format.h"
#include "quantities/found.h"
#include "support/shared_data.h"

namespace xiyi::analysis::quantities {
namespace {

std::string InChinese(int64_t number) {
  static constexpr const char* kDigits[] = {"零", "壹", "贰", "叁", "肆",
                                            "伍", "陆", "柒", "捌", "玖"};
  static constexpr std::pair<int64_t, const char*> kPlaces[] = {
      {100'000'000, "亿"}, {10'000, "万"}, {1000, "仟"}, {100, "佰"}, {10, "拾"}};
  for (const auto& [place, name] : kPlaces) {
    if (number < place) continue;
    const int64_t rest = number % place;
    std::string text = InChinese(number / place).append(name);
    if (rest > 0) text.append(rest < place / 10 ? "零" : "").append(InChinese(rest));
    return text;
  }
  return kDigits[number];
}

TEST(Quantities, FinancialNumeralsRoundTrip) {
  std::mt19937 random(1);
  for (int i = 0; i < 2000; ++i) {
    auto number = static_cast<int64_t>(1 + random() % 9);
    for (size_t digits = random() % 12; digits > 0; --digits)
      number = 10 * number + static_cast<int64_t>(random() % 2 == 0 ? 0 : random() % 10);
    const std::string text = InChinese(number).append("元整");
    ASSERT_EQ(Found(ValueType::kAmount, text), Formatted("*={} CNY", number)) << text;
  }
}

TEST(Quantities, LunarMonthsFollowOneAnother) {
  Day next = LunarMonth(1929, 1)->first;
  for (int year = 1929; year <= 2099; ++year) {
    for (int half = 2; half < 26; ++half) {
      const Days month = LunarMonth(year, half / 2, half % 2 == 1);
      if (!month) continue;
      ASSERT_EQ(month->first, next) << year;
      next = month->last + 1;
      ASSERT_TRUE(next - month->first == 29 || next - month->first == 30) << year;
    }
  }
}

TEST(Quantities, AnyTextGivesOrderedSpansAndWellFormedValues) {
  static constexpr const char* kPieces[] = {
      "0",  "1",  "9",  "12",   "2024",  "99999999", "一",   "两", "三",   "十", "廿", "零",
      "百", "万", "亿", "点",   "半",    "分",       "之",   "多", "块",   "毛", "年", "月",
      "号", "天", "周", "个",   "下",    "第",       "前",   "后", "到",   "初", "底", "闰",
      "的", "今", "晚", "差",   "春节",  "-",        ".",    "/",  ":",    ",",  "%",  "$",
      " ",  "k",  "pm", " of ", "next ", "may ",     "ten ", "《", "\xff", "😀"};
  std::mt19937 random(2);
  for (int i = 0; i < 1500; ++i) {
    std::string text;
    for (size_t n = random() % 12; n > 0; --n) text += kPieces[random() % std::size(kPieces)];
    for (const ValueType type :
         {ValueType::kAmount, ValueType::kNumber, ValueType::kDate, ValueType::kTime}) {
      size_t end = 0;
      for (const auto& [span, value, evident] : Find(type, text, i % 4 == 0 ? Today() : kTestDay)) {
        ASSERT_TRUE(end <= span.begin && span.begin < span.end && span.end <= text.size()) << text;
        ASSERT_EQ(text::Trim(text, span), span) << text;
        end = span.end;
        if (value.numeric) {
          ASSERT_TRUE(OrderedJson::accept(value.text)) << text;
        } else if (type == ValueType::kDate && !value.text.empty()) {
          ASSERT_TRUE(value.text.size() == 10 && (value.end.empty() || value.text < value.end))
              << text;
        }
      }
    }
  }
}

// Work that grew with the square of these would take minutes.
TEST(Quantities, LongRunsAreReadOnce) {
  for (const char* piece :
       {"1", "一", "零", "1-", ",111", "1k", "十", "a", "《", "eod ", "a*", "几", "1 "}) {
    std::string text;
    for (int i = 0; i < 10'000; ++i) text += piece;
    EXPECT_LE(Find(ValueType::kAmount, text, kTestDay).size(), text.size()) << piece;
  }
}

}  // namespace
}  // namespace xiyi::analysis::quantities
