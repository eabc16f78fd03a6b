#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "base/error.h"
#include "models/model.h"
#include "models/packed_encoder.h"
#include "models/source.h"

namespace xiyi::models {

// Reads an adapter's tensors, and tracks them so that unused ones can be refused.
class AdapterReader {
 public:
  explicit AdapterReader(const Checkpoint& adapter) : adapter_(adapter) {
    if (Metadata("format") != "xiyi-adapter") {
      Fail(ErrorCode::kModel, "{} is not an xiyi adapter: its metadata has no format xiyi-adapter",
           adapter.file);
    }
    if (Metadata("version") != "1" && Metadata("version") != "2" && Metadata("version") != "3") {
      Fail(ErrorCode::kModel,
           "{} has adapter format version \"{}\", and this xiyi reads versions 1 to 3",
           adapter.file, Metadata("version"));
    }
  }

  std::string_view Metadata(const std::string& key, std::string_view absent = {}) const {
    const auto entry = adapter_.metadata.find(key);
    return entry == adapter_.metadata.end() ? absent : entry->second;
  }

  void CheckBase(const ModelSource& base) const {
    if (Metadata("base") == kDefaultModelName) return base.RequireDefault();
    if (base.IsDefault()) {
      Fail(ErrorCode::kModel, "{} does not match the model: it was trained for \"{}\", not for {}",
           adapter_.file, Metadata("base"), kDefaultModelName);
    }
  }

  size_t Count(const std::string& key, std::string_view absent, size_t fewest, size_t most) const {
    const std::string_view text = Metadata(key, absent);
    size_t count = SIZE_MAX;
    if (std::from_chars(text.begin(), text.end(), count).ptr != text.end() || count < fewest ||
        count > most) {
      Fail(ErrorCode::kModel, "{} does not match the model: {} is {}, not from {} to {}",
           adapter_.file, key, text, fewest, most);
    }
    return count;
  }

  Calibration CalibrationOf(const std::string& part, std::string_view default_offset) const {
    return {Scale(part + "_scale"), Number(part + "_offset", default_offset)};
  }

  float Scale(const std::string& key) const {
    const float scale = Number(key, "1");
    if (scale <= 0) Fail(ErrorCode::kModel, "{}: {} must be above 0", adapter_.file, key);
    return scale;
  }

  // Zeros, if the adapter has no such tensor.
  std::vector<float> TakeOptional(const std::string& name, const Shape& shape, size_t size) {
    return adapter_.Has(name) ? Take(name, shape) : std::vector<float>(size);
  }

  std::vector<float> Take(const std::string& name, const Shape& shape) {
    taken_.insert(name);
    return adapter_.Floats(name, shape);
  }

  // The first dimension of a tensor, or 0 if the adapter has none of this name.
  size_t Rows(const std::string& name) const {
    return adapter_.Has(name) && !adapter_.Get(name).shape.empty() ? adapter_.Get(name).shape[0]
                                                                   : 0;
  }

  const std::string& file() const { return adapter_.file; }

  bool Changes(const std::string& part, const Linear& linear) const {
    return adapter_.Has(part + linear.name + ".a");
  }

  // weights += b·a
  void Merge(const std::string& part, const Linear& linear, std::vector<float>& weights,
             kernels::Device& device) {
    const std::string name = part + linear.name;
    const Shape& shape = adapter_.Get(name + ".a").shape;
    const size_t rank = std::clamp<size_t>(shape.empty() ? 0 : shape[0], 1, kMaxRank);
    const std::vector<float> a = Take(name + ".a", {rank, linear.inputs});
    std::vector<float> transposed(a.size());
    for (size_t i = 0; i < a.size(); ++i)
      transposed[i % linear.inputs * rank + i / linear.inputs] = a[i];
    const std::vector<float> change =
        kernels::MultiplyOnce(device, Take(name + ".b", {linear.outputs, rank}), transposed, rank);
    std::ranges::transform(weights, change, weights.begin(), std::plus());
  }

  // The first `layers` as `part` changes them, with its LoRA update merged in. It borrows this
  // reader, `architecture` and `device`.
  EncoderPacker::Variant VariantOf(const std::string& part, size_t layers,
                                   const Architecture& architecture, kernels::Device& device) {
    const auto changes = [this, part](const Linear& linear) { return Changes(part, linear); };
    const auto differs = [&architecture, changes](size_t layer) {
      return std::ranges::any_of(LinearsOf(architecture, layer), changes);
    };
    const auto merge = [this, part, &device](const Linear& linear, std::vector<float>& weights) {
      if (Changes(part, linear)) Merge(part, linear, weights, device);
    };
    return {part, layers, differs, merge};
  }

  void CheckAllTaken() const {
    for (const auto& [name, tensor] : adapter_.tensors) {
      if (taken_.contains(name)) continue;
      Fail(ErrorCode::kModel, "{} does not match the model: its tensor {} has no place in it",
           adapter_.file, name);
    }
  }

  float Number(const std::string& key, std::string_view absent) const {
    const std::string_view text = Metadata(key, absent);
    float value = NAN;
    if (std::from_chars(text.begin(), text.end(), value).ptr != text.end() ||
        !std::isfinite(value)) {
      Fail(ErrorCode::kModel, "{}: {} is \"{}\", which is not a number", adapter_.file, key, text);
    }
    return value;
  }

 private:
  static constexpr size_t kMaxRank = 1024;

  const Checkpoint& adapter_;
  std::set<std::string> taken_;
};

}  // namespace xiyi::models
