#include <gtest/gtest.h>

#include "gpu/checks.h"
#include "gpu/simulated_card.h"
#include "support/temporary_folder.h"

namespace xiyi::testing {
namespace {

// Around a tile's edge, and past the reach of the distance tables.
constexpr std::array<size_t, 4> kLengths = {2, 16, 17, 63};

void ExpectAllPass(const EncoderShape& shape, std::span<const size_t> lengths) {
  SyntheticEncoder model(shape);
  const auto device = std::make_shared<gpu::Device>(0, std::make_unique<SimulatedCard>());
  for (const Finding& finding : CheckCard(device, model, AwkwardBatch(model, lengths))) {
    EXPECT_LE(finding.error, finding.limit) << finding.what;
  }
}

class EachShape : public ::testing::TestWithParam<size_t> {
 protected:
  const EncoderShape shape_ = SmallShapes().at(GetParam());
};

TEST_P(EachShape, KernelsAndEncoderAgreeWithPlainLoops) { ExpectAllPass(shape_, kLengths); }

TEST_P(EachShape, ThePlainLoopsAgreeWithTheCpuBackend) {
  SyntheticEncoder model(shape_);
  const TemporaryFolder folder;
  nn::Embeddings& embeddings = model.encoder.embeddings;
  WriteBytes(folder.path() / "table", std::string(embeddings.table));
  const MappedFile file(folder.path() / "table");
  embeddings.file = &file;
  embeddings.table = file.bytes();

  nn::CpuBackend cpu(kernels::ChooseIsa(), 1);
  const std::vector<nn::Sequence> sequences = AwkwardBatch(model, kLengths);
  const std::vector<Rows> rows = EncodeEach(cpu, model.encoder, sequences);
  for (size_t i = 0; i < sequences.size(); ++i) {
    EXPECT_LT(RelativeError(rows[i], PlainEncode(model.encoder, sequences[i])), 1e-5) << i;
  }
}

INSTANTIATE_TEST_SUITE_P(Gpu, EachShape, ::testing::Range<size_t>(0, SmallShapes().size()));

TEST(GpuKernels, TakeRowsWiderThanUsual) {
  ExpectAllPass({.layers = 2, .width = 832, .ffn_width = 64, .heads = 13, .reach = 16}, {});
}

}  // namespace
}  // namespace xiyi::testing
