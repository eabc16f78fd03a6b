#include "models/gguf/reader.h"

#include "models/decoder_source.h"
#include "support/errors.h"
#include "support/random.h"
#include "support/tiny_gguf.h"

namespace xiyi::testing {
namespace {

class ReaderTest : public ::testing::Test {
 protected:
  static models::DecoderSource Open(std::string_view bytes) {
    return models::OpenGgufDecoder(std::make_shared<const gguf::Reader>(bytes, "tiny.gguf"));
  }

  static void ExpectRefused(const std::string& bytes, const std::string& cause) {
    EXPECT_THAT([&] { Open(bytes); }, FailsWith(ErrorCode::kModel, cause));
  }

  // The file, with a number of 8 bytes that lies `after` bytes past the end of `name`.
  std::string With(const std::string& name, size_t after, uint64_t number) const {
    return std::string(bytes_).replace(bytes_.find(name) + name.size() + after, sizeof number,
                                       reinterpret_cast<const char*>(&number), sizeof number);
  }

  TinyGguf tiny_{"llama", {"Q4_K", "Q8_0", "Q6_K", "Q5_K"}};
  const std::string bytes_ = tiny_.Bytes();
  const size_t header_bytes_ = bytes_.find(tiny_.tensors.begin()->second.bytes);
};

TEST_F(ReaderTest, ReadsVersionsTwoAndThree) {
  EXPECT_EQ(Open(bytes_).shape.ffn_width, 512);
  tiny_.version = 2;
  EXPECT_THAT(Open(tiny_.Bytes()).end_tokens, ::testing::ElementsAre(TinyDecoder::kEnd));
  for (const auto& [version, cause] :
       {std::pair{1, "version 1"}, {4, "version 4"}, {3 << 24, "big-endian"}}) {
    tiny_.version = version;
    ExpectRefused(tiny_.Bytes(), cause);
  }
}

TEST_F(ReaderTest, SaysWhatAnotherKindOfFileIs) {
  ExpectRefused("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer");
  ExpectRefused("<!DOCTYPE html>", "tiny.gguf is not a GGUF file");
  tiny_.keys["split.count"] = 3;
  ExpectRefused(tiny_.Bytes(), "one of 3 parts");
}

TEST_F(ReaderTest, AFileCutAnywhereIsTruncated) {
  for (size_t size = 0; size < header_bytes_ + 40; size += size < 40 ? 1 : 53) {
    ExpectRefused(bytes_.substr(0, size), "is truncated");
  }
  ExpectRefused(bytes_.substr(0, bytes_.size() - 1), Formatted("of its {} bytes", bytes_.size()));
}

TEST_F(ReaderTest, ChecksEveryCountSizeAndOffset) {
  const std::string tensor = "blk.0.attn_q.weight";
  for (const uint64_t huge : {uint64_t{1} << 60, ~uint64_t{0}}) {
    ExpectRefused(With("GGUF", 4, huge), "tensors are over the limit");
    ExpectRefused(With("GGUF", 12, huge), "keys are over the limit");
    ExpectRefused(With("general.name", 4, huge), "its header is longer than");
    ExpectRefused(With("tokenizer.ggml.tokens", 8, huge), "tokens are over the limit");
    ExpectRefused(With(tensor, 12, huge), "has a dimension of");
    ExpectRefused(With(tensor, 24, huge), "cannot begin at");
  }
  ExpectRefused(With(tensor, 0, 5), "has 5 dimensions");
  ExpectRefused(With(tensor, 4, 0), "has a dimension of 0");
  ExpectRefused(With(tensor, 4, 100), "has rows of 100");
  ExpectRefused(With(tensor, 24, 0), "cannot begin at 0");
  ExpectRefused(With("general.name", 0, 13), "general.name has no known type");
  tiny_.keys["general.alignment"] = 48;
  ExpectRefused(tiny_.Bytes(), "general.alignment is 48");
}

TEST_F(ReaderTest, NamesAnyOtherTypeAndItsTensor) {
  for (const auto& [type, name] :
       {std::pair{6, "Q5_0"}, {16, "IQ2_XXS"}, {42, "42 (such as Tencent's"}, {999, "999"}}) {
    tiny_.tensors["blk.1.attn_v.weight"].type = type;
    ExpectRefused(tiny_.Bytes(), Formatted("blk.1.attn_v.weight in the type {}", name));
  }
}

TEST_F(ReaderTest, NamesASettingThatIsNotImplemented) {
  const Json changes = {{"general.architecture", "hy_v3"},
                        {"general.type", "adapter"},
                        {"llama.expert_count", 8},
                        {"llama.rope.scaling.type", "yarn"},
                        {"llama.rope.scaling.factor", 2.0},
                        {"llama.rope.scaling.alpha", 2.0},
                        {"llama.rope.dimension_count", 16},
                        {"llama.rope.freq_base", NAN},
                        {"llama.attention.value_length", 64},
                        {"llama.attention.head_count_kv", {2, 2}},
                        {"llama.attention.layer_norm_rms_epsilon", NAN},
                        {"tokenizer.ggml.model", "llama"},
                        {"tokenizer.ggml.pre", "tekken"},
                        {"tokenizer.ggml.eos_token_id", 270}};
  const Json sound = tiny_.keys;
  for (const auto& [key, value] : changes.items()) {
    tiny_.keys = sound;
    tiny_.keys[key] = value;
    ExpectRefused(tiny_.Bytes(), key);
  }
  tiny_.keys = sound;
  tiny_.keys.erase("llama.block_count");
  ExpectRefused(tiny_.Bytes(), "llama.block_count");
}

TEST_F(ReaderTest, NamesATensorThatIsSpareWrongOrMissing) {
  tiny_.tensors["blk.0.attn_q.bias"] = tiny_.tensors["output_norm.weight"];
  ExpectRefused(tiny_.Bytes(), "blk.0.attn_q.bias, and biases are not implemented");
  tiny_.tensors["blk.0.ffn_up.weight"].shape = {256, 512};
  ExpectRefused(tiny_.Bytes(), "blk.0.ffn_up.weight has the shape [256, 512], not [512, 256]");
  tiny_.tensors.erase("output_norm.weight");
  ExpectRefused(tiny_.Bytes(), "has no tensor output_norm.weight");
}

TEST_F(ReaderTest, ADamagedHeaderLoadsOrIsAnError) {
  Random random(11);
  int refused = 0;
  for (int trial = 0; trial < 600; ++trial) {
    const std::string damaged = random.Damage(bytes_, header_bytes_);
    try {
      const models::DecoderSource source = Open(damaged);
      source.compile_tokenizer();
      for (const auto& [role, tensor] : source.tensors) {
        EXPECT_EQ(tensor.Floats(tensor.rows - 1, 1).size(), tensor.depth);
      }
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kModel);
      EXPECT_THAT(error.what(), ::testing::HasSubstr("tiny.gguf"));
      ++refused;
    }
  }
  EXPECT_GT(refused, 300);
  EXPECT_LT(refused, 600);
}

}  // namespace
}  // namespace xiyi::testing
