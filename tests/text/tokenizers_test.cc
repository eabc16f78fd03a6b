#include "models/tokenizers/unigram.h"
#include "models/tokenizers/word_piece.h"
#include "support/errors.h"
#include "support/random.h"
#include "text/character_table.h"

namespace xiyi::text {
namespace {

using ::testing::ElementsAre;
using namespace std::string_view_literals;

// Each token as "piece=source".
std::vector<std::string> Show(const std::vector<std::string>& pieces, std::string_view text,
                              const std::vector<Token>& tokens) {
  std::vector<std::string> shown;
  shown.reserve(tokens.size());
  for (const Token& token : tokens)
    shown.push_back(pieces.at(token.id) + "=" + std::string(token.span.In(text)));
  return shown;
}

void ExpectOrderedWithin(std::string_view text, const std::vector<Token>& tokens) {
  Span previous;
  for (const Token& token : tokens) {
    ASSERT_FALSE(token.span.empty());
    ASSERT_LE(token.span.end, text.size());
    ASSERT_GE(token.span.begin, previous.begin);
    ASSERT_GE(token.span.end, previous.end);
    ASSERT_EQ(CountCodePoints(text.substr(0, token.span.begin)) +
                  CountCodePoints(token.span.In(text)) +
                  CountCodePoints(text.substr(token.span.end)),
              CountCodePoints(text))
        << "a token cuts a character";
    previous = token.span;
  }
}

class UnigramTest : public ::testing::Test {
 protected:
  auto Tokens(std::string_view text) { return Show(pieces, text, tokenizer.Encode(text)); }

  std::vector<std::string> pieces = {"",  "▁", "▁a", "a",  "b",    "ab",  "m",
                                     "2", "é", "商", "品", "商品", "品质"};
  std::vector<double> scores = {0, -2, -3, -3, -3, -5, -3, -3, -3, -4, -4, -7, -1};
  std::vector<Vocabulary::Node> nodes = Vocabulary::Build(pieces);
  std::string table = CharacterTable(
      {{"㎡", "m2"}, {"ａ", "a"}, {"\n", " "}, {"\x7F", ""}, {"e\u0301", "é"}, {"\uFFFD", " "}});
  Unigram tokenizer{CharacterMap(table), Vocabulary(nodes), scores, {0, -20}};
};

TEST_F(UnigramTest, TakesTheLikeliestSplitNotTheLongestPiece) {
  EXPECT_THAT(Tokens("商品"), ElementsAre("▁=商", "商品=商品"));
  EXPECT_THAT(Tokens("商品质"), ElementsAre("▁=商", "商=商", "品质=品质"));
  EXPECT_THAT(Tokens("ab"), ElementsAre("▁a=a", "b=b"));
}

TEST_F(UnigramTest, OffsetsPointIntoTheOriginal) {
  EXPECT_THAT(Tokens("  ａ\n  a㎡ "), ElementsAre("▁a=ａ", "▁a= a", "m=㎡", "2=㎡"));
  EXPECT_THAT(Tokens("a\x7F"
                     "be\u0301"),
              ElementsAre("▁a=a", "b=b", "é=e\u0301"));
  EXPECT_THAT(Tokens("a\xE4\xB8"
                     "a"),
              ElementsAre("▁a=a",
                          "▁a=\xE4\xB8"
                          "a"));
}

TEST_F(UnigramTest, FusesUnknownsWithinAWord) {
  EXPECT_THAT(Tokens("a😡\0😡 😡"sv), ElementsAre("▁a=a", "=😡\0😡"sv, "▁= ", "=😡"));
}

TEST_F(UnigramTest, BlankTextHasNoTokens) {
  for (const char* blank : {"", " \u3000\r\n", "\x7F"}) EXPECT_THAT(Tokens(blank), ElementsAre());
}

TEST_F(UnigramTest, AnyTextAndAnyTableGiveOrderedTokens) {
  testing::Random random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::string text = random.Text(20);
    ExpectOrderedWithin(text, tokenizer.Encode(text));
    const std::string damaged = random.Damage(table, table.size());
    try {
      ExpectOrderedWithin(
          text, Unigram(CharacterMap(damaged), Vocabulary(nodes), scores, {0, -20}).Encode(text));
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kModel);
    }
  }
}

class WordPieceTest : public ::testing::Test {
 protected:
  auto Tokens(std::string_view text, WordPiece::Settings settings = {}) {
    return Show(pieces, text, WordPiece(Vocabulary(nodes), settings).Encode(text));
  }

  std::vector<std::string> pieces = {"?",  "un", "u", "##n", "##do", "##e",
                                     "do", "中", "[", "]",   "Do"};
  std::vector<Vocabulary::Node> nodes = Vocabulary::Build(pieces);
};

TEST_F(WordPieceTest, MatchesGreedilyOrNotAtAll) {
  EXPECT_THAT(Tokens("undo undox中do"),
              ElementsAre("un=un", "##do=do", "?=undox", "中=中", "do=do"));
  EXPECT_EQ(Tokens("u" + std::string(99, 'n')).size(), 99);
  EXPECT_EQ(Tokens("u" + std::string(100, 'n')).size(), 1);
}

TEST_F(WordPieceTest, FoldsCaseAndAccentsUnlessToldNotTo) {
  EXPECT_THAT(Tokens("D\u200BÓé"), ElementsAre("do=D\u200BÓ", "##e=é"));
  EXPECT_THAT(Tokens("Do dó", {.lower_case = false, .strip_accents = false}),
              ElementsAre("Do=Do", "?=dó"));
}

TEST_F(WordPieceTest, LiteralsAreSpecialOnlyWhenAskedFor) {
  EXPECT_THAT(Tokens("[do]"), ElementsAre("[=[", "do=do", "]=]"));
  const WordPiece::Literal literal{"[do]", 7};
  EXPECT_THAT(
      Show(pieces, "u[do]u", WordPiece(Vocabulary(nodes), {}).Encode("u[do]u", {&literal, 1})),
      ElementsAre("u=u", "中=[do]", "u=u"));
}

TEST_F(WordPieceTest, AnyTextGivesOrderedTokens) {
  testing::Random random(2);
  for (int round = 0; round < 2000; ++round) {
    const std::string text = random.Text(20);
    ExpectOrderedWithin(text, WordPiece(Vocabulary(nodes), {}).Encode(text));
  }
}

TEST(Unicode, CountsEachIllFormedSequenceAsPythonDoes) {
  EXPECT_EQ(ToValidUtf8("a\xE4\xB8"
                        "b\xFF\xFF\xED\xA0\x80"),
            "a\uFFFDb\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD");
  EXPECT_EQ(CountCodePoints("中\0😡\xF0\x9F"sv), 4);
}

}  // namespace
}  // namespace xiyi::text
