#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <future>

#include "models/model.h"
#include "models/packed_decoder.h"
#include "support/errors.h"
#include "support/temporary_folder.h"
#include "support/tiny_decoder.h"
#include "support/tiny_model.h"

namespace xiyi::testing {
namespace {

using ::testing::IsEmpty;
using ::testing::SizeIs;

class LoadingTest : public ::testing::Test {
 protected:
  models::Model Load() const {
    kernels::Device device(kernels::ChooseIsa(), 1);
    return models::LoadModel(config, device);
  }

  // Writes `tiny` as it now is.
  void ExpectRefused(const std::string& cause) {
    config = tiny.Write(folder.path());
    EXPECT_THAT([&] { Load(); }, FailsWith(ErrorCode::kModel, cause));
    tiny = TinyModel::Adapted();
  }

  TemporaryFolder folder;
  TinyModel tiny = TinyModel::Adapted();
  Config config = tiny.Write(folder.path());
};

TEST_F(LoadingTest, PacksOnceForEachPrecisionAndAdapter) {
  EXPECT_THAT(Load().built, SizeIs(4));
  EXPECT_THAT(Load().built, IsEmpty());
  tiny.adapter["extract.end.kb"].values[0] += 1;
  tiny.Write(folder.path());
  EXPECT_THAT(Load().built, SizeIs(2)) << "another adapter shares the base";
  tiny.weights["deberta.encoder.LayerNorm.bias"].values[0] += 1;
  tiny.Write(folder.path());
  EXPECT_THAT(Load().built, SizeIs(4));
  config.precision = Precision::kFp32;
  EXPECT_THAT(Load().built, SizeIs(2)) << "both precisions share the frame";
}

TEST_F(LoadingTest, BothPartsShareTheMatricesThatNeitherChanges) {
  const models::Model model = Load();
  const auto& adapted = std::get<models::AdaptedModel>(model.weights);
  EXPECT_EQ(adapted.extractor.layers[0].qkv.strips, adapted.classifier.layers[0].qkv.strips);
  EXPECT_NE(adapted.extractor.layers[1].qkv.strips, adapted.classifier.layers[1].qkv.strips);
}

TEST_F(LoadingTest, ADamagedPackIsBuiltAgain) {
  const fs::path pack = Load().built.at(2);
  const std::string sound = ReadBytes(pack);
  std::vector<std::string> damaged = {"", sound.substr(0, sound.size() / 2), sound + "x"};
  for (const size_t back : {1, 17, 25, 40, 100, 100'000}) {
    damaged.push_back(sound);
    damaged.back()[sound.size() - back] ^= 1;
  }
  for (const std::string& bytes : damaged) {
    WriteBytes(pack, bytes);
    EXPECT_THAT(Load().built, SizeIs(1));
  }
  WriteBytes(pack, sound);
  EXPECT_THAT(Load().built, IsEmpty()) << "a sound copy is kept";
}

TEST_F(LoadingTest, VerifyingFindsDamageThatLeftNoTrace) {
  const fs::path pack = Load().built.at(2);
  const auto sealed = fs::last_write_time(pack);
  WriteBytes(pack, ReadBytes(pack).replace(1000, 4, "rot!"));
  fs::last_write_time(pack, sealed);
  config.verify_cache = true;
  EXPECT_THAT(Load().built, SizeIs(1));
}

TEST_F(LoadingTest, AFullDiskLeavesNothingBehind) {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{100'000, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THAT([&] { Load(); }, FailsWith(ErrorCode::kIo, "cannot write"));
  setrlimit(RLIMIT_FSIZE, &usual);
  for (const auto& file : fs::directory_iterator(config.cache_dir)) {
    if (file.is_regular_file()) {
      EXPECT_EQ(file.file_size(), 0) << file;
    }
  }
  EXPECT_THAT(Load().built, SizeIs(4));
}

TEST_F(LoadingTest, RivalsBuildEachPackOnce) {
  std::vector<std::future<models::Model>> loads(4);
  for (auto& load : loads) load = std::async(std::launch::async, [&] { return Load(); });
  size_t built = 0;
  for (auto& load : loads) built += load.get().built.size();
  EXPECT_EQ(built, 4);
}

// Overwrites each file that `load` reads, in place, once packing has begun.
template <typename AnyConfig>
void ExpectOverwritesRefused(const fs::path& folder, AnyConfig config, const auto& load) {
  size_t files = 0;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    const std::string name = file.filename();
    if (name != "config.json" && name != "tokenizer.json" && name != "vocab.txt" &&
        !(name.starts_with("model") && name.ends_with(".safetensors"))) {
      continue;
    }
    ++files;
    const std::string sound = ReadBytes(file);
    for (const std::string& bytes : {std::string(), std::string(sound.size(), '\0')}) {
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
      config.on_progress = [&](std::string_view, uint64_t, uint64_t) { WriteBytes(file, bytes); };
      EXPECT_THAT([&] { load(config); }, FailsWith(ErrorCode::kIo, name + " changed while"));
      WriteBytes(file, sound);
    }
  }
  EXPECT_GE(files, 3);
  bool packs = false;
  config.on_progress = [&](std::string_view, uint64_t, uint64_t) { packs = true; };
  load(config);
  EXPECT_TRUE(packs) << "no pack of mixed weights was kept";
}

TEST_F(LoadingTest, AFileOverwrittenWhileItIsPackedFailsTheLoadAndLeavesNoPack) {
  kernels::Device device(kernels::ChooseIsa(), 1);
  ExpectOverwritesRefused(folder.path(), config,
                          [&](const Config& now) { models::LoadModel(now, device); });
  const TemporaryFolder other;
  const TranslatorConfig decoder = TinyDecoder().Write(other.path());
  ExpectOverwritesRefused(decoder.model, decoder, [&](const TranslatorConfig& now) {
    models::LoadLanguageModel(now, device);
  });
}

TEST_F(LoadingTest, ALoadedModelMapsNothingButPacks) {
  const models::Model model = Load();
  std::ifstream maps("/proc/self/maps");
  size_t packs = 0;
  for (std::string line; std::getline(maps, line);) {
    if (line.find(folder.path()) == std::string::npos) continue;
    EXPECT_THAT(line, ::testing::HasSubstr(config.cache_dir));
    ++packs;
  }
  EXPECT_GE(packs, 3);
}

TEST_F(LoadingTest, NamesAMissingOrTruncatedFile) {
  const auto loading = [&] { Load(); };
  fs::resize_file(folder / "model.safetensors", 100'000);
  EXPECT_THAT(loading, FailsWith(ErrorCode::kModel, "model.safetensors is truncated"));
  fs::remove(folder / "model.safetensors");
  EXPECT_THAT(loading,
              FailsWith(ErrorCode::kModel, "has no model.safetensors or pytorch_model.bin"));
  config.model = folder / "absent";
  EXPECT_THAT(loading, FailsWith(ErrorCode::kModel, "nor an existing folder"));
}

TEST_F(LoadingTest, NamesASettingThatItCannotHonour) {
  tiny.config["model_type"] = "bert";
  ExpectRefused("model_type is \"bert\"");
  tiny.config["hidden_act"] = "relu";
  ExpectRefused("hidden_act");
  tiny.config["num_attention_heads"] = 3;
  ExpectRefused("num_attention_heads");
  tiny.config["num_hidden_layers"] = "3";
  ExpectRefused("num_hidden_layers");
  tiny.config["intermediate_size"] = 512;
  ExpectRefused("has the shape [256");
  tiny.weights["deberta.embeddings.word_embeddings.weight"].shape[0] = 100;
  ExpectRefused("word_embeddings");
  tiny.tokenizer_files["tokenizer.json"] = R"({"model":{"type":"BPE"}})";
  ExpectRefused("not a Unigram tokenizer");
}

TEST_F(LoadingTest, RefusesAnAdapterThatDoesNotFit) {
  tiny.adapter_metadata.erase("format");
  ExpectRefused("not an xiyi adapter");
  tiny.adapter_metadata["classify_offset"] = "1,5";
  ExpectRefused("classify_offset is \"1,5\", which is not a number");
  tiny.adapter_metadata["extract_scale"] = "0";
  ExpectRefused("extract_scale must be above 0");
  tiny.adapter_metadata["version"] = "99";
  ExpectRefused("version \"99\"");
  tiny.adapter_metadata["extract_layers"] = "4";
  ExpectRefused("extract_layers is 4, not from 2 to 3");
  tiny.adapter_metadata["extract_separate_layers"] = "2";
  ExpectRefused("extract_separate_layers is 2, not from 0 to 1");
  tiny.adapter_metadata["classify_separate_layers"] = "-1";
  ExpectRefused("classify_separate_layers is -1, not from 0 to 2");
  tiny.adapter["extract.encoder.layer.2.output.dense.a"] = {{1}, {0}};
  ExpectRefused("layer.2.output.dense.a has no place");
  tiny.adapter.erase("classify.encoder.layer.2.output.dense.b");
  ExpectRefused("no tensor classify.encoder.layer.2.output.dense.b");
  tiny.adapter.clear();
  ExpectRefused("it was trained for MoritzLaurer/mDeBERTa");
}

}  // namespace
}  // namespace xiyi::testing
