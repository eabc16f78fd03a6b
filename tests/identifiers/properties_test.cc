#include <gtest/gtest.h>

#include <algorithm>

#include "identifiers/found.h"
#include "support/random.h"

namespace xiyi::analysis::identifiers {
namespace {

using testing::Random;
using enum ValueType;

constexpr ValueType kBuiltIn[] = {kMobile, kPhone, kIdNumber,   kBankCard, kEmail,
                                  kUrl,    kPlate, kCreditCode, kCode};

std::string Digits(Random& random, size_t count) {
  std::string digits;
  while (digits.size() < count) digits += static_cast<char>('0' + random.Below(10));
  return digits;
}

struct Made {
  ValueType type;
  std::string value;
  std::vector<size_t> breaks;
};

Made Make(Random& random) {
  const size_t choice = random.Below(3);
  if (choice == 0) return {kMobile, "13" + Digits(random, 9), {3, 7}};
  int sum = 0;
  if (choice == 1) {
    constexpr int kWeights[] = {7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2};
    const std::string id = "44030419" + Digits(random, 2) + "071" + Digits(random, 4);
    for (size_t at = 0; at < 17; ++at) sum += (id[at] - '0') * kWeights[at];
    return {kIdNumber, id + "10X98765432" [sum % 11], { 6, 14 }};
  }
  const std::string card = "6222" + Digits(random, random.Below(2) == 0 ? 11 : 14);
  for (size_t back = 0; back < card.size(); ++back) {
    const int digit = card[card.size() - 1 - back] - '0';
    sum += back % 2 == 1 ? digit : "0246813579"[digit] - '0';
  }
  return {kBankCard, card + std::to_string((10 - sum % 10) % 10), {4, 8, 12, 16}};
}

std::string Written(const Made& made, Random& random) {
  const char* separators[] = {"", " ", "-", "\u3000"};
  const char* separator = separators[random.Below(4)];
  const bool wide = random.Below(4) == 0;
  std::string written;
  for (size_t at = 0; at < made.value.size(); ++at) {
    if (std::ranges::count(made.breaks, at) > 0) written += separator;
    text::AppendUtf8(made.value[at] + (wide ? 0xFEE0 : 0), written);
  }
  return written;
}

std::vector<std::string> Values(ValueType type, std::string_view text, Checking checking) {
  const std::vector<Identifier> found = Find(type, text, checking);
  std::vector<std::string> values(found.size());
  std::ranges::transform(found, values.begin(), &Identifier::value);
  return values;
}

TEST(Properties, NumbersSideBySideAreEachOfTheirOwnType) {
  Random random(1);
  for (int round = 0; round < 2000; ++round) {
    const Made made[] = {Make(random), Make(random)};
    std::string text = Written(made[0], random);
    text.append(" ").append(Written(made[1], random));
    for (const ValueType type : {kMobile, kIdNumber, kBankCard}) {
      std::vector<std::string> expected;
      for (const Made& one : made) {
        if (one.type == type) expected.push_back(one.value);
      }
      ASSERT_EQ(Values(type, text, Checking::kStrict), expected) << text;
      ASSERT_EQ(Values(type, text, Checking::kLenient), expected) << text;
    }
  }
}

TEST(Properties, AMistypedNumberIsStillFoundWhole) {
  Random random(2);
  for (int round = 0; round < 3000; ++round) {
    Made made = Make(random);
    const size_t at = 2 + random.Below(made.value.size() - 3);
    const size_t removed = random.Below(2);
    made.value.replace(at, removed, Digits(random, removed == 0 ? 1 : random.Below(2)));
    const std::string text = Written(made, random);
    const auto whole = [&](ValueType type) {
      const std::vector<Identifier> found = Find(type, text, Checking::kLenient);
      return found.size() == 1 && found[0].span.size() == text.size();
    };
    ASSERT_TRUE(whole(kPhone) || whole(kIdNumber) || whole(kBankCard)) << text;
  }
}

TEST(Properties, NoValueIsAPartOfALongerNumber) {
  Random random(3);
  for (int round = 0; round < 1000; ++round) {
    std::string text = Digits(random, 6);
    text.append(Make(random).value.substr(0, 17)).append(Digits(random, 6));
    for (const ValueType type : {kPhone, kIdNumber, kBankCard, kCreditCode}) {
      ASSERT_TRUE(Find(type, text).empty()) << text;
    }
  }
}

TEST(Properties, SpansAreInOrderWhateverTheText) {
  const std::vector<std::string_view> pieces = {"138",
                                                "0013",
                                                "8000",
                                                "010",
                                                "+86",
                                                "(",
                                                ")",
                                                " ",
                                                "-",
                                                ".",
                                                "@",
                                                "a",
                                                "com",
                                                "http://",
                                                "幺三八",
                                                "一",
                                                "京A",
                                                "12345",
                                                "X",
                                                "转",
                                                "电话",
                                                "/",
                                                "91350100M000100Y43",
                                                "#"};
  Random random(4);
  for (int round = 0; round < 3000; ++round) {
    std::string text = random.Text(2);
    for (size_t count = random.Below(14); count > 0; --count) {
      text += pieces[random.Below(pieces.size())];
    }
    for (const ValueType type : kBuiltIn) {
      size_t end = 0;
      for (const Identifier& found : Find(type, text, static_cast<Checking>(round % 2))) {
        ASSERT_TRUE(end <= found.span.begin && found.span.begin < found.span.end) << text;
        end = found.span.end;
        ASSERT_TRUE(end <= text.size() && text::IsValidUtf8(found.span.In(text))) << text;
      }
    }
  }
}

// Quadratic time would take minutes here.
TEST(Properties, LongRepetitionsEnd) {
  for (const std::string_view piece : {"1", "1 ", "a.", "a-", "a@", "一", "-", "a:/"}) {
    std::string text;
    while (text.size() < 40'000) text += piece;
    for (const ValueType type : {kIdNumber, kEmail, kUrl, kPlate, kCreditCode, kCode}) {
      EXPECT_LE(Find(type, text).size(), text.size() / 2);
    }
  }
}

}  // namespace
}  // namespace xiyi::analysis::identifiers
