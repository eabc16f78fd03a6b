#include <future>

#include "compute/gpu/module.h"
#include "gpu/checks.h"
#include "gpu/simulated_card.h"
#include "support/errors.h"

namespace xiyi::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr size_t kBatchTokens = 512;

class GpuWorker : public ::testing::Test {
 protected:
  GpuWorker() {
    worker_.Load(encoder_, SyntheticEncoder::NameOf);
    for (const size_t tokens : {40, 3, 25, 40, 9, 33}) {
      batch_.push_back(model_.Extraction(2, 3, tokens));
    }
    gpu::Worker roomy(std::make_shared<gpu::Device>(1, std::make_unique<SimulatedCard>()), 512);
    roomy.Load(encoder_, SyntheticEncoder::NameOf);
    gpu::Feeder feeder(roomy);
    expected_ = EncodeEach(feeder, encoder_, batch_);
  }

  std::vector<Rows> Encode() { return EncodeEach(feeder_, encoder_, batch_); }

  void FailAttention(gpu::Fault fault, int times) {
    card_->fault_of = [fault, times](const gpu::Operation& operation) mutable {
      const bool fails = std::holds_alternative<gpu::Attend>(operation) && times-- > 0;
      return fails ? fault : gpu::Fault::kNone;
    };
  }

  SyntheticEncoder model_{{.layers = 2, .head_activation = nn::Activation::kGelu}};
  nn::Encoder encoder_ = model_.encoder;
  SimulatedCard* card_ = new SimulatedCard;
  gpu::Worker worker_{std::make_shared<gpu::Device>(0, std::unique_ptr<gpu::Card>(card_)),
                      kBatchTokens};
  gpu::Feeder feeder_{worker_};
  std::vector<nn::Sequence> batch_;
  std::vector<Rows> expected_;
};

TEST_F(GpuWorker, AllocatesOnlyWhenPreparedAndFetchesOnlyTheRowsThatAreRead) {
  feeder_.Prepare(encoder_);
  const size_t allocations = card_->allocations;
  EXPECT_EQ(Encode(), expected_);
  card_->fetched_bytes = 0;
  const nn::Sequence three_rows = model_.Classification(3, 4, 50);
  EncodeEach(feeder_, encoder_, {&three_rows, 1});
  EXPECT_EQ(card_->fetched_bytes, 3 * encoder_.head.matrix.columns * sizeof(float));
  EXPECT_EQ(card_->allocations, allocations);
}

TEST_F(GpuWorker, ASequenceMayHaveNoOutputs) {
  batch_[1].outputs.clear();
  expected_[1].clear();
  EXPECT_EQ(Encode(), expected_);
  EXPECT_THAT(EncodeEach(feeder_, encoder_, {&batch_[1], 1}), ElementsAre(IsEmpty()));
}

TEST_F(GpuWorker, FeedersShareACardWhileAnotherModelIsLoaded) {
  const auto feed = [&](size_t first) {
    gpu::Feeder feeder(worker_);
    for (size_t i = first; i < batch_.size(); ++i) {
      EXPECT_EQ(EncodeEach(feeder, encoder_, {&batch_[i], 1}).front(), expected_[i]);
    }
  };
  const std::array others = {std::async(std::launch::async, feed, 0),
                             std::async(std::launch::async, feed, 2)};
  SyntheticEncoder another({.heads = 2});
  worker_.Load(another.encoder, SyntheticEncoder::NameOf);
  const std::vector<Rows> rows = EncodeEach(feeder_, another.encoder, {batch_.data(), 1});
  EXPECT_LT(RelativeError(rows[0], PlainEncode(another.encoder, batch_[0])), 5e-3);
}

TEST_F(GpuWorker, EncodersShareWeightsAndGiveTheirOwnBack) {
  const size_t one = card_->used;
  SyntheticEncoder other({});
  std::optional<nn::Encoder> changed = model_.encoder;
  nn::Matrix& matrix = changed->layers[1].ffn_down = other.encoder.layers[0].ffn_down;
  worker_.Load(*changed, SyntheticEncoder::NameOf);
  EXPECT_EQ(card_->used, one + matrix.columns * (matrix.depth * sizeof(gpu::Half) + sizeof(float)));
  changed.reset();
  EXPECT_EQ(card_->used, one);
  EXPECT_EQ(Encode(), expected_);
}

TEST_F(GpuWorker, WeightsThatDoNotFitLeaveNothingBehind) {
  const size_t one = card_->used;
  card_->capacity = one + 100'000;
  SyntheticEncoder other({});
  EXPECT_THAT([&] { worker_.Load(other.encoder, SyntheticEncoder::NameOf); },
              FailsWith(ErrorCode::kLimitExceeded, "cuda:0 (simulated) is out of memory"));
  EXPECT_EQ(card_->used, one);
}

TEST_F(GpuWorker, HeadsOfAnotherWidthAreRefused) {
  SyntheticEncoder other({.width = 192, .heads = 4, .reach = 0});
  EXPECT_THAT([&] { worker_.Load(other.encoder, SyntheticEncoder::NameOf); },
              FailsWith(ErrorCode::kModel, "192 wide with heads of 48"));
}

TEST_F(GpuWorker, AnEncoderWithNoHeadIsPreparedToo) {
  SyntheticEncoder other({.layers = 1, .reach = 0, .head_columns = 0});
  worker_.Load(other.encoder, SyntheticEncoder::NameOf);
  feeder_.Prepare(other.encoder);
  const size_t allocations = card_->allocations;
  const std::vector<Rows> rows = EncodeEach(feeder_, other.encoder, batch_);
  EXPECT_LT(RelativeError(rows.back(), PlainEncode(other.encoder, batch_.back())), 5e-3);
  EXPECT_EQ(card_->allocations, allocations);
}

TEST_F(GpuWorker, LittleMemoryShrinksTheBatch) {
  card_->capacity = card_->used + 200'000;
  feeder_.Prepare(encoder_);
  EXPECT_EQ(worker_.batch_tokens(), 128);
  EXPECT_EQ(Encode(), expected_);
}

TEST_F(GpuWorker, SoDoesRunningOutWhileServing) {
  FailAttention(gpu::Fault::kOutOfMemory, 3);
  EXPECT_EQ(Encode(), expected_);
  EXPECT_EQ(worker_.batch_tokens(), kBatchTokens / 8);
}

TEST_F(GpuWorker, ASequenceTooLongForTheMemoryFailsAlone) {
  card_->capacity = card_->used + 200'000;
  feeder_.Prepare(encoder_);
  const nn::Sequence huge = model_.Extraction(1, 3, 600);
  EXPECT_THAT([&] { EncodeEach(feeder_, encoder_, {&huge, 1}); },
              FailsWith(ErrorCode::kLimitExceeded, "out of memory"));
  EXPECT_EQ(Encode(), expected_);
  EXPECT_EQ(worker_.batch_tokens(), 128);
}

TEST_F(GpuWorker, OneLongerThanABatchRunsIfThereIsMemory) {
  gpu::Worker small(std::make_shared<gpu::Device>(2, std::make_unique<SimulatedCard>()), 10);
  small.Load(encoder_, SyntheticEncoder::NameOf);
  gpu::Feeder feeder(small);
  EXPECT_EQ(EncodeEach(feeder, encoder_, batch_), expected_);
}

TEST_F(GpuWorker, AFailureNamesTheCardAndHarmsNoLaterBatch) {
  FailAttention(gpu::Fault::kFailed, 1);
  EXPECT_THAT([&] { Encode(); },
              FailsWith(ErrorCode::kInternal, "cuda:0 (simulated) failed: a planted fault"));
  EXPECT_FALSE(feeder_.Lost());
  EXPECT_EQ(Encode(), expected_);
}

TEST_F(GpuWorker, ALostCardSaysSo) {
  FailAttention(gpu::Fault::kLost, 1);
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT([&] { Encode(); },
                FailsWith(ErrorCode::kInternal, "until this process is restarted"));
  }
  EXPECT_TRUE(feeder_.Lost());
}

// Through the activation too, which must not swallow a NaN.
TEST_F(GpuWorker, AnOverflowIsAnErrorAndNeverAnAnswer) {
  nn::Encoder extreme = model_.encoder;
  const std::vector<float> bias(extreme.layers[0].ffn_up.columns, 70'000);
  extreme.layers[1].ffn_up.bias = bias.data();
  worker_.Load(extreme, SyntheticEncoder::NameOf);
  for (const nn::Activation activation : {nn::Activation::kGelu, nn::Activation::kRelu}) {
    extreme.activation = activation;
    EXPECT_THAT([&] { EncodeEach(feeder_, extreme, batch_); },
                FailsWith(ErrorCode::kModel, "overflows half precision"));
  }
  EXPECT_EQ(Encode(), expected_);
}

TEST_F(GpuWorker, TheResidualStreamHoldsWhatAHalfCannot) {
  nn::Encoder extreme = model_.encoder;
  Random random(3);
  const std::vector<float> bias = random.Normal(extreme.width, 1e6F);
  extreme.layers[0].ffn_down.bias = bias.data();
  worker_.Load(extreme, SyntheticEncoder::NameOf);
  const std::vector<Rows> rows = EncodeEach(feeder_, extreme, {batch_.data(), 1});
  EXPECT_LT(RelativeError(rows[0], PlainEncode(extreme, batch_[0])), 5e-3);
}

TEST(CardsNamed, ReadsTheWaysOfNamingThem) {
  EXPECT_THAT(gpu::CardsNamed(""), IsEmpty());
  EXPECT_THAT(gpu::CardsNamed("CPU"), IsEmpty());
  EXPECT_THAT(gpu::CardsNamed("cuda"), ElementsAre(0));
  EXPECT_THAT(gpu::CardsNamed("cuda:12"), ElementsAre(12));
  EXPECT_THAT(gpu::CardsNamed("cuda:2,0"), ElementsAre(2, 0));
  EXPECT_THAT(gpu::CardsNamed("CUDA:0, cuda:3"), ElementsAre(0, 3));
}

TEST(CardsNamed, RefusesTheRest) {
  for (const char* device : {"gpu", "0", "cuda:", "cuda:-1", "cuda:1x", "cuda:0,", "cuda:0,cpu",
                             "cpu,cuda:0", "cuda:99999999999", "cuda0", "cuda:0 1"}) {
    EXPECT_THAT([&] { gpu::CardsNamed(device); }, FailsWith(ErrorCode::kInvalidArgument, "cuda:N"))
        << device;
  }
  EXPECT_THAT([] { gpu::CardsNamed("cuda:1,0,1"); },
              FailsWith(ErrorCode::kInvalidArgument, "cuda:1 twice"));
}

}  // namespace
}  // namespace xiyi::testing
