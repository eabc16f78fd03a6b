#include <cmath>

#include "analysis/heads/jobs.h"
#include "analysis/heads/token_reader.h"
#include "base/format.h"
#include "job_runner.h"
#include "support/errors.h"
#include "support/random.h"
#include "support/tiny_bert.h"

// The jobs of users' own models, with rows that the tests make up.
namespace xiyi::analysis::heads {
namespace {

using ::testing::ElementsAre;
using testing::FailsWith;
using ::testing::FloatNear;
using testing::Repeat;
using Floats = std::vector<float>;

// A token for each character but a space, whose id is its code.
class CharacterTokenizer : public text::Tokenizer {
 public:
  std::vector<text::Token> Encode(std::string_view text) const override {
    longest = std::max(longest, text.size());
    std::vector<text::Token> tokens;
    for (size_t at = 0, begin = 0; at < text.size();) {
      const text::Character character = text::Decode(text, at);
      at += character.size;
      if (character.code != ' ') {
        const size_t copies = character.size == 3 ? tokens_of_a_chinese_character : 1;
        tokens.insert(tokens.end(), copies, {static_cast<int32_t>(character.code), {begin, at}});
      }
      if (character.code != ' ' || !keeps_spaces) begin = at;
    }
    return tokens;
  }
  // As if digits were spelt with ##.
  std::optional<bool> ContinuesWord(int32_t id) const override {
    return marks_words ? std::optional(id >= '0' && id <= '9') : std::nullopt;
  }

  bool marks_words = false;
  bool keeps_spaces = false;  // At the start of the next token's span, as SentencePiece does.
  size_t tokens_of_a_chinese_character = 1;
  mutable size_t longest = 0;
};

class Heads : public ::testing::Test {
 protected:
  static constexpr size_t kWidth = 16;
  static constexpr std::array<int32_t, 3> kSpecial = {'[', '|', ']'};

  Heads() {
    const std::span<const int32_t> special = kSpecial;
    model.info = {.name = "mine", .type = "bert", .max_tokens = 10, .dimensions = kWidth};
    model.tokenizer = {tokenizer, {special.first(1), special.subspan(1, 1), special.last(1), true}};
  }

  Prediction Run(JobKind kind, Input input, std::string_view query = {}) {
    const Request request(model, kernels::KernelsFor(kernels::ChooseIsa()), kind, options, query);
    Prediction prediction;
    passes.clear();
    rows_read = pauses = 0;
    for (scheduling::Job job = Predict(request, input, prediction); !job.done();) {
      const std::unique_ptr<scheduling::Step> step = job.Advance();
      pauses += job.held() ? 1 : 0;
      if (step) Answer(static_cast<const Pass&>(*step));
    }
    return prediction;
  }

  // Shows a sequence as its characters, with "/" where the second type begins.
  void Answer(const Pass& pass) {
    const nn::Sequence& sequence = pass.sequence;
    std::string& shown = passes.emplace_back();
    for (uint32_t i = 0; i < sequence.size(); ++i) {
      if (i == sequence.second_type_begin) shown += '/';
      text::AppendUtf8(sequence.ids[i], shown);
    }
    ASSERT_LE(sequence.size(), model.info.max_tokens);
    Floats rows(sequence.outputs.size() * kWidth);
    for (size_t i = 0; i < sequence.outputs.size(); ++i) {
      std::ranges::copy(oracle(sequence, sequence.outputs[i]), &rows[i * kWidth]);
    }
    rows_read += sequence.outputs.size();
    pass.decode(sequence, {rows.data(), kWidth});
  }

  void MakeClassifier(Scoring scoring, std::vector<std::string> labels, const Floats& logits) {
    model.info.kind = ModelKind::kSequenceClassifier;
    model.info.scoring = scoring;
    model.info.labels = std::move(labels);
    oracle = [logits](const nn::Sequence&, uint32_t) { return logits; };
  }

  std::string Classes(Input input) {
    std::string shown;
    for (const ExtractionResult& result : Run(JobKind::kClassify, input).results) {
      shown += Formatted("{}={:.3f} ", result.type, result.confidence);
    }
    return shown;
  }

  // The character at each place of `characters` gets the label at that place, and others the first.
  void MakeTagger(std::vector<std::string> labels, std::u32string characters) {
    model.info.kind = ModelKind::kTokenClassifier;
    model.info.labels = std::move(labels);
    oracle = [characters = std::move(characters)](const nn::Sequence& sequence, uint32_t token) {
      const size_t label = characters.find(static_cast<char32_t>(sequence.ids[token]));
      Floats logits(kWidth);
      logits.back() = 100;  // Padding.
      logits[label == std::u32string::npos ? 0 : label] = 5;
      return logits;
    };
  }

  std::string Entities(std::string_view text) {
    std::string shown;
    for (const ExtractionResult& result : Run(JobKind::kExtract, {text}).results) {
      EXPECT_EQ(result.text, text.substr(result.start_pos, result.end_pos - result.start_pos));
      shown += Formatted("{}({})", result.type, result.text);
    }
    return shown;
  }

  // A token's state is its position, and then 1 or -1 by turns.
  void MakeEmbedder(std::vector<models::Pooling> poolings) {
    model.info.kind = ModelKind::kEmbedder;
    model.poolings = std::move(poolings);
    oracle = [](const nn::Sequence&, uint32_t token) {
      return Floats{static_cast<float>(token), token % 2 == 0 ? 1.0F : -1.0F};
    };
  }

  Floats Embedding(std::string_view text) { return Run(JobKind::kEmbed, {text}).embedding; }

  static auto StartsWith(float first, float second) {
    return ::testing::ResultOf([](const Floats& all) { return Floats{all.at(0), all.at(1)}; },
                               ElementsAre(FloatNear(first, 1e-6F), FloatNear(second, 1e-6F)));
  }

  std::shared_ptr<CharacterTokenizer> tokenizer = std::make_shared<CharacterTokenizer>();
  models::FineTunedModel model;
  PredictOptions options;
  std::function<Floats(const nn::Sequence&, uint32_t token)> oracle;
  // Of the last run.
  std::vector<std::string> passes;
  size_t rows_read = 0;
  size_t pauses = 0;
};

TEST_F(Heads, OneLabelGetsItsSoftmax) {
  MakeClassifier(Scoring::kSoftmax, {"a", "b", "c"}, {0, std::log(7.0F), std::log(2.0F)});
  EXPECT_EQ(Classes({"xy"}), "b=0.700 ");
  EXPECT_THAT(passes, ElementsAre("[xy]"));
  EXPECT_EQ(rows_read, 1);
  EXPECT_EQ(Classes({""}), "b=0.700 ");
  EXPECT_THAT(passes, ElementsAre("[]"));
  options.top = 9;
  EXPECT_EQ(Classes({"x"}), "b=0.700 c=0.200 a=0.100 ");
  options.threshold = 0.15F;
  options.raw_scores = true;
  EXPECT_EQ(Classes({"x"}), "b=1.946 c=0.693 ") << "the threshold still judges the probability";
}

TEST_F(Heads, LabelsThatAreJudgedAloneGetTheirSigmoids) {
  MakeClassifier(Scoring::kSigmoid, {"a", "b", "c"}, {1, -1, 2});
  EXPECT_EQ(Classes({"x"}), "c=0.881 a=0.731 ");
  MakeClassifier(Scoring::kSigmoid, {"a"}, {-1});
  EXPECT_EQ(Classes({"x"}), "a=0.269 ");
}

TEST_F(Heads, ARegressionGoesThroughItsProjectionAndMayBeNegative) {
  MakeClassifier(Scoring::kNone, {"a", "b"}, {1, 2});
  Floats weights(2 * kWidth);
  weights[0] = -3;
  weights[kWidth + 1] = 4;
  const Floats bias = {0.5F, 1};
  model.projections = {{weights, bias}};
  EXPECT_EQ(Classes({"x"}), "b=9.000 a=-2.500 ");
}

TEST_F(Heads, WindowsAreAveragedForOneLabelAndGiveTheirHighestForSeveral) {
  MakeClassifier(Scoring::kSoftmax, {"calm", "angry"}, {});
  oracle = [](const nn::Sequence& sequence, uint32_t) {
    return std::ranges::count(sequence.ids, '!') > 0 ? Floats{-20, 20} : Floats{20, -20};
  };
  const std::string text = "abcdefghijklmno!";
  EXPECT_EQ(Classes({text}), "calm=0.688 ") << "the last window owns 5 of the 16 tokens";
  EXPECT_THAT(passes, ElementsAre("[abcdefgh]", "[ghijklmn]", "[ijklmno!]"));
  EXPECT_EQ(Run(JobKind::kClassify, {text}).tokens, 18);
  model.info.scoring = Scoring::kSigmoid;
  EXPECT_EQ(Classes({text}), "calm=1.000 angry=1.000 ");
}

TEST_F(Heads, APairsLongerHalfIsWindowedAndOnlyALongShorterHalfIsCut) {
  MakeClassifier(Scoring::kSoftmax, {"a", "b"}, {0, 1});
  const auto cut = [&](Input input) { return Run(JobKind::kClassify, input).tokens_cut; };
  EXPECT_EQ(cut({"abc", "1234"}), 0);
  EXPECT_THAT(passes, ElementsAre("[abc|/1234]"));
  EXPECT_EQ(cut({"abcdef", "123"}), 0);
  EXPECT_THAT(passes, ElementsAre("[abcd|/123]", "[cdef|/123]"));
  EXPECT_EQ(cut({"abc", "12345"}), 0);
  EXPECT_THAT(passes, ElementsAre("[abc|/1234]", "[abc|/2345]"));
  EXPECT_EQ(cut({"abc", ""}), 0);
  EXPECT_THAT(passes, ElementsAre("[abc]"));
  EXPECT_EQ(cut({"abcdefgh", "123456789"}), 2);
  EXPECT_EQ(passes.back(), "[abcdef|/9]");
  options.truncate = false;
  EXPECT_EQ(cut({"abcdefghijk", "123"}), 0);
  EXPECT_THAT([&] { cut({"abcdefgh", "123456789"}); },
              FailsWith(ErrorCode::kLimitExceeded, "the shorter half"));
}

TEST_F(Heads, AWordHasTheTagOfItsFirstToken) {
  MakeTagger({"O", "B-PER", "I-PER", "I-LOC"}, U"oBIL");
  EXPECT_EQ(Entities("Bx Iy oB Bz Bw"), "PER(Bx Iy)PER(Bz)PER(Bw)");
  EXPECT_EQ(rows_read, 5);
  EXPECT_EQ(Entities("I L L, o"), "PER(I)LOC(L L,)");
  EXPECT_EQ(Entities("o:\nBx\toL"), "PER(Bx)");
  tokenizer->keeps_spaces = true;
  EXPECT_EQ(Entities("o Bx Iy o"), "PER(Bx Iy)");
  tokenizer->marks_words = true;
  EXPECT_EQ(Entities("oB12,L"), "PER(B12)LOC(L)");
  EXPECT_EQ(Entities(""), "");
  EXPECT_EQ(Entities("   "), "");
}

TEST_F(Heads, EverySchemeOfTagsIsRead) {
  for (const std::string scheme : {"BIES", "BMES", "BILU"}) {
    for (const std::string type : {"-X", "_X"}) {
      MakeTagger({"O", scheme[0] + type, scheme[1] + type, scheme[2] + type, scheme[3] + type},
                 U"obmes");
      EXPECT_EQ(Entities("b m e m s s b e"), "X(b m e)X(m)X(s)X(s)X(b e)") << scheme;
    }
  }
  MakeTagger({"O", "NAME", "E-MAIL"}, U"one");
  EXPECT_EQ(Entities("n n e e o n"), "NAME(n n)E-MAIL(e e)NAME(n)");
  MakeTagger({"O", "B", "I"}, U"obi");
  EXPECT_EQ(Entities("b i b"), "ENTITY(b i)ENTITY(b)");
}

TEST_F(Heads, ChineseIsReadByCharactersWhateverItsTokens) {
  MakeTagger({"O", "B-PER", "I-PER", "B-ORG"}, U"o张三A");
  for (const size_t tokens : {1, 3}) {
    tokenizer->tokens_of_a_chinese_character = tokens;
    EXPECT_EQ(Entities("张三和张三在“Acme”与Abc工作"), "PER(张三)PER(张三)ORG(Acme)ORG(Abc)");
  }
  const ExtractionResult found = Run(JobKind::kExtract, {"é\xFF是张三"}).results.at(0);
  EXPECT_EQ(std::tuple(found.start_pos, found.end_pos, found.start_char, found.end_char),
            std::tuple(6, 12, 3, 5));
}

TEST_F(Heads, AnEntityHasTheMeanOfItsWordsProbabilities) {
  MakeTagger({"O", "X"}, U"");
  // The digit is the odds.
  oracle = [](const nn::Sequence& sequence, uint32_t token) {
    return Floats{0, std::log(static_cast<float>(sequence.ids[token] - '0') + 1e-9F)};
  };
  const std::string text = "3 90 0 2 0 9";
  EXPECT_FLOAT_EQ(Run(JobKind::kExtract, {text}).results.at(0).confidence, (0.75F + 0.9F) / 2);
  options.top = 2;
  EXPECT_EQ(Entities(text), "X(3 90)X(9)");
  options.threshold = 0.85F;
  EXPECT_EQ(Entities(text), "X(9)");
}

TEST_F(Heads, AnEntityIsWholeWhereverWindowsMeet) {
  MakeTagger({"O", "B-X", "I-X"}, U"obi");
  // It is blind next to where a window was cut.
  oracle = [sighted = oracle](const nn::Sequence& sequence, uint32_t token) {
    const bool at_edge = token == 1 || token + 2 == sequence.size();
    return at_edge ? Floats{1} : sighted(sequence, token);
  };
  for (size_t before = 1; before < 20; ++before) {
    for (const size_t after : {1, 2, 9}) {
      const std::string entity = "b i i" + Repeat("z", before) + " i";
      EXPECT_EQ(Entities(Repeat("o ", before) + entity + Repeat(" o", after)), "X(" + entity + ")");
      EXPECT_EQ(rows_read, before + 4 + after);
    }
  }
}

TEST_F(Heads, PoolsAsSentenceTransformersDoes) {
  using enum models::Pooling;
  const auto pooled = [&](models::Pooling pooling) {
    MakeEmbedder({pooling});
    return Embedding("abc");
  };
  EXPECT_THAT(pooled(kMean), StartsWith(2, 0.2F));
  EXPECT_THAT(pooled(kMax), StartsWith(4, 1));
  EXPECT_THAT(pooled(kMeanOverRoot), StartsWith(10 / std::sqrt(5.0F), 1 / std::sqrt(5.0F)));
  EXPECT_THAT(pooled(kWeightedMean), StartsWith(40.0F / 15, 3.0F / 15));
  EXPECT_THAT(pooled(kLast), StartsWith(4, 1));
  EXPECT_EQ(rows_read, 1);
  EXPECT_THAT(pooled(kFirst), StartsWith(0, 1));
  EXPECT_EQ(rows_read, 1);

  MakeEmbedder({kFirst, kMean});
  Floats weights(2 * kWidth * 2);
  weights[1] = weights[2 * kWidth + kWidth] = 1;
  const Floats bias = {0, -1.5F};
  model.projections = {{weights, bias, true}};
  EXPECT_THAT(Embedding("abc"), StartsWith(std::tanh(1.0F), std::tanh(0.5F)));
}

TEST_F(Heads, APromptIsReadAndPooledAsTheModelSays) {
  MakeEmbedder({models::Pooling::kMean});
  model.info.prompts = {{"query", "q:"}, {"passage", "p:"}};
  model.info.default_prompt_name = "passage";
  EXPECT_THAT(Embedding("a"), StartsWith(2, 0.2F));
  EXPECT_THAT(passes, ElementsAre("[p:a]"));
  model.pools_prompt = false;
  options.prompt_name = "query";
  EXPECT_THAT(Embedding("a"), StartsWith(3.5F, 0));
  EXPECT_THAT(passes, ElementsAre("[q:a]"));
  EXPECT_THAT(Embedding(""), StartsWith(3, -1));
  options.prompt_name = "other";
  EXPECT_THAT([&] { Embedding("a"); }, FailsWith(ErrorCode::kInvalidArgument, ": passage query"));
  options = {.prompt = ""};
  EXPECT_THAT(Embedding("a"), StartsWith(1, 1.0F / 3));
  options = {.prompt = "12345678"};
  EXPECT_THAT([&] { Embedding("a"); }, FailsWith(ErrorCode::kLimitExceeded, "leaves no room"));
}

TEST_F(Heads, AnEmbeddingIsShortenedAndThenNormalised) {
  MakeEmbedder({models::Pooling::kLast});
  options.dimensions = 1;
  EXPECT_THAT(Embedding("ab"), ElementsAre(3));
  model.info.normalizes = true;
  EXPECT_THAT(Embedding("ab"), ElementsAre(1));
  options = {};
  model.info.dimensions = 1;
  EXPECT_THAT(Embedding("ab"), ElementsAre(::testing::Lt(1))) << "the model's own truncate_dim";
  model.info.dimensions = kWidth;
  options = {.token_states = true};
  const Floats states = Embedding("ab");
  ASSERT_EQ(states.size(), 4 * kWidth);
  EXPECT_EQ(states[3 * kWidth], 3);
  options = {};
  oracle = [](const nn::Sequence&, uint32_t) { return Floats{0}; };
  EXPECT_THAT(Embedding("ab"), StartsWith(0, 0));
}

TEST_F(Heads, ALongTextIsCountedAPieceAtATime) {
  MakeEmbedder({models::Pooling::kMean});
  const std::string text = "abcdefgh" + std::string(5 * TokenReader::kPieceBytes, 'x');
  const Prediction prediction = Run(JobKind::kEmbed, {text});
  EXPECT_THAT(passes, ElementsAre("[abcdefgh]"));
  EXPECT_EQ(std::pair(prediction.tokens, prediction.tokens_cut), std::pair(10UL, text.size() - 8));
  EXPECT_EQ(pauses, 5);
  EXPECT_LT(tokenizer->longest, 2 * TokenReader::kPieceBytes);
  options.truncate = false;
  EXPECT_THAT([&] { Embedding(text); }, FailsWith(ErrorCode::kLimitExceeded, "truncate is false"));
  EXPECT_EQ(pauses, 0);
  EXPECT_THAT(Embedding("abcdefgh"), ::testing::SizeIs(kWidth));
}

TEST_F(Heads, TextWithoutTokensLetsOtherBatchesGoBy) {
  const std::string text = "b" + std::string(4 * TokenReader::kPieceBytes, ' ') + "i";
  MakeTagger({"O", "B-X", "I-X"}, U"obi");
  EXPECT_EQ(Entities(text), "X(" + text + ")");
  EXPECT_GE(pauses, 3);
  MakeClassifier(Scoring::kSigmoid, {"a"}, {0});
  Classes({text});
  EXPECT_THAT(passes, ElementsAre("[bi]"));
  EXPECT_GE(pauses, 3);
}

TEST_F(Heads, ARankedPairIsCutLongestFirst) {
  MakeClassifier(Scoring::kSigmoid, {"score"}, {2});
  const auto read = [&](std::string_view query, std::string_view text) {
    const size_t cut = Run(JobKind::kRerank, {text}, query).tokens_cut;
    return Formatted("{} {}", passes.at(0), cut);
  };
  EXPECT_EQ(read("12", ""), "[12|/] 0");
  EXPECT_EQ(read("12", "abcdefghi"), "[12|/abcde] 4");
  EXPECT_EQ(read("123456789", "ab"), "[12345|/ab] 4");
  EXPECT_EQ(read("12345", "abcde"), "[123|/abcd] 3");
  EXPECT_EQ(read("123456", "abcde"), "[1234|/abc] 4");
}

TEST_F(Heads, ARankIsThePositiveLabelsProbability) {
  const auto score = [&] { return Run(JobKind::kRerank, {"a"}, "q").score; };
  MakeClassifier(Scoring::kNone, {"score"}, {std::log(3.0F)});
  EXPECT_FLOAT_EQ(score(), 0.75F);
  MakeClassifier(Scoring::kSoftmax, {"LABEL_0", "LABEL_1"}, {1, 1 + std::log(4.0F)});
  EXPECT_FLOAT_EQ(score(), 0.8F);
  model.info.labels = {"Relevant", "Irrelevant"};
  EXPECT_FLOAT_EQ(score(), 0.2F);
  options.raw_scores = true;
  EXPECT_FLOAT_EQ(score(), -std::log(4.0F));
  model.info.labels = {"a", "b", "c"};
  EXPECT_THAT(score, FailsWith(ErrorCode::kInvalidArgument, "with 3 outputs"));
}

TEST_F(Heads, ResultsThatAreNotNumbersAreAnError) {
  for (const float value : {NAN, HUGE_VALF}) {
    const auto fails = [&](JobKind kind) {
      oracle = [value](const nn::Sequence&, uint32_t) { return Floats{value}; };
      EXPECT_THAT([&] { Run(kind, {"a"}); }, FailsWith(ErrorCode::kModel, "not numbers"));
    };
    MakeClassifier(Scoring::kSigmoid, {"a"}, {});
    fails(JobKind::kClassify);
    fails(JobKind::kRerank);
    MakeTagger({"O", "X"}, U"");
    fails(JobKind::kExtract);
    MakeEmbedder({models::Pooling::kMax});
    fails(JobKind::kEmbed);
  }
}

TEST(TokenReader, GivesTheTokensOfTheWholeText) {
  const testing::TemporaryFolder folder;
  kernels::Device device(kernels::ChooseIsa(), 1);
  const models::Model unigram =
      models::LoadModel(testing::TinyModel::Adapted().Write(folder / "unigram"), device);
  const models::FineTunedModel word_piece = models::LoadFineTunedModel(
      testing::TinyBert(testing::TinyBert::Kind::kTagger).Write(folder / "pieces"), device);
  testing::Random random(7);
  std::string text;
  while (text.size() < 8 * TokenReader::kPieceBytes) text += random.Text(50);
  for (const text::Tokenizer* tokenizer : std::array<const text::Tokenizer*, 2>{
           &std::get<models::AdaptedModel>(unigram.weights).tokenizer,
           word_piece.tokenizer.text.get()}) {
    std::vector<text::Token> owned;
    TokenReader reader(*tokenizer, text);
    for (TokenWindows windows(reader, 62); !windows.done();) {
      const std::optional<TokenWindow> window = windows.Next();
      if (window) std::ranges::copy(window->owned(), std::back_inserter(owned));
    }
    EXPECT_TRUE(std::ranges::equal(
        owned, tokenizer->Encode(text),
        [](const auto& a, const auto& b) { return a.id == b.id && a.span == b.span; }));
  }
}

}  // namespace
}  // namespace xiyi::analysis::heads
