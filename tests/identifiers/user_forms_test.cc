#include <gtest/gtest.h>

#include <thread>

#include "identifiers/found.h"
#include "support/errors.h"

namespace xiyi::analysis::identifiers {
namespace {

using testing::FailsWith;

std::string Matches(const std::string& pattern, std::string_view text) {
  return Shown(Find(Label{.name = "a", .pattern = pattern}, text), text);
}

TEST(UserPattern, GivesItsFirstGroupOrItsMatch) {
  EXPECT_EQ(Matches(R"(\bSO\d{3}\b)", "单SO123和\xFFＳＯ４５６，SO7890"), "SO123|ＳＯ４５６=SO456");
  EXPECT_EQ(Matches(R"(工号：(\d+)(号)|无)", "工号：12号，无"), "工号：12号=12|无");
  EXPECT_EQ(Matches(R"([\u4e00-\u9fa5]*)", "ab中文c"), "中文");
  EXPECT_EQ(Matches(R"((?<=号)(?i)[a-z]\x{4e00})", "号B一"), "B一");
}

TEST(UserPattern, RefusesWhatCannotBeBounded) {
  for (const char* pattern : {"(", R"((a)\1)", R"(\X{2})", R"(a\Kb)", "(*sr:a+)", "a(?R)?",
                              "(a(?1)?)", "(?<=a{300})b", "((a{9}b){99}){99}"}) {
    EXPECT_THAT([&] { Matches(pattern, ""); }, FailsWith(ErrorCode::kInvalidArgument, "pattern"))
        << pattern;
  }
}

TEST(UserPattern, StopsAtItsBudget) {
  const std::string text = std::string(20'000, 'a') + "!";
  for (const char* pattern : {"(a+)+$", "a*b", "a*b|a", "(?=a*!)a", "a{30000}"}) {
    EXPECT_THAT([&] { Matches(pattern, text); }, FailsWith(ErrorCode::kLimitExceeded, "too much"))
        << pattern;
  }
  EXPECT_EQ(Find(Label{.name = "a", .pattern = "a{1,4}"}, text).size(), 5'000);
}

TEST(WordList, TakesTheLongestWholeWord) {
  const Label label{.name = "a", .words = {"iPhone", "iPhone 15", "苹果", "苹果汁", "Café", "C++"}};
  constexpr std::string_view kText = "ＩＰＨＯＮＥ 15苹果汁 iphone 150 iPhones CAFÉ苹果c++";
  EXPECT_EQ(Shown(Find(label, kText), kText),
            "ＩＰＨＯＮＥ 15=iPhone 15|苹果汁|iphone=iPhone|CAFÉ=Café|苹果|c++=C++");
}

TEST(WordList, IsCompiledOnceForAllThreads) {
  Label label{"a"};
  label.words.reserve(30'000);
  for (int index = 0; index < 30'000; ++index) label.words.push_back("型" + std::to_string(index));
  const CompiledLabel compiled(label);
  const auto work = [&] {
    for (int index = 0; index < 30'000; index += 7) {
      ASSERT_EQ(Shown(Find(label, label.words[index]), label.words[index]), label.words[index]);
    }
  };
  const std::jthread other(work);
  work();
}

}  // namespace
}  // namespace xiyi::analysis::identifiers
