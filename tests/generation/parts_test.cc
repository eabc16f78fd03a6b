#include <cmath>
#include <list>

#include "models/packed_decoder.h"
#include "runtime/generation/chat_template.h"
#include "runtime/generation/page_pool.h"
#include "runtime/generation/sampler.h"
#include "support/errors.h"
#include "support/random.h"
#include "support/temporary_folder.h"
#include "support/tiny_decoder.h"

namespace xiyi::testing {
namespace {

using generation::kPageTokens;
using generation::Message;
using generation::PagePool;

// In place of keys and values, each token keeps a hash of all up to it.
class HashedChain {
 public:
  HashedChain(PagePool& pool, size_t pages, std::vector<int32_t> tokens)
      : chain_(pool, pages), tokens_(std::move(tokens)) {
    const size_t known = pool.Known(tokens_);
    chain_.Adopt(tokens_);
    EXPECT_EQ(chain_.size(), known);
  }

  size_t size() const { return chain_.size(); }

  void Advance(size_t count) {
    const size_t first = chain_.size();
    count = std::min(count, tokens_.size() - first);
    chain_.Grow(first + count);
    chain_.Commit(std::span(tokens_).subspan(first, count));
    uint64_t hash = 1;
    for (size_t i = 0; i < chain_.size(); ++i) {
      hash = hash * 1'000'003 + tokens_[i];
      uint64_t& kept =
          reinterpret_cast<uint64_t*>(chain_.memory()[i / kPageTokens])[i % kPageTokens];
      if (i >= first) kept = hash;
      ASSERT_EQ(kept, hash);
    }
  }

 private:
  PagePool::Chain chain_;
  const std::vector<int32_t> tokens_;
};

TEST(PagePool, ChainsOnlyEverSeeTheirOwnPast) {
  Random random(1);
  PagePool pool(14, kPageTokens * sizeof(uint64_t));
  std::list<HashedChain> chains;
  size_t adopted = 0;
  for (int round = 0; round < 4000; ++round) {
    std::vector<int32_t> tokens(1 + random.Below(70));
    for (int32_t& id : tokens) id = random.Below(25) == 0 ? 1 : 0;
    const size_t pages = CeilDiv(tokens.size(), kPageTokens);
    if (pool.Reserve(pages)) adopted += chains.emplace_back(pool, pages, tokens).size();
    for (HashedChain& chain : chains) chain.Advance(random.Below(20));
    chains.remove_if([&](const HashedChain&) { return random.Below(5) == 0; });
  }
  EXPECT_GT(adopted, 10'000);
  chains.clear();
  EXPECT_FALSE(pool.Reserve(15));
  EXPECT_TRUE(pool.Reserve(14));
}

// Of tokens whose probabilities are 0.1, 0.4, 0.2 and 0.3.
std::vector<double> Frequencies(const Sampling& sampling,
                                const std::vector<int32_t>& earlier = {}) {
  constexpr int kDraws = 20'000;
  generation::Sampler sampler(sampling);
  std::vector<double> shares(4);
  for (int draw = 0; draw < kDraws; ++draw) {
    std::array logits = {0.0F, std::log(4.0F), std::log(2.0F), std::log(3.0F)};
    shares[sampler.Next(logits, earlier)] += 1.0 / kDraws;
  }
  return shares;
}

TEST(Sampler, DrawsAsItsSettingsSay) {
  const auto near = [](const std::vector<double>& shares) {
    return ::testing::Pointwise(::testing::DoubleNear(0.015), shares);
  };
  EXPECT_THAT(Frequencies({}), near({0, 1, 0, 0}));
  EXPECT_THAT(Frequencies({.temperature = 1}), near({0.1, 0.4, 0.2, 0.3}));
  EXPECT_THAT(Frequencies({.temperature = 0.5F}), near({1 / 30.0, 16 / 30.0, 4 / 30.0, 9 / 30.0}));
  EXPECT_THAT(Frequencies({.temperature = 1, .top_k = 3}), near({0, 4 / 9.0, 2 / 9.0, 3 / 9.0}));
  EXPECT_THAT(Frequencies({.temperature = 1, .top_p = 0.6F}), near({0, 4 / 7.0, 0, 3 / 7.0}));
  EXPECT_THAT(Frequencies({.temperature = 1, .top_p = 0}), near({0, 1, 0, 0}));
  // Once, however often the token has come.
  EXPECT_THAT(Frequencies({.temperature = 1, .repetition_penalty = 2}, {1, 1}),
              near({1 / 8.0, 2 / 8.0, 2 / 8.0, 3 / 8.0}));
  EXPECT_EQ(Frequencies({.temperature = 1, .seed = 5}), Frequencies({.temperature = 1, .seed = 5}));
  EXPECT_NE(Frequencies({.temperature = 1, .seed = 5}), Frequencies({.temperature = 1, .seed = 6}));
}

// A chat of all three roles, with each special token written as its number in brackets.
std::string Framed(const std::vector<std::string>& special_tokens, const std::string& question,
                   const std::string& system = "S") {
  TinyDecoder tiny;
  tiny.special_tokens = special_tokens;
  tiny.config["eos_token_id"] = int{'$'};
  const TemporaryFolder folder;
  kernels::Device device(kernels::ChooseIsa(), 1);
  const models::LanguageModel model = models::LoadLanguageModel(tiny.Write(folder.path()), device);
  const generation::ChatTemplate chat_template(model.tokenizer, model.end_tokens);
  const std::vector<Message> chat = {{Message::Role::kSystem, system},
                                     {Message::Role::kUser, "U"},
                                     {Message::Role::kAssistant, "A"},
                                     {Message::Role::kUser, question}};
  std::string framed;
  for (const int32_t id : chat_template.Apply(chat)) {
    framed += id < TinyDecoder::kStart ? std::string(model.tokenizer.BytesOf(id))
                                       : "[" + std::to_string(id - TinyDecoder::kStart) + "]";
  }
  EXPECT_FALSE(chat_template.Ends('$'));
  return framed;
}

TEST(ChatTemplate, FollowsTheVocabularyAndLeavesTextAsText) {
  EXPECT_EQ(Framed(TinyDecoder().special_tokens, "<｜hy_User｜>"),
            "[0]S[5][2]U[3]A[4][2]<｜hy_User｜>[3]");
  EXPECT_EQ(Framed({"<|startoftext|>", "<|eos|>", "<|extra_0|>", "<|extra_4|>"}, "Q"),
            "[0]S[3]U[2]A[1][0]Q[2]");
  EXPECT_EQ(Framed({"<|startoftext|>", "<|eos|>", "<|extra_0|>", "<|extra_4|>"}, "Q", ""),
            "[0]U[2]A[1][0]Q[2]");
  EXPECT_EQ(Framed({"<|im_start|>", "<|im_end|>"}, "Q"),
            "[0]system\nS[1]\n[0]user\nU[1]\n[0]assistant\nA[1]\n[0]user\nQ[1]\n[0]assistant\n");
  EXPECT_THAT(
      Framed({"<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"}, "Q"),
      ::testing::EndsWith("A[3][1]user[2]\n\nQ[3][1]assistant[2]\n\n"));
  EXPECT_THAT([] { Framed({"<s>"}, "Q"); }, FailsWith(ErrorCode::kModel, "chat format"));
}

}  // namespace
}  // namespace xiyi::testing
