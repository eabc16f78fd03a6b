#include "models/fp8.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "models/settings.h"

namespace xiyi::models {
namespace {

constexpr const char* kQuantizationKey = "quantization_config";

// By the byte: a sign, four bits of exponent with a bias of 7, and three of fraction.
std::array<float, 256> Fp8Values() {
  std::array<float, 256> values{};
  for (int byte = 0; byte < 128; ++byte) {
    const int exponent = byte >> 3;
    const int fraction = (byte & 7) + (exponent > 0 ? 8 : 0);
    values[byte] = std::ldexp(static_cast<float>(fraction), std::max(exponent, 1) - 10);
    values[byte + 128] = -values[byte];
  }
  return values;
}

Json MemberOf(const Json& object, const char* name) {
  return object.contains(name) ? object[name] : Json();
}

}  // namespace

Fp8Scheme::Fp8Scheme(const Settings& settings) {
  const Json scheme = settings.Get(kQuantizationKey, {});
  if (scheme.is_null()) return;
  const auto require = [&](bool holds, const char* name) {
    if (holds) return;
    Fail(ErrorCode::kModel,
         "{} is not a model that xiyi runs: {} has the {} {}, and only FP8 is implemented; use the "
         "model's GGUF, FP8 or unquantised files",
         settings.file(), kQuantizationKey, name,
         MemberOf(scheme, name).dump(-1, ' ', true).substr(0, 80));
  };
  const Json method = MemberOf(scheme, "quant_method");
  require(method == "fp8" || method == "compressed-tensors", "quant_method");
  Json block = MemberOf(scheme, "weight_block_size");
  if (method == "compressed-tensors") {
    const Json format = MemberOf(scheme, "format");
    require(format == "float-quantized" || format == "naive-quantized", "format");
    // Weights that were rotated need their activations rotated too.
    require(MemberOf(scheme, "transform_config").empty(), "transform_config");
    for (const Json& group : MemberOf(scheme, "config_groups")) {
      const Json own = MemberOf(MemberOf(group, "weights"), "block_structure");
      require(own.is_null() || block.is_null() || own == block, "config_groups");
      if (!own.is_null()) block = own;
    }
  }
  if (block.is_null()) return;
  const auto is_size = [](const Json& size) {
    return size.is_number_integer() && size > 0 && size <= 1 << 20;
  };
  settings.Check(block.is_array() && block.size() == 2 && is_size(block[0]) && is_size(block[1]),
                 kQuantizationKey, "with blocks of two positive sizes");
  block.get_to(block_);
}

Fp8Scheme::Extent Fp8Scheme::ExtentOfScale(const Shape& matrix, const Shape& scales) const {
  if (matrix.size() != 2 || scales.size() > 2) return {};
  const Extent counts = {scales.empty() ? 1 : scales[0], scales.size() < 2 ? 1 : scales[1]};
  // The last blocks may be smaller, so their size cannot be told from their number.
  if (block_[0] > 0 &&
      counts == Extent{CeilDiv(matrix[0], block_[0]), CeilDiv(matrix[1], block_[1])}) {
    return block_;
  }
  const bool by_rows = counts[0] == matrix[0] && counts[1] > 0 && matrix[1] % counts[1] == 0;
  if (!by_rows && counts != Extent{1, 1}) return {};
  return {matrix[0] / counts[0], matrix[1] / counts[1]};
}

StoredTensor Fp8Scheme::Widened(const std::shared_ptr<const Checkpoint>& checkpoint,
                                const std::string& name) const {
  // In spite of its name, weight_scale_inv too is what the stored values are multiplied by.
  const std::string scale = name + (checkpoint->Has(name + "_scale_inv") ? "_scale_inv" : "_scale");
  const Shape& shape = checkpoint->Get(name).shape;
  const Extent extent = ExtentOfScale(shape, checkpoint->Get(scale).shape);
  if (extent[0] == 0) {
    Fail(ErrorCode::kModel, "{} does not match the model: {} is not for a tensor, rows or blocks",
         checkpoint->file, scale);
  }
  const size_t depth = shape[1];
  const auto floats = [=](size_t first, size_t count) {
    static const std::array<float, 256> kValues = Fp8Values();
    const std::vector<float> scales = checkpoint->Floats(scale, checkpoint->Get(scale).shape);
    const std::string codes = checkpoint->Rows(name, first, count);
    const size_t across = CeilDiv(depth, extent[1]);
    std::string widened(codes.size() * sizeof(float), '\0');
    for (size_t part = 0; part < count * across; ++part) {
      const size_t row = part / across;
      const size_t input = part % across * extent[1];
      const float factor = scales[(first + row) / extent[0] * across + part % across];
      const size_t end = row * depth + std::min<size_t>(depth, input + extent[1]);
      for (size_t i = row * depth + input; i < end; ++i) {
        const float weight = kValues[static_cast<uint8_t>(codes[i])] * factor;
        std::memcpy(&widened[i * sizeof weight], &weight, sizeof weight);
      }
    }
    RequireFinite(checkpoint->file, name, widened, ElementType::kFloat32);
    return widened;
  };
  return {.rows = shape[0], .depth = depth, .type = ElementType::kFloat32, .floats = floats};
}

}  // namespace xiyi::models
