#include "hub/helpers.h"
#include "models/decoder_files.h"
#include "support/tiny_gguf.h"

namespace xiyi::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// Each file's name is also its general.name, so that the aliases show which was opened.
MockHub::Files GgufFiles(const std::vector<std::string>& names) {
  MockHub::Files files = {{"README.md", "unwanted"}};
  TinyGguf tiny("hunyuan-dense", {"Q4_K"});
  for (const std::string& name : names) {
    tiny.keys["general.name"] = name;
    files[name] = tiny.Bytes();
  }
  return files;
}

MockHub::Files CheckpointFiles() {
  const TemporaryFolder folder;
  TinyDecoder().Write(folder.path());
  MockHub::Files files;
  for (const std::string& name : Tree(folder.path())) files[name] = ReadBytes(folder / name);
  return files;
}

// Empty for a checkpoint.
std::string Opened(const std::string& model, TranslatorConfig config = {}) {
  config.model = model;
  const std::string aliases = models::DecoderFiles(config).aliases();
  return aliases.substr(0, aliases.find('/'));
}

TEST(LocalFiles, AFolderGivesItsCheckpointOrTheChosenFile) {
  const TemporaryFolder folder;
  const std::string path = folder.path();
  const auto add = [&](const MockHub::Files& files) {
    for (const auto& [name, bytes] : files) WriteBytes(folder / name, bytes);
  };
  EXPECT_THAT([&] { Opened(path); }, FailsWith(ErrorCode::kModel, "and no GGUF file"));
  add(GgufFiles({"m.BF16.gguf", "mmproj-F16.gguf", "._m.BF16.gguf"}));
  EXPECT_EQ(Opened(path), "m.BF16.gguf");
  add(GgufFiles({"m-f16.GGUF"}));
  EXPECT_THAT([&] { Opened(path); }, FailsWith(ErrorCode::kModel, ": m-f16.GGUF, m.BF16.gguf"));
  EXPECT_EQ(Opened(path + ":F16"), "m-f16.GGUF");
  add(GgufFiles({"m-q4_k_m.gguf"}));
  EXPECT_EQ(Opened(path), "m-q4_k_m.gguf");
  EXPECT_EQ(Opened(path + "/m.BF16.gguf"), "m.BF16.gguf");
  EXPECT_THAT([&] { Opened(path + "/m.BF16.gguf:Q8_0"); },
              FailsWith(ErrorCode::kModel, "one file"));
  add(GgufFiles({"other-Q4_K_M.gguf"}));
  EXPECT_THAT([&] { Opened(path); }, FailsWith(ErrorCode::kModel, "several GGUF files"));
  EXPECT_EQ(Opened(path + ":other-Q4_K_M.gguf"), "other-Q4_K_M.gguf");
  add(CheckpointFiles());
  EXPECT_EQ(Opened(path), "");
  EXPECT_EQ(Opened(path + ":bf16"), "m.BF16.gguf");
}

// Resumable outputs record it.
TEST(LocalFiles, TheFingerprintIsOfTheContent) {
  const TemporaryFolder folder;
  const TinyGguf tiny("llama", {"Q4_K"});
  Config caching;
  caching.cache_dir = folder / "cache";
  for (const char* name : {"a.gguf", "sha256-0f"}) {
    EXPECT_EQ(models::DecoderFiles(tiny.Write(folder / name)).Fingerprint(models::Cache(caching)),
              Formatted("model.gguf {}\n", hub::Sha256(tiny.Bytes())));
  }
  std::string expected;
  const TranslatorConfig config = TinyDecoder().Write(folder.path());
  for (const char* name : {"config.json", "tokenizer.json", "model-00001-of-00002.safetensors",
                           "model-00002-of-00002.safetensors"}) {
    expected += Formatted("{} {}\n", name, hub::Sha256(ReadBytes(folder / name)));
  }
  EXPECT_EQ(models::DecoderFiles(config).Fingerprint(models::Cache(caching)), expected);
}

// The parameter is whether the hub is ModelScope.
class FetchingTest : public ::testing::TestWithParam<bool> {
 protected:
  void Serve(const MockHub::Files& files, const std::string& commit = "abc") {
    mock_.emplace(GetParam() ? "Tencent-Hunyuan/HY-MT1.5-1.8B" : "tencent/HY-MT1.5-1.8B",
                  GetParam() ? "master" : commit, files);
    if (!home_) home_.emplace(mock_->url());
    for (const char* name : {"HF_ENDPOINT", "MODELSCOPE_ENDPOINT"}) SetVariable(name, mock_->url());
  }

  std::vector<std::string> Downloaded() const {
    std::vector<std::string> names;
    for (const HttpRequest& request : mock_->requests()) {
      const std::string name = request.target.substr(request.target.find_last_of("/=") + 1);
      if (fs::path(name).has_extension()) names.push_back(name);
    }
    return names;
  }

  const std::string model_ =
      GetParam() ? "modelscope:tencent/HY-MT1.5-1.8B" : "tencent/HY-MT1.5-1.8B";
  std::optional<MockHub> mock_;
  std::optional<TemporaryHome> home_;
};

TEST_P(FetchingTest, DownloadsOnlyTheChosenFileAndThenNeedsNoNetwork) {
  Serve(GgufFiles({"Hy-Q4_K_M.gguf", "Hy-Q6_K.gguf", "HY-Q8_0.gguf"}));
  TranslatorConfig config;
  std::vector<size_t> warned_after;
  config.on_warning = [&](std::string_view warning) {
    EXPECT_THAT(std::string(warning), ::testing::HasSubstr("Community License"));
    warned_after.push_back(mock_->requests().size());
  };
  EXPECT_EQ(Opened(model_ + ":q8_0", config), "HY-Q8_0.gguf");
  EXPECT_THAT(warned_after, ElementsAre(0));
  EXPECT_EQ(Opened(model_), "Hy-Q4_K_M.gguf");
  EXPECT_THAT(Downloaded(), ElementsAre("HY-Q8_0.gguf", "Hy-Q4_K_M.gguf"));

  const size_t requests = mock_->requests().size();
  EXPECT_EQ(Opened(model_ + ":Q8_0"), "HY-Q8_0.gguf");
  EXPECT_EQ(Opened(model_), "Hy-Q4_K_M.gguf");
  SetVariable("HF_HUB_OFFLINE", "1");
  EXPECT_THAT([&] { Opened(model_ + ":Q6_K"); },
              FailsWith(ErrorCode::kNetwork, ":Q6_K is missing"));
  EXPECT_EQ(mock_->requests().size(), requests);
}

TEST_P(FetchingTest, TakesTheOnlyFileAndKeepsItWhenTheRepositoryMovesOn) {
  Serve(GgufFiles({"m-Q8_0.gguf"}));
  EXPECT_EQ(Opened(model_), "m-Q8_0.gguf");
  Serve(GgufFiles({"m-Q8_0.gguf", "m-Q6_K.gguf"}), "def");
  EXPECT_EQ(Opened(model_), "m-Q8_0.gguf");
  EXPECT_THAT(mock_->requests(), IsEmpty());
  EXPECT_EQ(Opened(model_ + ":Q6_K"), "m-Q6_K.gguf");
  SetVariable("HF_HUB_OFFLINE", "1");
  EXPECT_EQ(Opened(model_ + ":Q8_0"), "m-Q8_0.gguf");
}

TEST_P(FetchingTest, RefusesBeforeDownloading) {
  Serve({{"m-Q8_0-00001-of-00002.gguf", "x"}, {"m-IQ2.gguf", "x"}, {"m-1.25bit.gguf", "x"}});
  for (const auto& [type, cause] : {std::pair{"", "no GGUF file of the type Q4_K_M"},
                                    {":Q6_K", "m-1.25bit.gguf, m-IQ2.gguf"},
                                    {":iq2", "a type that xiyi does not read"},
                                    {":1.25bit", "a type that xiyi does not read"},
                                    {":m-Q8_0-00001-of-00002", "a split model"}}) {
    EXPECT_THAT([&] { Opened(model_ + type); }, FailsWith(ErrorCode::kModel, cause));
  }
  EXPECT_THAT(Downloaded(), IsEmpty());
}

TEST_P(FetchingTest, PrefersACheckpointUnlessATypeIsGiven) {
  MockHub::Files files = GgufFiles({"m-Q4_K_M.gguf"});
  files.merge(CheckpointFiles());
  Serve(files);
  EXPECT_EQ(Opened(model_ + ":Q4_K_M"), "m-Q4_K_M.gguf");
  EXPECT_EQ(Opened(model_), "");
  EXPECT_EQ(Downloaded().size(), files.size() - 1);
  SetVariable("HF_HUB_OFFLINE", "1");
  EXPECT_EQ(Opened(model_), "");
}

TEST_P(FetchingTest, UsesAndRepairsWhatPythonFetched) {
  const MockHub::Files files = GgufFiles({"m-Q4_K_M.gguf", "m-Q8_0.gguf"});
  Serve(files);
  const fs::path hugging_face =
      home_->path() / ".cache/huggingface/hub/models--tencent--HY-MT1.5-1.8B";
  WriteBytes(hugging_face / "refs/main", "abc");
  const fs::path file =
      (GetParam() ? home_->path() /
                        ".cache/modelscope/models/Tencent-Hunyuan--HY-MT1.5-1.8B/snapshots/master"
                  : hugging_face / "snapshots/abc") /
      "m-Q8_0.gguf";
  WriteBytes(file, files.at("m-Q8_0.gguf"));
  EXPECT_EQ(Opened(model_ + ":Q8_0"), "m-Q8_0.gguf");
  EXPECT_THAT(mock_->requests(), IsEmpty());
  EXPECT_EQ(Opened(model_), "m-Q4_K_M.gguf");

  fs::resize_file(file, 100'000);
  EXPECT_THAT([&] { Opened(model_ + ":Q8_0"); }, FailsWith(ErrorCode::kModel, "is truncated"));
  TranslatorConfig pull;
  pull.verify_cache = true;
  EXPECT_EQ(Opened(model_ + ":Q8_0", pull), "m-Q8_0.gguf");
}

INSTANTIATE_TEST_SUITE_P(BothHubs, FetchingTest, ::testing::Bool());

}  // namespace
}  // namespace xiyi::testing
