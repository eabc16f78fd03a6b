// The memory that a parse takes, and its cancellation.
#include <gmock/gmock.h>
#include <malloc.h>

#include <fstream>
#include <thread>

#include "support/errors.h"
#include "translation/markup/document.h"

namespace xiyi::markup {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kSanitized = true;
#else
constexpr bool kSanitized = false;
#endif

struct Stopped {};

bool AnyLength(std::string_view /*text*/) { return true; }

std::string Filled(std::string_view item, size_t bytes) {
  std::string text;
  while (text.size() < bytes) text += item;
  return text;
}

size_t StatusBytes(std::string_view key) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != key) continue;
  size_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes << 10;
}

constexpr std::array<std::pair<Markup, std::string_view>, 4> kLists = {{
    {Markup::kText, "A short item\n"},
    {Markup::kMarkdown, "- A short item\n"},
    {Markup::kHtml, "<p>A short item</p>\n"},
    {Markup::kXml, "<p>A short item</p>\n"},
}};

TEST(ParseBudget, StopsAtAnyCheckAndLeaksNothing) {
  for (const auto& [markup, item] : kLists) {
    const std::string source = Filled(item, 100'000);
    size_t checks = 0;
    const Document whole(source, markup, AnyLength, [&] { ++checks; });
    ASSERT_GT(checks, 100);
    const size_t before = mallinfo2().uordblks;
    for (size_t stop = 0; stop < checks; stop += checks / 10) {
      size_t left = stop;
      const auto check = [&] {
        if (left-- == 0) throw Stopped();
      };
      EXPECT_THROW(Document(source, markup, AnyLength, check), Stopped);
    }
    EXPECT_LT(mallinfo2().uordblks, before + source.size()) << item;
  }
}

TEST(ParseBudget, KeepsThePeakLowAndGivesMemoryBack) {
  if (kSanitized) GTEST_SKIP() << "sanitizers have their own allocator";
  for (const auto& [markup, item] : kLists) {
    const std::string source = Filled(item, 2 * kMebibyte);
    malloc_trim(0);
    const bool peak_reset = (std::ofstream("/proc/self/clear_refs") << "5" << std::flush).good();
    const size_t before = StatusBytes("VmRSS:");
    {
      const Document document(source, markup, AnyLength);
      EXPECT_EQ(document.passages().size(), source.size() / item.size());
      EXPECT_LT(StatusBytes("VmRSS:"), before + 12 * source.size()) << item;
    }
    EXPECT_LT(StatusBytes("VmRSS:"), before + source.size()) << item;
    if (!peak_reset) continue;
    const size_t times = markup == Markup::kHtml ? 70 : markup == Markup::kXml ? 40 : 30;
    EXPECT_LT(StatusBytes("VmHWM:"), before + times * source.size()) << item;
  }
}

TEST(ParseBudget, RefusesMillionsOfTags) {
  if (kSanitized) GTEST_SKIP() << "sanitizers have their own allocator";
  const std::string source = Filled("<a/>", 12 * kMebibyte);
  const size_t before = StatusBytes("VmRSS:");
  EXPECT_THAT([&] { Document(source, Markup::kXml, AnyLength); },
              testing::FailsWith(ErrorCode::kLimitExceeded, "512 MiB"));
  EXPECT_LT(StatusBytes("VmRSS:"), before + source.size());
}

TEST(ParseBudget, LongMarkdownParsesDoNotDisturbEachOther) {
  std::vector<std::jthread> threads(3);
  for (size_t bytes = 0; std::jthread& thread : threads) {
    thread = std::jthread([source = Filled("a ~~b~~ c\n\n", bytes += 30'000)] {
      const Document document(source, Markup::kMarkdown, AnyLength);
      for (const Passage& passage : document.passages()) ASSERT_EQ(passage.text, "a <s1>b</s1> c");
    });
  }
}

TEST(ParseBudget, MarkdownInChunksHasThePassagesOfTheWhole) {
  const std::string blocks = Filled(
      "Title\n===\n\n- One\nlazy\n\n  more\n  - Two\n2. Three\n\n```\n- code\n\ncode\n```\n"
      "Lead\n| A | B |\n|---|---|\n| c | d |\n\n> Quote *and*\nmore\n\n    code\n\n",
      kMebibyte);
  const std::string source = blocks + "<div translate=no>\n\nKept\n\n</div>\n\nLast\n";
  // A definition makes the reader parse all at once.
  const std::string defined = source + "\n[unused]: target\n";
  const Document chunked(source, Markup::kMarkdown, AnyLength);
  const Document whole(defined, Markup::kMarkdown, AnyLength);
  EXPECT_TRUE(std::ranges::equal(chunked.passages(), whole.passages(),
                                 [](const Passage& left, const Passage& right) {
                                   return left.text == right.text && left.source == right.source;
                                 }));
}

}  // namespace
}  // namespace xiyi::markup
