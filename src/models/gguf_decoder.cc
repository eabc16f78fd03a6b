// A decoder in a GGUF file, as llama.cpp's converter writes it.
#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "models/decoder_source.h"
#include "models/gguf/reader.h"
#include "models/gguf/tokenizer.h"
#include "models/settings.h"

namespace xiyi::models {
namespace {

using SharedReader = std::shared_ptr<const gguf::Reader>;

// By Role.
constexpr std::array<std::string_view, kRoles> kGgufNames = {
    "token_embd",  "output",      "output_norm", "attn_norm", "attn_q",   "attn_k", "attn_v",
    "attn_q_norm", "attn_k_norm", "attn_output", "ffn_norm",  "ffn_gate", "ffn_up", "ffn_down"};

constexpr const char* kRopeFactors = "rope_freqs.weight";

// Finds tensors, and remembers which were asked for.
class GgufTensors {
 public:
  explicit GgufTensors(SharedReader reader) : reader_(std::move(reader)) {}

  bool Has(const std::string& name) const { return reader_->tensors().contains(name); }

  // In each `interleaved` rows, if that is not 0, the two halves are stored turn about.
  StoredTensor Find(const std::string& name, const Shape& shape, size_t interleaved = 0) {
    if (!Has(name)) Fail(ErrorCode::kModel, "{} has no tensor {}", reader_->file(), name);
    const gguf::Tensor& tensor = reader_->tensors().at(name);
    RequireShape(reader_->file(), name, tensor.shape, shape);
    used_.insert(name);

    const Rows rows{reader_, &tensor, name, interleaved};
    StoredTensor stored{.rows = tensor.rows, .depth = shape.back(), .bits = tensor.layout->bits};
    if (stored.bits > 0) {
      stored.blocks = std::bind_front(&Rows::Blocks, rows, stored.BlocksInRow());
      return stored;
    }
    const gguf::Type type = tensor.layout->type;
    stored.type = type == gguf::Type::kF32   ? ElementType::kFloat32
                  : type == gguf::Type::kF16 ? ElementType::kFloat16
                                             : ElementType::kBFloat16;
    stored.floats = std::bind_front(&Rows::Floats, rows, stored.type);
    return stored;
  }

  // Leaving a tensor out would change the answers.
  void RequireAllUsed() const {
    for (const auto& [name, tensor] : reader_->tensors()) {
      if (used_.contains(name)) continue;
      Fail(ErrorCode::kModel, "{} is not a model that xiyi runs: it has {}, and {} not implemented",
           reader_->file(), name, name.ends_with(".bias") ? "biases are" : "that tensor is");
    }
  }

 private:
  struct Rows {
    std::string Bytes(size_t first, size_t count) const {
      std::string bytes(count * tensor->row_bytes, '\0');
      if (interleaved == 0) {
        reader->ReadRows(*tensor, first, bytes);
        return bytes;
      }
      const size_t half = interleaved / 2;
      for (size_t i = 0; i < count; ++i) {
        const size_t within = (first + i) % interleaved;
        reader->ReadRows(*tensor, first + i - within + within % half * 2 + within / half,
                         std::span(bytes).subspan(i * tensor->row_bytes, tensor->row_bytes));
      }
      return bytes;
    }

    std::string Floats(ElementType type, size_t first, size_t count) const {
      std::string bytes = Bytes(first, count);
      RequireFinite(reader->file(), name, bytes, type);
      return bytes;
    }

    std::vector<kernels::Block> Blocks(size_t in_row, size_t first, size_t count) const {
      const std::string bytes = Bytes(first, count);
      std::vector<kernels::Block> blocks(count * in_row);
      for (size_t i = 0; i < count; ++i) {
        const std::string_view row(&bytes[i * tensor->row_bytes], tensor->row_bytes);
        if (ToBlocks(*tensor->layout, row, std::span(blocks).subspan(i * in_row, in_row))) continue;
        Fail(ErrorCode::kModel, "{} is damaged: a scale of {} is an infinity or NaN",
             reader->file(), name);
      }
      return blocks;
    }

    SharedReader reader;
    const gguf::Tensor* tensor;
    std::string name;
    size_t interleaved;
  };

  SharedReader reader_;
  std::set<std::string> used_;
};

// `prefix` is the architecture's name and a dot.
void RefuseUnimplemented(const Settings& settings, const std::string& prefix, size_t head_width) {
  const auto require = [&](const char* name, const Json& needed) {
    settings.Require((prefix + name).c_str(), needed, needed);
  };
  require("attention.value_length", head_width);
  require("rope.dimension_count", head_width);
  require("attention.causal", true);
  for (const char* name : {"expert_count", "attention.sliding_window", "attention.scale",
                           "attention.temperature_scale", "attention.max_alibi_bias"}) {
    require(name, 0);
  }
  require("rope.scaling.attn_factor", 1);
  const std::string key = prefix + "rope.scaling.type";
  const std::string scaling = settings.Text(key.c_str(), "linear");
  if (scaling == "none") return;
  settings.Check(scaling == "linear", key.c_str(), R"("none")");
  for (const char* name : {"rope.scaling.factor", "rope.scale_linear"}) {
    if (settings.Get((prefix + name).c_str(), 0) != 0) require(name, 1);
  }
}

std::vector<float> StoredFrequencies(const Settings& settings, const std::string& prefix,
                                     size_t head_width, GgufTensors& tensors) {
  // The base of HY-MT's files already includes their alpha, and they have no key for it.
  const auto at_least_one = [&](const char* name, double absent) {
    const std::string key = prefix + name;
    const Json value = settings.Get(key.c_str(), 0);
    if (value == 0) return absent;
    settings.Check(value.is_number() && value >= 1 && value < 1e30, key.c_str(), "at least 1");
    return value.get<double>();
  };
  const double alpha = at_least_one("rope.scaling.alpha", 1);
  const std::vector<double> plain =
      RopeFrequencies(head_width, at_least_one("rope.freq_base", 10000), alpha);
  std::vector<float> frequencies(plain.size(), 1);
  if (tensors.Has(kRopeFactors)) {
    frequencies = tensors.Find(kRopeFactors, {plain.size()}).Floats(0, 1);
  }
  for (size_t i = 0; i < plain.size(); ++i) {
    if (frequencies[i] < 1e-6F) {
      Fail(ErrorCode::kModel, "{} is damaged: {} is not positive", settings.file(), kRopeFactors);
    }
    frequencies[i] = static_cast<float>(plain[i] / frequencies[i]);
  }
  return frequencies;
}

// Hy-MT2-7B declares "$" as its end token, which generation::ChatTemplate drops.
std::vector<int32_t> StoredEndTokens(const Settings& settings, size_t vocabulary) {
  std::vector<int32_t> ids;
  for (const char* key : {"tokenizer.ggml.eos_token_id", "tokenizer.ggml.eot_token_id",
                          "tokenizer.ggml.eom_token_id"}) {
    if (!settings.json().contains(key)) continue;
    ids.push_back(static_cast<int32_t>(settings.Size(key, 0, 0, static_cast<int>(vocabulary) - 1)));
  }
  return ids;
}

}  // namespace

DecoderSource OpenGgufDecoder(const SharedReader& reader) {
  const Settings settings(reader->file(), reader->settings());
  settings.Require("general.type", "model", "model");
  const std::string architecture = settings.Text("general.architecture", "");
  const bool hunyuan = architecture == "hunyuan-dense";
  settings.Check(hunyuan || architecture == "llama", "general.architecture",
                 "hunyuan-dense or llama");
  const std::string prefix = architecture + '.';
  const ShapeKeys keys{.layers = {prefix + "block_count"},
                       .width = {prefix + "embedding_length"},
                       .ffn_width = {prefix + "feed_forward_length"},
                       .heads = {prefix + "attention.head_count"},
                       .positions = {prefix + "context_length"},
                       .kv_heads = prefix + "attention.head_count_kv",
                       .head_width = prefix + "attention.key_length",
                       .epsilon = prefix + "attention.layer_norm_rms_epsilon"};
  nn::DecoderShape shape = ReadDecoderShape(settings, keys, 0);
  RefuseUnimplemented(settings, prefix, shape.head_width);
  if (!hunyuan) settings.Require("llama.rope.scaling.alpha", 0, 0);
  gguf::CheckTokenizer(*reader);
  shape.vocabulary = reader->Count(gguf::kTokensKey);

  GgufTensors tensors(reader);
  DecoderSource source{
      .shape = shape,
      .norms_heads = hunyuan,
      .ties_embeddings = !tensors.Has("output.weight"),
      .frequencies = StoredFrequencies(settings, prefix, shape.head_width, tensors),
      .end_tokens = StoredEndTokens(settings, shape.vocabulary),
      .compile_tokenizer = [reader] { return gguf::CompileTokenizer(*reader); }};
  source.FindTensors([&](Role role, size_t layer, const Shape& sizes) {
    const std::string name =
        Formatted("{}{}.weight", IsOfLayer(role) ? Formatted("blk.{}.", layer) : "",
                  kGgufNames[static_cast<size_t>(role)]);
    // For a Llama, llama.cpp's RoPE pairs neighbouring rows.
    const bool interleaved = !hunyuan && (role == Role::kQuery || role == Role::kKey);
    return tensors.Find(name, sizes, interleaved ? shape.head_width : 0);
  });
  tensors.RequireAllUsed();
  return source;
}

}  // namespace xiyi::models
