#include <gmock/gmock.h>

#include "analysis/engine.h"
#include "support/temporary_folder.h"
#include "support/tiny_model.h"

namespace xiyi::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(SelfCheck, IsSilentAndLeavesNoFp32PackWhenInt8Agrees) {
  const TemporaryFolder folder;
  const Config config = TinyModel::Rex().Write(folder.path());
  EXPECT_THAT(analysis::Engine(config).warnings(), IsEmpty());
  std::vector<size_t> sizes;
  for (const auto& file : fs::directory_iterator(config.cache_dir)) {
    if (file.path().filename().string().starts_with("matrices-fp32"))
      sizes.push_back(file.file_size());
  }
  EXPECT_THAT(sizes, ElementsAre(0)) << "only the lock stays";
}

// With an activation that fp32 multiplies by zero, but which shares a block with others in int8.
TinyModel WithAnIgnoredActivation(float bias, float weight) {
  TinyModel tiny = TinyModel::Rex();
  tiny.weights["plm.encoder.layer.1.intermediate.dense.bias"].values[0] = bias;
  tiny.weights["plm.encoder.layer.1.intermediate.dense.weight"].values[0] = weight;
  std::vector<float>& next = tiny.weights["plm.encoder.layer.1.output.dense.weight"].values;
  for (size_t i = 0; i < next.size(); i += 256) next[i] = 0;
  return tiny;
}

TEST(SelfCheck, BalancingCuresAConstantOutlier) {
  const TemporaryFolder folder;
  const Config config = WithAnIgnoredActivation(30'000, 0).Write(folder.path());
  EXPECT_THAT(analysis::Engine(config).warnings(), IsEmpty());
}

TEST(SelfCheck, WarnsOnFirstLoadOfWeightsThatInt8Ruins) {
  const TinyModel tiny = WithAnIgnoredActivation(0, 1e7F);
  const TemporaryFolder folder;
  Config config = tiny.Write(folder.path());
  std::vector<std::string> warnings;
  config.on_warning = [&](std::string_view warning) { warnings.emplace_back(warning); };

  EXPECT_THAT(analysis::Engine(config).warnings(), ElementsAre(HasSubstr("--precision fp32")));
  const analysis::Engine again(config);
  EXPECT_EQ(warnings.size(), 1);
}

}  // namespace
}  // namespace xiyi::testing
