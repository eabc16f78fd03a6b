#include "generation/reference_decoder.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace xiyi::testing {
namespace {

using Vector = std::vector<double>;

class Reference {
 public:
  explicit Reference(const TinyDecoder& model)
      : model_(model),
        hunyuan_(model.config["model_type"] != "llama"),
        width_(model.config["head_dim"]) {}

  Vector Next(int32_t id) {
    const TinyTensor& table = model_.weights.at("model.embed_tokens.weight");
    const float* row = &table.values[id * table.shape[1]];
    Vector state(row, row + table.shape[1]);
    for (int index = 0; index < model_.config["num_hidden_layers"]; ++index) {
      const std::string layer = "model.layers." + std::to_string(index) + ".";
      Add(state, Attend(layer + "self_attn.", Norm(layer + "input_layernorm", state)));
      const Vector normed = Norm(layer + "post_attention_layernorm", state);
      Vector gated = Times(layer + "mlp.gate_proj", normed);
      std::ranges::transform(
          gated, Times(layer + "mlp.up_proj", normed), gated.begin(),
          [](double gate, double up) { return gate / (1 + std::exp(-gate)) * up; });
      Add(state, Times(layer + "mlp.down_proj", gated));
    }
    ++position_;
    return Times(model_.config["tie_word_embeddings"] ? "model.embed_tokens" : "lm_head",
                 Norm("model.norm", state));
  }

 private:
  static void Add(Vector& to, const Vector& more) {
    std::ranges::transform(to, more, to.begin(), std::plus());
  }

  Vector Times(const std::string& name, const Vector& input) const {
    const TinyTensor& matrix = model_.weights.at(name + ".weight");
    Vector output(matrix.shape[0]);
    for (size_t i = 0; i < output.size(); ++i) {
      output[i] =
          std::inner_product(input.begin(), input.end(), &matrix.values[i * input.size()], 0.0);
    }
    return output;
  }

  Vector Norm(const std::string& name, Vector row) const {
    const double squares = std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
    const double size = std::sqrt(squares / static_cast<double>(row.size()) + 1e-5);
    std::ranges::transform(row, model_.weights.at(name + ".weight").values, row.begin(),
                           [&](double value, double gain) { return value / size * gain; });
    return row;
  }

  // Rotated, and then in a Hunyuan normed.
  std::vector<Vector> Heads(const Vector& row, const std::string& norm) const {
    const auto width = static_cast<double>(width_);
    const double base = 10000 * (hunyuan_ ? std::pow(1000, width / (width - 2)) : 1);
    std::vector<Vector> heads;
    for (size_t first = 0; first < row.size(); first += width_) {
      Vector head(width_);
      for (size_t i = 0, j = width_ / 2; j < width_; ++i, ++j) {
        const double angle = position_ * std::pow(base, -2 * static_cast<double>(i) / width);
        head[i] = row[first + i] * std::cos(angle) - row[first + j] * std::sin(angle);
        head[j] = row[first + j] * std::cos(angle) + row[first + i] * std::sin(angle);
      }
      heads.push_back(hunyuan_ ? Norm(norm, head) : head);
    }
    return heads;
  }

  Vector Attend(const std::string& name, const Vector& input) {
    const std::vector<Vector> queries =
        Heads(Times(name + "q_proj", input), name + "query_layernorm");
    auto& past = past_[name];
    past.emplace_back(Heads(Times(name + "k_proj", input), name + "key_layernorm"),
                      Times(name + "v_proj", input));
    Vector context(queries.size() * width_);
    for (size_t head = 0; head < queries.size(); ++head) {
      const size_t shared = head * past[0].first.size() / queries.size();
      double total = 0;
      for (const auto& [keys, values] : past) {
        const double weight =
            std::exp(std::inner_product(queries[head].begin(), queries[head].end(),
                                        keys[shared].begin(), 0.0) /
                     std::sqrt(static_cast<double>(width_)));
        total += weight;
        for (size_t i = 0; i < width_; ++i)
          context[head * width_ + i] += weight * values[shared * width_ + i];
      }
      for (size_t i = 0; i < width_; ++i) context[head * width_ + i] /= total;
    }
    return Times(name + "o_proj", context);
  }

  const TinyDecoder& model_;
  const bool hunyuan_;
  const size_t width_;
  double position_ = 0;
  std::map<std::string, std::vector<std::pair<std::vector<Vector>, Vector>>> past_;
};

}  // namespace

std::vector<double> ReferenceLogits(const TinyDecoder& model, std::span<const int32_t> ids) {
  Reference reference(model);
  std::vector<double> logits;
  for (const int32_t id : ids) std::ranges::copy(reference.Next(id), std::back_inserter(logits));
  return logits;
}

}  // namespace xiyi::testing
