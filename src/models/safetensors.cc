#include <cstring>

#include "base/error.h"
#include "base/json.h"
#include "models/checkpoint.h"

namespace xiyi::models {
namespace {

// The format's own limit.
constexpr uint64_t kMaxHeaderBytes = 100'000'000;

ElementType TypeNamed(std::string_view name) {
  if (name == "F32") return ElementType::kFloat32;
  if (name == "F16") return ElementType::kFloat16;
  return name == "BF16" ? ElementType::kBFloat16 : ElementType::kOther;
}

}  // namespace

Checkpoint ReadSafetensors(std::string_view bytes, std::string file) {
  uint64_t header_size = kMaxHeaderBytes;
  if (bytes.size() >= sizeof header_size)
    std::memcpy(&header_size, bytes.data(), sizeof header_size);
  if (header_size >= kMaxHeaderBytes || sizeof header_size + header_size > bytes.size()) {
    Fail(ErrorCode::kModel, "{} is truncated or is not a safetensors file", file);
  }
  const std::string_view data = bytes.substr(sizeof header_size + header_size);
  const Json header = ParseJson(bytes.substr(sizeof header_size, header_size),
                                "the header of " + file, ErrorCode::kModel);
  Checkpoint checkpoint{std::move(file)};
  try {
    for (const auto& [name, entry] : header.get_ref<const Json::object_t&>()) {
      if (name == "__metadata__") {
        entry.get_to(checkpoint.metadata);
        continue;
      }
      const auto [begin, end] = entry.at("data_offsets").get<std::pair<uint64_t, uint64_t>>();
      if (begin > end || end > data.size()) {
        Fail(ErrorCode::kModel, "{} is truncated: it ends before {}", checkpoint.file, name);
      }
      checkpoint.tensors[name] = {
          .type = TypeNamed(entry.at("dtype").get<std::string>()),
          .shape = entry.at("shape").get<Shape>(),
          .storage = [own = data.substr(begin, end - begin)](std::string&) { return own; }};
    }
  } catch (const Json::exception& error) {
    Fail(ErrorCode::kModel, "the header of {} is damaged: {}", checkpoint.file, error.what());
  }
  return checkpoint;
}

}  // namespace xiyi::models
