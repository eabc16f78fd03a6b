// Whole documents through test models, judged by parsing what comes out.
#include <gtest/gtest.h>

#include <algorithm>

#include "markup/cases.h"
#include "markup/judge.h"
#include "markup/models.h"
#include "support/shared_data.h"
#include "xiyi/error.h"

namespace xiyi::markup {
namespace {

using testing::Random;

constexpr Markup kMarkups[] = {Markup::kText, Markup::kHtml, Markup::kXml, Markup::kMarkdown};
constexpr size_t kRoomy = 100'000;

std::string LineEnds(std::string text) {
  std::erase_if(text, [](char byte) { return byte != '\n' && byte != '\r'; });
  return text;
}

std::string Sorted(std::string text) {
  std::ranges::sort(text);
  return text;
}

// Returns the letters that are neither the model's nor listed as kept.
std::string ExpectSurvival(const Case& document, const Outcome& outcome) {
  SCOPED_TRACE(std::string(document.source) + "\nwas answered with\n" + outcome.answers +
               "and became\n" + outcome.text);
  Parsed after = Judge(outcome.text, document.markup);
  EXPECT_EQ(after.structure, Judge(document.source, document.markup).structure);
  EXPECT_EQ(Sorted(LineEnds(outcome.text)), Sorted(LineEnds(std::string(document.source))));
  // A parser may move text, as it does with a footnote's.
  EXPECT_EQ(Sorted(ModelLetters(after.text)), Sorted(ModelLetters(outcome.answers)));
  for (const std::string_view kept : document.kept) {
    const size_t at = after.text.find(kept);
    EXPECT_NE(at, std::string::npos) << kept;
    if (at != std::string::npos) after.text.erase(at, kept.size());
  }
  return OtherLetters(after.text);
}

void ExpectAllModelsPass(const Case& document, Random& random) {
  for (const size_t most_bytes : {kRoomy, 24 + random.Below(60)}) {
    EXPECT_EQ(Translated(document.source, document.markup, Echo, most_bytes).text, document.source);
    const Outcome careful =
        Translated(document.source, document.markup, Careful(random), most_bytes);
    EXPECT_EQ(ExpectSurvival(document, careful), "") << careful.text;
    // A pair that spans two passages cannot change places, nor can the tags inside CDATA.
    const auto has = [&](const char* part) {
      return document.source.find(part) != std::string::npos;
    };
    const bool hard_break = document.markup == Markup::kMarkdown && (has("  \n") || has("  \r"));
    if (most_bytes == kRoomy && !hard_break && !has("<br>") && !has("CDATA[Raw <b>")) {
      EXPECT_EQ(careful.mended, 0) << document.source << '\n' << careful.answers;
    }
    const Outcome careless =
        Translated(document.source, document.markup, Careless(random), most_bytes);
    EXPECT_EQ(ExpectSurvival(document, careless), "") << careless.text;
  }
}

TEST(Survival, OfWrittenCases) {
  Random random(1);
  for (const Case& document : Cases()) {
    for (int round = 0; round < 40 && !HasFailure(); ++round) ExpectAllModelsPass(document, random);
  }
}

TEST(Survival, OfRandomDocuments) {
  Random random(2);
  for (const Markup markup : {Markup::kHtml, Markup::kXml, Markup::kMarkdown}) {
    for (int round = 0; round < (markup == Markup::kMarkdown ? 1500 : 300); ++round) {
      ExpectAllModelsPass({markup, RandomDocument(markup, random)}, random);
      if (HasFailure()) return;
    }
  }
}

TEST(Survival, OfSalesforceRows) {
  SKIP_WITHOUT_SHARED("eval/salesforce_xml.jsonl");
  Random random(3);
  size_t count = 0;
  size_t mended = 0;
  for (const auto& row : testing::ReadJsonLines(testing::SharedPath("eval/salesforce_xml.jsonl"))) {
    for (const char* language : {"zh", "en"}) {
      const std::string source = row.at(language);
      const Case document{Markup::kXml, source};
      EXPECT_EQ(Translated(source, Markup::kXml, Echo, 60).text, source);
      const Outcome careful = Translated(source, Markup::kXml, Careful(random), kRoomy);
      EXPECT_EQ(careful.mended, 0) << source << '\n' << careful.answers;
      const std::string left = ExpectSurvival(document, careful);
      // Only an address or a placeholder may leave any of the source's letters.
      if (source.find_first_of("{%@") == source.npos && source.find("://") == source.npos &&
          source.find("www.") == source.npos) {
        EXPECT_EQ(left, "") << source;
      }
      for (const size_t most_bytes : {kRoomy, kRoomy, size_t{80}}) {
        const Outcome careless = Translated(source, Markup::kXml, Careless(random), most_bytes);
        EXPECT_EQ(Sorted(ExpectSurvival(document, careless)), Sorted(left)) << source;
        mended += careless.mended > 0;
      }
      ++count;
    }
  }
  EXPECT_GT(count, 500);
  EXPECT_GT(mended, 2 * count);
}

TEST(Survival, OfDamagedDocuments) {
  Random random(4);
  size_t passed = 0;
  for (int round = 0; round < 3000 && !HasFailure(); ++round) {
    const std::string whole(Cases()[random.Below(Cases().size())].source);
    const std::string source =
        round % 4 == 0 ? random.Damage(whole, whole.size()) : RandomScraps(random);
    for (const Markup markup : kMarkups) {
      SCOPED_TRACE(::testing::PrintToString(source));
      const size_t most_bytes = 1 + random.Below(100);
      try {
        EXPECT_EQ(Translated(source, markup, Echo, most_bytes).text, source);
        const Outcome outcome = Translated(source, markup, Careless(random), most_bytes);
        EXPECT_EQ(Sorted(LineEnds(outcome.text)), Sorted(LineEnds(source)));
        if (markup == Markup::kText) ExpectSurvival({markup, source}, outcome);
        ++passed;
      } catch (const Error& error) {
        EXPECT_EQ(markup, Markup::kXml) << error.what();
        EXPECT_EQ(error.code(), ErrorCode::kInvalidArgument);
      }
    }
  }
  EXPECT_GT(passed, 9000);
}

}  // namespace
}  // namespace xiyi::markup
