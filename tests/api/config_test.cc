#include "xiyi/config.h"

#include "support/errors.h"
#include "support/temporary_folder.h"

namespace xiyi::testing {
namespace {

class ConfigTest : public ::testing::Test {
 protected:
  Config Read(std::string_view json) const {
    WriteBytes(folder / "xiyi.json", json);
    return Config::FromFile(folder / "xiyi.json");
  }

  void ExpectRefused(std::string_view json, const std::string& cause) const {
    EXPECT_THAT([&] { Read(json); }, FailsWith(ErrorCode::kInvalidArgument, cause));
  }

  TemporaryFolder folder;
};

TEST_F(ConfigTest, ReadsBatching) {
  const Config config = Read(R"({"batching":{"max_batch_size":8,"preferred_batch_sizes":[2,4],
      "queue_delay_microseconds":50}})");
  EXPECT_EQ(config.batching.max_batch_size, 8);
  EXPECT_THAT(config.batching.preferred_batch_sizes, ::testing::ElementsAre(2, 4));
  EXPECT_EQ(config.batching.queue_delay_microseconds, 50);
}

// Users store such files, so every key here must keep working.
TEST_F(ConfigTest, ReadsEveryKey) {
  std::filesystem::create_directory(folder / "模型");
  const Config config = Read(
      "\uFEFF{\r\n"
      R"("model":"模型","adapter":"a.safetensors","cache_dir":"/var/c",
      "precision":"fp32","threads":3,"instruction_set":"avx2","verify_cache":true,"batch_tokens":4,
      "goal":"throughput","workers":2,"pin_threads":false,
      "queue_capacity":5,"extract_window":6,"classify_window":7,"labels_per_pass":8,
      "rex_children_near_parent":true,"limits":{"max_text_bytes":9,"max_labels":10,"max_depth":11,
      "max_fan_out":12,"max_spans":13}})");
  EXPECT_EQ(config.model, folder / "模型");
  EXPECT_EQ(config.adapter, folder / "a.safetensors");
  EXPECT_EQ(config.cache_dir, "/var/c");
  EXPECT_EQ(config.precision, Precision::kFp32);
  EXPECT_EQ(config.goal, Goal::kThroughput);
  EXPECT_EQ(config.workers, 2);
  EXPECT_FALSE(config.pin_threads);
  EXPECT_EQ(config.instruction_set, "avx2");
  EXPECT_TRUE(config.verify_cache && config.rex_children_near_parent);
  const Limits& limits = config.limits;
  EXPECT_THAT(
      (std::array{config.threads, config.batch_tokens, config.queue_capacity, config.extract_window,
                  config.classify_window, config.labels_per_pass, limits.max_text_bytes,
                  limits.max_labels, limits.max_depth, limits.max_fan_out, limits.max_spans}),
      ::testing::ElementsAre(3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13));
  EXPECT_EQ(Read(R"({"model":"rex"})").model, "rex");
}

TEST_F(ConfigTest, NamesWhatIsWrong) {
  ExpectRefused(R"({"thread":2})", "unknown key \"thread\"");
  ExpectRefused(R"({"limits":{"threads":2}})", "limits has an unknown key \"threads\"");
  ExpectRefused(R"({"threads":-1})", "threads must be a whole number");
  ExpectRefused(R"({"precision":"int4"})", "precision must be");
  ExpectRefused(R"({"goal":"speed"})", "goal must be");
  ExpectRefused("[]", "must be a JSON object");
  ExpectRefused("{", "not valid JSON");
}

}  // namespace
}  // namespace xiyi::testing
