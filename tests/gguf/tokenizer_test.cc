#include "models/gguf/tokenizer.h"

#include <gtest/gtest.h>

#include "models/tokenizers/byte_bpe.h"
#include "support/random.h"
#include "support/tiny_gguf.h"

namespace xiyi::testing {
namespace {

class GgufTokenizerTest : public ::testing::Test {
 protected:
  text::ByteBpe Compile() {
    const std::string bytes = tiny_.Bytes();
    tables_ = gguf::CompileTokenizer(gguf::Reader(bytes, "tiny.gguf"));
    return text::ByteBpe(tables_);
  }

  void Add(const std::string& token, int type = 1) {
    tiny_.keys["tokenizer.ggml.tokens"].push_back(token);
    tiny_.keys["tokenizer.ggml.token_type"].push_back(type);
  }

  // The tokens' bytes, with a bar after each.
  std::string Pieces(const std::string& pre, std::string_view text) {
    tiny_.keys["tokenizer.ggml.pre"] = pre;
    const text::ByteBpe tokenizer = Compile();
    std::string pieces;
    for (const int32_t id : tokenizer.Ids(text)) pieces.append(tokenizer.BytesOf(id)) += '|';
    return pieces;
  }

  TinyGguf tiny_{"hunyuan-dense", {"Q4_K"}};
  std::string tables_;
};

TEST_F(GgufTokenizerTest, GivesTheIdsOfTokenizerJson) {
  const std::string tables = text::ByteBpe::Compile(tiny_.model.Tokenizer().dump(), "");
  const text::ByteBpe original(tables);
  const text::ByteBpe stored = Compile();
  Random random(5);
  for (int trial = 0; trial < 200; ++trial) {
    const std::string text = random.Text(8) + " the thing<｜hy_User｜>[PAD]" + random.Text(8);
    EXPECT_EQ(stored.Ids(text), original.Ids(text));
  }
  for (int32_t id = 0; id < 270; ++id) EXPECT_EQ(stored.BytesOf(id), original.BytesOf(id));
  EXPECT_EQ(stored.IdOfAdded("<｜hy_User｜>"), TinyDecoder::kUser);
}

TEST_F(GgufTokenizerTest, SplitsAsItsPreTokenizerDoes) {
  for (std::string merge : {"1 2", "12 3", "123 4", "' S", ". a", "Ã ©"}) {
    tiny_.keys["tokenizer.ggml.merges"].push_back(merge);
    std::erase(merge, ' ');
    Add(merge);
  }
  Add("xy");  // No merge makes it.
  constexpr std::string_view kText = "1234x'S\n.a\nxy";
  EXPECT_EQ(Pieces("gpt-2", kText), "1234|x|'|S|\n|.|a|\n|x|y|");
  EXPECT_EQ(Pieces("smollm", kText), "1|2|3|4|x|'|S|\n|.|a|\n|x|y|");
  EXPECT_EQ(Pieces("hunyuan-dense", kText), "123|4|x|'S|\n|.a|\n|x|y|");
  EXPECT_EQ(Pieces("hunyuan", kText), "1|2|3|4|x|'S|\n|.a|\n|x|y|");
  EXPECT_EQ(Pieces("llama-bpe", kText), "123|4|x|'S|\n|.a|\n|xy|");
  EXPECT_EQ(Pieces("qwen2", "12e\u0301"), "1|2|\u00E9|");
  EXPECT_EQ(Pieces("hunyuan", "e\u0301"), "e|\xCC|\x81|");
}

TEST_F(GgufTokenizerTest, AUsersTokenIsPlainText) {
  Add("é b", 4);
  EXPECT_EQ(Pieces("gpt-2", "aé bc"), "a|é b|c|");
}

}  // namespace
}  // namespace xiyi::testing
