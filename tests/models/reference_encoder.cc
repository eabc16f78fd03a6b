#include "models/reference_encoder.h"

#include <algorithm>
#include <cmath>

#include "base/format.h"

namespace xiyi::testing {
namespace {

class Reference {
 public:
  Reference(const TinyModel& model, std::string part, const nn::Sequence& sequence)
      : model_(model), part_(std::move(part)), rex_(part_.empty()), sequence_(sequence) {}

  std::vector<Vector> Run() const {
    std::vector<Vector> embedded;
    for (size_t i = 0; i < sequence_.size(); ++i) {
      Vector x = RowOf(Weight("embeddings.word_embeddings.weight"), sequence_.ids[i]);
      const size_t type = i < sequence_.second_type_begin ? 0 : 1;
      if (rex_) x = x + RowOf(Weight("embeddings.token_type_embeddings.weight"), type);
      embedded.push_back(Norm("embeddings", x));
    }
    std::vector<Vector> states = embedded;
    for (int layer = 0; layer < (part_ == "extract." ? 2 : 3); ++layer) {
      states = Layer(Formatted("encoder.layer.{}.", layer), states, layer < SeparateLayers());
      for (size_t i = 0; rex_ && layer == 0 && i < states.size(); ++i) {
        states[i] = Norm("encoder.conv", states[i] + Convolve(embedded, i));
      }
    }
    std::vector<Vector> rows;
    rows.reserve(sequence_.outputs.size());
    for (const uint32_t token : sequence_.outputs) rows.push_back(Head(states[token]));
    return rows;
  }

 private:
  const TinyTensor& Weight(const std::string& name) const {
    return model_.weights.at(model_.weights.contains(name) ? name
                                                           : (rex_ ? "plm." : "deberta.") + name);
  }

  Vector Base(const std::string& name, const Vector& x) const {
    return Times(Weight(name + ".weight"), x) + RowOf(Weight(name + ".bias"), 0);
  }

  Vector Adapted(const std::string& name, const Vector& x) const {
    if (!model_.adapter.contains(part_ + name + ".a")) return Base(name, x);
    return Base(name, x) + Times(model_.adapter.at(part_ + name + ".b"),
                                 Times(model_.adapter.at(part_ + name + ".a"), x));
  }

  Vector Norm(const std::string& name, const Vector& x) const {
    Vector y = Standardized(x, 1e-7);
    std::ranges::transform(y, Weight(name + ".LayerNorm.weight").values, y.begin(),
                           std::multiplies());
    return y + RowOf(Weight(name + ".LayerNorm.bias"), 0);
  }

  int SeparateLayers() const {
    const std::string key = part_.substr(0, part_.size() - 1) + "_separate_layers";
    return model_.adapter_metadata.contains(key) ? std::stoi(model_.adapter_metadata.at(key)) : 0;
  }

  const nn::TokenRange* LabelOf(size_t token) const {
    for (const nn::TokenRange& label : sequence_.labels) {
      if (label.begin <= token && token < label.end) return &label;
    }
    return nullptr;
  }

  // For 16 buckets and 64 positions.
  size_t RelativeRow(size_t i, size_t j, bool separate) const {
    int distance = separate && LabelOf(i) != nullptr
                       ? static_cast<int>(i) - static_cast<int>(j)
                       : sequence_.positions[i] - sequence_.positions[j];
    if (!rex_ && std::abs(distance) > 8) {
      const double bucket =
          8 + std::ceil(std::log(std::abs(distance) / 8.0) / std::log(63 / 8.0) * 7);
      distance = static_cast<int>(std::copysign(bucket, distance));
    }
    return std::clamp(distance + 16, 0, 31);
  }

  bool Sees(size_t i, size_t j) const {
    const auto holds = [](nn::TokenRange range, size_t token) {
      return range.begin <= token && token < range.end;
    };
    return std::ranges::any_of(sequence_.segments, [&](const nn::Segment& segment) {
      return holds(segment.tokens, i) &&
             std::ranges::any_of(segment.keys, [&](auto keys) { return holds(keys, j); });
    });
  }

  std::vector<Vector> Attend(const std::string& name, const std::vector<Vector>& states,
                             bool separate) const {
    std::vector<Vector> q, k, v, relative_q, relative_k;
    for (const Vector& x : states) {
      q.push_back(Adapted(name + "query_proj", x));
      k.push_back(Adapted(name + "key_proj", x));
      v.push_back(Adapted(name + "value_proj", x));
    }
    for (size_t row = 0; row < 32; ++row) {
      const Vector relative = Norm("encoder", RowOf(Weight("encoder.rel_embeddings.weight"), row));
      relative_q.push_back(Base(name + "query_proj", relative));
      relative_k.push_back(Base(name + "key_proj", relative));
    }
    const size_t width = states[0].size();
    const size_t head_width = width / model_.config["num_attention_heads"].get<size_t>();
    std::vector<Vector> context(states.size(), Vector(width));
    for (size_t i = 0; i < states.size(); ++i) {
      for (size_t head = 0; head < width; head += head_width) {
        double sum = 0;
        for (size_t j = 0; j < states.size(); ++j) {
          if (separate ? LabelOf(i) != LabelOf(j) : !Sees(i, j)) continue;
          const size_t r = RelativeRow(i, j, separate);
          double score = 0;
          for (size_t c = head; c < head + head_width; ++c) {
            score += q[i][c] * k[j][c] + q[i][c] * relative_k[r][c] + k[j][c] * relative_q[r][c];
          }
          const double weight = std::exp(score / std::sqrt(3.0 * static_cast<double>(head_width)));
          sum += weight;
          for (size_t c = head; c < head + head_width; ++c) context[i][c] += weight * v[j][c];
        }
        for (size_t c = head; c < head + head_width; ++c) context[i][c] /= sum;
      }
    }
    return context;
  }

  std::vector<Vector> Layer(const std::string& name, std::vector<Vector> states,
                            bool separate) const {
    const std::vector<Vector> context = Attend(name + "attention.self.", states, separate);
    for (size_t i = 0; i < states.size(); ++i) {
      const Vector a = Norm(name + "attention.output",
                            states[i] + Adapted(name + "attention.output.dense", context[i]));
      const Vector inner = Gelu(Adapted(name + "intermediate.dense", a));
      states[i] = Norm(name + "output", a + Adapted(name + "output.dense", inner));
    }
    return states;
  }

  Vector Convolve(const std::vector<Vector>& embedded, size_t i) const {
    Vector taps(3 * embedded[i].size());
    for (size_t tap = 0; tap < 3; ++tap) {
      if (i + tap < 1 || i + tap > embedded.size()) continue;
      for (size_t c = 0; c < embedded[i].size(); ++c) taps[3 * c + tap] = embedded[i + tap - 1][c];
    }
    Vector y = Base("encoder.conv.conv", taps);
    for (double& value : y) value = std::tanh(value);
    return y;
  }

  Vector Head(const Vector& state) const {
    if (part_ == "classify.") return Gelu(Base("pooler.dense", state));
    Vector row;
    const auto append = [&](const Vector& more) {
      row.insert(row.end(), more.begin(), more.end());
    };
    if (rex_) {
      for (const char* map : {"ffnq", "ffnk"}) append(Base(map, state));
      return row;
    }
    for (const char* map : {"start.q", "start.k", "end.q", "end.k", "span.q", "span.k"}) {
      append(Times(model_.adapter.at(part_ + map), Standardized(state, 1e-5)) +
             RowOf(model_.adapter.at(part_ + map + "b"), 0));
    }
    return row;
  }

  const TinyModel& model_;
  std::string part_;
  bool rex_;
  const nn::Sequence& sequence_;
};

}  // namespace

std::vector<Vector> ReferenceOutputs(const TinyModel& model, const std::string& part,
                                     const nn::Sequence& sequence) {
  return Reference(model, part, sequence).Run();
}

}  // namespace xiyi::testing
