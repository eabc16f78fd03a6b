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
  for (const auto& file : fs::directory_iterator(config.cache_dir)) {
    if (file.path().filename().string().starts_with("rex-fp32")) {
      EXPECT_EQ(file.file_size(), 0);
    }
  }
}

TEST(SelfCheck, WarnsOnFirstLoadOfWeightsThatInt8Ruins) {
  // One huge activation that fp32 multiplies by zero drowns its whole block in int8.
  TinyModel tiny = TinyModel::Rex();
  tiny.weights["plm.encoder.layer.1.intermediate.dense.bias"].values[0] = 30'000;
  std::vector<float>& next = tiny.weights["plm.encoder.layer.1.output.dense.weight"].values;
  for (size_t i = 0; i < next.size(); i += 256) next[i] = 0;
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
