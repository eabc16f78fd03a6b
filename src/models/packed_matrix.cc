#include "models/packed_matrix.h"

namespace xiyi::models {
namespace {

struct MatrixShape {
  uint64_t columns;
  uint64_t depth;
  uint64_t block;  // 0 in fp32.
};

}  // namespace

void WriteMatrix(PackWriter& writer, const std::string& name, const kernels::PackedWeights& packed,
                 std::span<const float> bias) {
  writer.AddValue(name, MatrixShape{packed.columns, packed.depth, packed.block});
  writer.Add(name + ".centres", packed.balance.centres);
  writer.Add(name + ".gains", packed.balance.gains);
  writer.Add(name + ".bias", bias);
  writer.Add(name + ".scales", packed.scales);
  writer.Add(name + ".strips", packed.strips);
}

kernels::Matrix ReadMatrix(const Pack& pack, const std::string& name) {
  const auto& shape = pack.Value<MatrixShape>(name);
  const auto floats = [&](const char* part) { return pack.Array<float>(name + part).data(); };
  return {.precision = shape.block > 0 ? Precision::kInt8 : Precision::kFp32,
          .columns = shape.columns,
          .depth = shape.depth,
          .block = shape.block,
          .strips = pack.Array<std::byte>(name + ".strips").data(),
          .scales = floats(".scales"),
          .bias = floats(".bias"),
          .balance = {floats(".centres"), floats(".gains")}};
}

}  // namespace xiyi::models
