#include <gmock/gmock.h>

#include "support/temporary_folder.h"
#include "support/tiny_model.h"
#include "xiyi/c.h"
#include "xiyi/xiyi.h"

namespace xiyi::testing {
namespace {

TEST(Mask, WorksWithEachFamilyAndAFailedTextIsEmpty) {
  for (const TinyModel& model : {TinyModel::Adapted(), TinyModel::Rex()}) {
    const TemporaryFolder folder;
    Config config = model.Write(folder.path());
    config.limits.max_text_bytes = 100;
    SemanticAnalyzer analyzer(config);
    const std::string text = "😀打13812345678";
    const Masked masked = analyzer.Mask(text, {.threshold = 1});
    EXPECT_EQ(masked.text, "😀打[手机号]");
    EXPECT_THAT(masked.spans,
                ::testing::ElementsAre(::testing::FieldsAre(MaskKind::kMobile, 7, 18, 2, 7)));

    const std::vector<Masked> all = analyzer.MaskBatch({text + std::string(100, '.'), text});
    EXPECT_EQ(all[0].error.value().code(), ErrorCode::kLimitExceeded);
    EXPECT_EQ(all[0].text, "");
    EXPECT_EQ(all[1].text, analyzer.Mask(text).text);
    EXPECT_THROW(analyzer.Mask(text, {.threshold = 2}), Error);
  }
}

TEST(Mask, IsInTheCInterface) {
  const TemporaryFolder folder;
  const Config config = TinyModel::Adapted().Write(folder.path());
  const Json settings = {
      {"model", config.model}, {"adapter", config.adapter}, {"cache_dir", config.cache_dir}};
  xiyi_analyzer* analyzer = nullptr;
  ASSERT_EQ(xiyi_analyzer_new(settings.dump().c_str(), &analyzer), nullptr);
  xiyi_masked* masked = nullptr;
  ASSERT_EQ(
      xiyi_mask(analyzer, "13812345678", 11, R"({"style":"partial","kinds":["mobile"]})", &masked),
      nullptr);
  EXPECT_STREQ(xiyi_masked_text(masked, nullptr), "138****5678");
  EXPECT_STREQ(xiyi_masked_json(masked),
               R"({"masked":"138****5678","spans":[{"type":"mobile","start":0,"end":11}]})");
  xiyi_masked_free(masked);

  xiyi_error* error = xiyi_mask(analyzer, "", 0, R"({"kinds":[]})", &masked);
  EXPECT_EQ(xiyi_error_code(error), XIYI_INVALID_ARGUMENT);
  EXPECT_EQ(masked, nullptr);
  xiyi_error_free(error);
  xiyi_analyzer_free(analyzer);
}

}  // namespace
}  // namespace xiyi::testing
