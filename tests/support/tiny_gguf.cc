#include "support/tiny_gguf.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "support/temporary_folder.h"

namespace xiyi::testing {
namespace {

template <typename Number>
std::string Raw(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

// Appends seeded weights in one type, both as a file's bytes and as what they stand for.
class SeededWeights {
 public:
  SeededWeights(std::string& bytes, std::vector<float>& values, uint64_t seed)
      : bytes_(bytes), values_(values), state_(seed) {}

  // Appends a block or a run of weights, of about this deviation. Returns the type's number.
  uint32_t Append(const std::string& type, float deviation) {
    if (type == "Q8_0") return AppendQ8(deviation);
    if (type == "Q6_K") return AppendQ6(deviation);
    if (type == "Q4_K" || type == "Q5_K") return AppendNibbles(type == "Q5_K", deviation);
    const uint32_t number = type == "F16" ? 1 : type == "BF16" ? 30 : 0;
    for (int i = 0; i < 256; ++i) {
      const float value = Uniform() * deviation * 1.7F;
      const auto bits = std::bit_cast<uint32_t>(value);
      if (number == 30) Store<uint16_t>(bits >> 16);
      if (number == 0) Store(bits);
      values_.push_back(number == 1 ? Half(value)
                                    : std::bit_cast<float>(number == 30 ? bits >> 16 << 16 : bits));
    }
    return number;
  }

 private:
  // Far quicker than <random>, for a million weights.
  uint32_t Next() {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return state_ >> 32;
  }

  // From -1 to 1.
  float Uniform() { return static_cast<float>(Next()) * 0x1p-31F - 1; }

  template <typename Number>
  void Store(Number number) {
    bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
  }

  // Appends a half near `value`, and returns it.
  float Half(float value) {
    const int exponent = std::max(std::ilogb(value), -14);
    const auto steps = static_cast<int>(std::ldexp(std::abs(value), 10 - exponent));
    Store<uint16_t>((value < 0 ? 0x8000 : 0) + ((exponent + 14) << 10) + steps);
    return std::copysign(std::ldexp(static_cast<float>(steps), exponent - 10), value);
  }

  float Unit(float size) { return Half(size * (1 + Uniform() / 5)); }

  std::vector<int> Seeded(size_t count) {
    std::vector<int> bytes(count);
    for (int& byte : bytes) {
      byte = static_cast<int>(Next() >> 24);
      bytes_ += static_cast<char>(byte);
    }
    return bytes;
  }

  static float Signed(int byte) { return static_cast<float>(byte < 128 ? byte : byte - 256); }

  uint32_t AppendQ8(float deviation) {
    const float d = Unit(deviation / 74);
    for (const int byte : Seeded(32)) values_.push_back(d * Signed(byte));
    return 8;
  }

  uint32_t AppendNibbles(bool fifth_bit, float deviation) {
    const float d = Unit(deviation / (fifth_bit ? 530.F : 257.F));
    const float dmin = Unit(deviation / 34);
    const std::vector<int> s = Seeded(12);
    const std::vector<int> high = Seeded(fifth_bit ? 32 : 0);
    const std::vector<int> q = Seeded(128);
    for (int j = 0; j < 8; ++j) {
      const int scale = j < 4 ? s[j] & 63 : (s[j + 4] & 15) | (s[j - 4] >> 6) << 4;
      const int min = j < 4 ? s[j + 4] & 63 : (s[j + 4] >> 4) | (s[j] >> 6) << 4;
      for (int l = 0; l < 32; ++l) {
        int n = j % 2 == 0 ? q[32 * (j / 2) + l] % 16 : q[32 * (j / 2) + l] / 16;
        if (fifth_bit && (high[l] & 1 << j) != 0) n += 16;
        values_.push_back(d * static_cast<float>(scale * n) - dmin * static_cast<float>(min));
      }
    }
    return fifth_bit ? 13 : 12;
  }

  uint32_t AppendQ6(float deviation) {
    const std::vector<int> low = Seeded(128);
    const std::vector<int> high = Seeded(64);
    const std::vector<int> scales = Seeded(16);
    const float d = Unit(deviation / 1370);
    for (int i = 0; i < 256; ++i) {
      const int h = i / 128;
      const int k = i / 32 % 4;
      const int l = i % 32;
      const int n = ((low[64 * h + 32 * (k % 2) + l] >> 4 * (k / 2)) & 15) +
                    16 * ((high[32 * h + l] >> 2 * k) & 3);
      values_.push_back(d * Signed(scales[i / 16]) * static_cast<float>(n - 32));
    }
    return 14;
  }

  std::string& bytes_;
  std::vector<float>& values_;
  uint64_t state_;
};

std::string NameInGguf(std::string name) {
  for (const auto& [theirs, ours] : std::initializer_list<std::pair<std::string, std::string>>{
           {"model.embed_tokens", "token_embd"},
           {"model.norm", "output_norm"},
           {"lm_head", "output"},
           {"model.layers", "blk"},
           {"input_layernorm", "attn_norm"},
           {"post_attention_layernorm", "ffn_norm"},
           {"query_layernorm", "q_norm"},
           {"key_layernorm", "k_norm"},
           {"o_proj", "output"},
           {"self_attn.", "attn_"},
           {"mlp.", "ffn_"},
           {"_proj", ""}}) {
    const size_t at = name.find(theirs);
    if (at != std::string::npos) name.replace(at, theirs.size(), ours);
  }
  return name;
}

// As llama.cpp's converter stores a Llama's queries and keys, for heads of 32.
std::string Interleaved(const std::string& bytes, size_t rows) {
  const size_t size = bytes.size() / rows;
  std::string result;
  for (size_t head = 0; head < rows; head += 32) {
    for (size_t i = head; i < head + 16; ++i) {
      result.append(bytes, i * size, size).append(bytes, (i + 16) * size, size);
    }
  }
  return result;
}

Json TokenizerKeys(const Json& tokenizer) {
  std::vector<std::string> tokens(TinyDecoder::kVocabulary, "[PAD]");
  std::vector<int> types(tokens.size(), 5);
  for (const auto& [token, id] : tokenizer["model"]["vocab"].items()) {
    tokens[id] = token;
    types[id] = 1;
  }
  for (const Json& added : tokenizer["added_tokens"]) {
    tokens[added["id"]] = added["content"];
    types[added["id"]] = 3;
  }
  return {{"tokenizer.ggml.model", "gpt2"},
          {"tokenizer.ggml.pre", "gpt-2"},
          {"tokenizer.ggml.tokens", tokens},
          {"tokenizer.ggml.token_type", types},
          {"tokenizer.ggml.merges", tokenizer["model"]["merges"]},
          {"tokenizer.ggml.eos_token_id", TinyDecoder::kEnd}};
}

std::string Sized(const std::string& text) { return Raw<uint64_t>(text.size()) + text; }

// Its type, and then itself.
std::string Typed(const Json& value) {
  if (value.is_string()) return Raw(8) + Sized(value);
  if (value.is_boolean()) return Raw(7) + Raw(value.get<bool>());
  if (value.is_number_float()) return Raw(6) + Raw(value.get<float>());
  if (value.is_number()) return Raw(value.is_number_unsigned() ? 4 : 5) + Raw(value.get<int32_t>());
  std::string bytes = Raw(9) + Typed(value.at(0)).substr(0, 4) + Raw<uint64_t>(value.size());
  for (const Json& element : value) bytes += Typed(element).substr(4);
  return bytes;
}

const TinyDecoder& WideDecoder() {
  static const TinyDecoder kDecoder(256, 8);
  return kDecoder;
}

void Align(std::string& bytes) { bytes.resize((bytes.size() + 31) / 32 * 32); }

}  // namespace

TinyGguf::TinyGguf(const std::string& architecture, const std::vector<std::string>& types)
    : model(WideDecoder()), keys(TokenizerKeys(model.Tokenizer())) {
  const bool llama = architecture == "llama";
  if (llama) {
    model.config.update(
        {{"model_type", "llama"}, {"rope_scaling", nullptr}, {"tie_word_embeddings", false}});
    model.weights["lm_head.weight"] = model.weights["model.embed_tokens.weight"];
    std::erase_if(model.weights,
                  [](const auto& named) { return named.first.ends_with("y_layernorm.weight"); });
  }
  keys.update({{"general.architecture", architecture}, {"general.name", "Tiny"}});
  const Json own = {{"block_count", 2U},
                    {"embedding_length", 256U},
                    {"feed_forward_length", 512U},
                    {"context_length", 8192U},
                    {"attention.head_count", 8U},
                    {"attention.head_count_kv", 2U},
                    {"attention.layer_norm_rms_epsilon", 1e-5},
                    {"rope.freq_base", 10000 * (llama ? 1 : std::pow(1000, 32. / 30))}};
  for (const auto& [key, value] : own.items()) keys[(architecture + '.').append(key)] = value;

  size_t matrices = 0;
  for (auto& [name, weights] : model.weights) {
    Tensor& tensor = tensors[NameInGguf(name)] = {weights.shape, 0, ""};
    if (weights.shape.size() == 1) {
      for (const float gain : weights.values) tensor.bytes += Raw(gain);
      continue;
    }
    const std::string& type = types[matrices++ % types.size()];
    const float gain = name.ends_with("down_proj.weight") ? 4 : 1;
    weights.values.clear();
    SeededWeights seeded(tensor.bytes, weights.values, matrices);
    while (weights.values.size() < weights.shape[0] * weights.shape[1]) {
      tensor.type = seeded.Append(type, gain / std::sqrt(static_cast<float>(weights.shape[1])));
    }
    if (llama && (name.ends_with("q_proj.weight") || name.ends_with("k_proj.weight"))) {
      tensor.bytes = Interleaved(tensor.bytes, weights.shape[0]);
    }
  }
}

std::string TinyGguf::Bytes() const {
  std::string header =
      "GGUF" + Raw(version) + Raw<uint64_t>(tensors.size()) + Raw<uint64_t>(keys.size());
  for (const auto& [key, value] : keys.items()) header.append(Sized(key)).append(Typed(value));
  std::string data;
  for (const auto& [name, tensor] : tensors) {
    Align(data);
    header.append(Sized(name)).append(Raw<uint32_t>(tensor.shape.size()));
    for (size_t axis = tensor.shape.size(); axis-- > 0;) header += Raw(tensor.shape[axis]);
    header.append(Raw(tensor.type)).append(Raw<uint64_t>(data.size()));
    data += tensor.bytes;
  }
  Align(header);
  return header + data;
}

TranslatorConfig TinyGguf::Write(const std::filesystem::path& path) const {
  WriteBytes(path, Bytes());
  TranslatorConfig loading;
  loading.model = path;
  loading.cache_dir = path.parent_path() / "cache";
  loading.threads = 2;
  return loading;
}

}  // namespace xiyi::testing
