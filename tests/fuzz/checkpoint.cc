// Model files: safetensors, both PyTorch containers, and config.json.
#include "models/checkpoint.h"

#include "fuzz/fuzz.h"
#include "models/architecture.h"
#include "models/head_settings.h"
#include "support/temporary_folder.h"

void xiyi::fuzz::Try(std::string_view bytes) {
  if (bytes.starts_with("{\"")) {
    static const testing::TemporaryFolder folder;
    testing::WriteBytes(folder / "config.json", bytes);
    const auto model =
        models::Architecture::Read(folder / "config.json", models::Family::kFineTuned);
    Require(models::HeadSettings::Read(folder.path(), model).info.max_tokens <= model.positions);
    if (model.relative_span == 0) return;
    const auto reach = static_cast<ptrdiff_t>(model.Reach());
    Require(model.RelativeRow(1 - reach) == model.RelativeRow(-100'000));
    Require(model.RelativeRow(reach - 1) == model.RelativeRow(100'000));
    return;
  }
  const bool safetensors = bytes.size() > 8 && bytes[8] == '{';
  const models::Checkpoint checkpoint =
      safetensors ? models::ReadSafetensors(bytes, "f") : models::ReadPyTorch(bytes, "f");
  for (const auto& [name, tensor] : checkpoint.tensors) {
    Require(checkpoint.Floats(name, tensor.shape).size() <= bytes.size());
  }
}
