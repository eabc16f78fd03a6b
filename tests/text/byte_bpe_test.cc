#include "models/tokenizers/byte_bpe.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ctime>
#include <random>

#include "base/format.h"
#include "base/json_string.h"
#include "base/text/unicode.h"
#include "support/errors.h"

namespace xiyi::text {
namespace {

using testing::FailsWith;

constexpr std::string_view kBytes =
    R"({"type":"ByteLevel","add_prefix_space":false,"use_regex":false})";
constexpr std::string_view kGpt2 = R"({"type":"ByteLevel","add_prefix_space":false})";

std::string Split(std::string_view kind, std::string_view pattern,
                  std::string_view behavior = "Isolated", bool invert = false) {
  return Formatted(R"({{"type":"Split","pattern":{{"{}":{}}},"behavior":"{}","invert":{}}})", kind,
                   JsonString(pattern), behavior, invert);
}

std::string Sequence(std::string_view first, std::string_view last = kBytes) {
  return Formatted(R"({{"type":"Sequence","pretokenizers":[{},{}]}})", first, last);
}

std::string DeepSeekSplits() {
  return Sequence(
      Split("Regex", R"(\p{N}{1,3})") + "," + Split("Regex", "[一-龥぀-ゟ゠-ヿ]+") + "," +
      Split("Regex", R"re([!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|)re"
                     R"([^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|)"
                     R"(\s+(?!\S)|\s+)"));
}

// A byte's id is its value.
struct Recipe {
  std::string pre_tokenizer{kGpt2};
  std::string normalizer = "null";
  std::string merges = R"("b c","a b","a bc","a a","aa aa",["Ġ","a"],"1 2")";
  std::string options{};
  int missing_byte = -1;
  std::string more_tokens{};

  std::string Json() const {
    std::string vocabulary =
        R"("bc":256,"ab":257,"abc":258,"aa":259,"aaaa":260,"Ġa":261,"12":262,"cab":263,"<s>":264)" +
        more_tokens;
    for (int byte = 0, hidden = 256; byte < 256; ++byte) {
      const bool visible = (byte > 32 && byte < 127) || (byte > 160 && byte != 173);
      std::string spelling;
      AppendUtf8(visible ? byte : hidden++, spelling);
      if (byte != missing_byte) vocabulary += Formatted(",{}:{}", JsonString(spelling), byte);
    }
    return Formatted(
        R"({{"normalizer":{},"pre_tokenizer":{},"model":{{{}"vocab":{{{}}},"merges":[{}]}},
            "added_tokens":[{{"id":264,"content":"<s>","special":true}},
              {{"id":265,"content":"<t>"}},{{"id":266,"content":"<t>>"}},
              {{"id":268,"content":"[m]","lstrip":true,"rstrip":true,"normalized":false}}]}})",
        normalizer, pre_tokenizer, options, vocabulary, merges);
  }
};

struct Made {
  explicit Made(const Recipe& recipe) : tables(ByteBpe::Compile(recipe.Json(), "t.json")) {}

  std::string Tokens(std::string_view text, std::string_view separator = "|") const {
    std::string joined;
    for (const int32_t id : bpe.Ids(text)) {
      joined.append(joined.empty() ? "" : separator).append(bpe.BytesOf(id));
    }
    return joined;
  }

  std::string tables;
  ByteBpe bpe{tables};
};

TEST(ByteBpeTest, MergesByRankAndThenFromTheLeft) {
  const Made made({});
  EXPECT_EQ(made.Tokens("abc"), "abc");
  EXPECT_EQ(made.Tokens("aaaaaaa"), "aaaa|aa|a");
  EXPECT_EQ(made.Tokens("cab ab a12"), "c|ab| |ab| a|12");
  EXPECT_EQ(made.Tokens(""), "");
  EXPECT_EQ(Made({.options = R"("ignore_merges":true,)"}).Tokens("cab,cabb"), "cab|,|c|ab|b");
}

TEST(ByteBpeTest, FindsAddedTokensButNoSpecialOne) {
  const Made made({.pre_tokenizer{kBytes}, .options = R"("ignore_merges":true,)"});
  EXPECT_EQ(made.Tokens("<s>"), "<|s|>");
  EXPECT_EQ(made.Tokens("a<t>b<t>>c \n[m]  a"), "a|<t>|b|<t>>|c|[m]|a");
  EXPECT_EQ(made.bpe.IdOfAdded("<s>"), 264);
  EXPECT_EQ(made.bpe.IdOfAdded("abc"), std::nullopt);
  EXPECT_EQ(made.bpe.size(), 269);
  for (const int32_t id : {-1, 264, 267, 269}) EXPECT_EQ(made.bpe.BytesOf(id), "");
}

TEST(ByteBpeTest, AByteWithoutATokenIsDroppedOrUnknown) {
  using Ids = std::vector<int32_t>;
  EXPECT_EQ(Made({.missing_byte = 'x'}).Tokens("axxb\nx"), "ab|\n");
  EXPECT_EQ(Made({.options = R"("unk_token":"<s>",)", .missing_byte = 'x'}).bpe.Ids("axx"),
            (Ids{'a', 264, 264}));
  EXPECT_EQ(Made({.options = R"("unk_token":"<s>","fuse_unk":true,)", .missing_byte = 'x'})
                .bpe.Ids("axx"),
            (Ids{'a', 264}));
}

TEST(ByteBpeTest, SplitsAndNormalizes) {
  const auto tokens = [](const std::string& step, std::string_view text) {
    return Made({.pre_tokenizer = Sequence(step)}).Tokens(text);
  };
  EXPECT_EQ(tokens(Split("String", "b"), "abc"), "a|b|c");
  EXPECT_EQ(tokens(Split("String", "."), "abc."), "abc|.");
  EXPECT_EQ(tokens(Split("String", "b", "Removed"), "abc"), "a|c");
  EXPECT_EQ(tokens(Split("String", "b", "Removed", true), "abc"), "b");
  EXPECT_EQ(tokens(Split("String", "b", "MergedWithPrevious"), "abc"), "ab|c");
  EXPECT_EQ(tokens(Split("String", "b", "MergedWithNext"), "abc"), "a|bc");
  EXPECT_EQ(tokens(Split("String", "a", "Contiguous"), "aaab"), "aa|a|b");
  EXPECT_EQ(tokens(Split("Regex", "x*"), "ab"), "a|b");
  EXPECT_EQ(tokens(R"({"type":"Digits","individual_digits":true})", "12"), "1|2");
  EXPECT_EQ(tokens(R"({"type":"Digits","individual_digits":false})", "12"), "12");
  EXPECT_EQ(Made({.pre_tokenizer = R"({"type":"ByteLevel","add_prefix_space":true})"}).Tokens("a"),
            " a");
  EXPECT_EQ(Made({.normalizer = R"({"type":"NFC"})"}).Tokens("e\u0301 a\u0302\u0323", ""),
            "\u00E9 \u1EAD");
}

TEST(ByteBpeTest, AnyBytesComeBackAsValidText) {
  const std::vector<std::string> parts = {"a",  "b",   "c",   " ", "\n",   "1",    "2",    "中",
                                          "😀", "<s>", "<t>", ">", "\xE4", "\xFF", {'\0'}, "'s"};
  std::mt19937 random(1);
  for (const std::string& splits : {std::string(kGpt2), DeepSeekSplits()}) {
    const Made made({.pre_tokenizer = splits});
    for (int round = 0; round < 500; ++round) {
      std::string text;
      for (size_t left = random() % 30; left > 0; --left) text += parts[random() % parts.size()];
      ASSERT_EQ(made.Tokens(text, ""), ToValidUtf8(text));
    }
  }
}

// Only the first branch of the last pattern keeps an ASCII mark with the letters after it.
TEST(ByteBpeTest, OffsetsAreWholeCharactersOfTheTextAsGiven) {
  const Made made({.pre_tokenizer = R"({"type":"ByteLevel"})", .normalizer = R"({"type":"NFC"})"});
  const std::string_view text = "a<t>e\u0301bc\xFF 12";
  std::vector<int32_t> ids;
  std::string sources;
  for (const Token& token : made.bpe.Encode(text)) {
    ids.push_back(token.id);
    sources.append(token.span.In(text)).append("|");
  }
  EXPECT_EQ(ids, made.bpe.Ids(text));
  EXPECT_EQ(sources, "a|<t>|e|e|e|bc|\xFF|\xFF|\xFF| |12|");
}

TEST(ByteBpeTest, AMarkJoinsTheLettersAfterIt) {
  const Made made(
      {.pre_tokenizer = DeepSeekSplits(), .merges = R"("_ a")", .more_tokens = R"(,"_a":267)"});
  EXPECT_EQ(made.Tokens("b_a"), "b|_a");
}

TEST(ByteBpeTest, OneLongWordTakesLittleTime) {
  const Made made({.pre_tokenizer = DeepSeekSplits(), .normalizer = R"({"type":"NFC"})"});
  for (const std::string_view part : {"a", " ", "\xFF", "\u0301\u0323", "<"}) {
    std::string text;
    while (text.size() < 400'000) text += part;
    const std::clock_t start = std::clock();
    EXPECT_GE(made.bpe.Ids(text).size(), text.size() / 4);
    EXPECT_LT(std::clock() - start, 10 * CLOCKS_PER_SEC);
  }
}

TEST(ByteBpeTest, NamesWhatItCannotRead) {
  const std::vector<std::pair<Recipe, std::string>> cases = {
      {{.pre_tokenizer = R"({"type":"Metaspace"})"},
       "t.json: xiyi does not implement the pre-tokenizer Metaspace"},
      {{.pre_tokenizer = "null"}, "without a ByteLevel"},
      {{.pre_tokenizer = Sequence(kBytes)}, "after ByteLevel"},
      {{.pre_tokenizer = Sequence(Split("Regex", "("))}, "the pattern ( is wrong"},
      {{.normalizer = R"({"type":"NFKC"})"}, "NFKC"},
      {{.merges = R"("x y")"}, "lacks xy"},
      {{.merges = "7"}, "t.json does not describe a tokenizer"},
      {{.options = R"("byte_fallback":true,)"}, "byte_fallback"},
      {{.options = R"("type":"Unigram",)"}, "Unigram"}};
  for (const auto& [recipe, cause] : cases) {
    EXPECT_THAT([&] { Made{recipe}; }, FailsWith(ErrorCode::kModel, cause));
  }
  const Made made({});
  for (size_t size = 0; size < made.tables.size(); size += 60) {
    EXPECT_THAT([&] { ByteBpe{std::string_view(made.tables).substr(0, size)}; },
                FailsWith(ErrorCode::kModel, "damaged"));
  }
}

}  // namespace
}  // namespace xiyi::text
