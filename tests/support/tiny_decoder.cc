#include "support/tiny_decoder.h"

#include <cmath>

#include "base/format.h"
#include "support/random.h"
#include "support/temporary_folder.h"

namespace xiyi::testing {
namespace {

// Byte-level BPE writes the bytes that are not printable as the characters from U+0100 on.
std::vector<std::string> ByteTokens() {
  std::vector<std::string> tokens;
  for (unsigned byte = 0, spare = 0x100; byte < 256; ++byte) {
    const bool printable = (byte > 32 && byte < 127) || (byte > 160 && byte != 173);
    const unsigned code = printable ? byte : spare++;
    tokens.push_back(code < 0x80 ? std::string{static_cast<char>(code)}
                                 : std::string{static_cast<char>(0xC0 | code >> 6),
                                               static_cast<char>(0x80 | (code & 0x3F))});
  }
  return tokens;
}

}  // namespace

Json TinyDecoder::Tokenizer() const {
  Json vocabulary = Json::object();
  for (const std::string& token : ByteTokens()) vocabulary.emplace(token, vocabulary.size());
  for (const char* token : {"th", "the", "in", "ing"}) vocabulary.emplace(token, vocabulary.size());
  Json added = Json::array();
  for (const std::string& token : special_tokens) {
    added.push_back(
        {{"id", TinyDecoder::kStart + added.size()}, {"content", token}, {"special", true}});
    for (const char* flag : {"single_word", "lstrip", "rstrip", "normalized"})
      added.back()[flag] = false;
  }
  const Json bytes = {{"type", "ByteLevel"},
                      {"add_prefix_space", false},
                      {"trim_offsets", true},
                      {"use_regex", true}};
  return {{"added_tokens", added},
          {"normalizer", nullptr},
          {"pre_tokenizer", bytes},
          {"decoder", bytes},
          {"model",
           {{"type", "BPE"}, {"vocab", vocabulary}, {"merges", {"t h", "th e", "i n", "in g"}}}}};
}

TinyDecoder::TinyDecoder(uint64_t width, uint64_t heads)
    : config({{"model_type", "hunyuan_v1_dense"},
              {"num_hidden_layers", 2},
              {"hidden_size", width},
              {"intermediate_size", 2 * width},
              {"num_attention_heads", heads},
              {"num_key_value_heads", 2},
              {"head_dim", 32},
              {"vocab_size", kVocabulary},
              {"max_position_embeddings", 8192},
              {"rms_norm_eps", 1e-5},
              {"rope_theta", 10000},
              {"rope_scaling", {{"type", "dynamic"}, {"alpha", 1000}}},
              {"tie_word_embeddings", true},
              {"eos_token_id", kEnd}}),
      special_tokens({"<｜hy_begin▁of▁sentence｜>", "<｜hy_end▁of▁sentence｜>", "<｜hy_User｜>",
                      "<｜hy_Assistant｜>", "<｜hy_place▁holder▁no▁2｜>",
                      "<｜hy_place▁holder▁no▁3｜>"}) {
  Random random(4);
  const auto matrix = [&](const std::string& name, uint64_t rows, uint64_t depth, float gain = 1) {
    weights[name + ".weight"] = {
        {rows, depth}, random.Normal(rows * depth, gain / std::sqrt(static_cast<float>(depth)))};
  };
  const auto norm = [&](const std::string& name, uint64_t size) {
    weights[name + ".weight"] = {{size}, random.Normal(size, 0.1F, 1)};
  };
  matrix("model.embed_tokens", kVocabulary, width, 2);
  norm("model.norm", width);
  for (const std::string layer : {"model.layers.0.", "model.layers.1."}) {
    norm(layer + "input_layernorm", width);
    matrix(layer + "self_attn.q_proj", heads * 32, width);
    matrix(layer + "self_attn.k_proj", 64, width);
    matrix(layer + "self_attn.v_proj", 64, width);
    norm(layer + "self_attn.query_layernorm", 32);
    norm(layer + "self_attn.key_layernorm", 32);
    matrix(layer + "self_attn.o_proj", width, heads * 32, 2);
    norm(layer + "post_attention_layernorm", width);
    matrix(layer + "mlp.gate_proj", 2 * width, width);
    matrix(layer + "mlp.up_proj", 2 * width, width);
    // Large, or with tied embeddings the model would only repeat its last token.
    matrix(layer + "mlp.down_proj", width, 2 * width, 4);
  }
}

TranslatorConfig TinyDecoder::Write(const std::filesystem::path& folder) const {
  std::map<std::string, TinyTensors> shards;
  Json index;
  for (const auto& [name, tensor] : weights) {
    const std::string shard = Formatted("model-0000{}-of-00002.safetensors", 1 + index.size() % 2);
    shards[shard][name] = tensor;
    index[name] = shard;
  }
  for (const auto& [name, tensors] : shards) WriteBytes(folder / name, ToSafetensors(tensors));
  WriteBytes(folder / "model.safetensors.index.json", Json{{"weight_map", index}}.dump());
  WriteBytes(folder / "config.json", config.dump());
  WriteBytes(folder / "tokenizer.json", Tokenizer().dump());
  TranslatorConfig loading;
  loading.model = folder;
  loading.cache_dir = folder / "cache";
  loading.threads = 2;
  return loading;
}

}  // namespace xiyi::testing
