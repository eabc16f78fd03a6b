#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace xiyi {

// Reports a slow step of loading a model, such as "downloading model.safetensors". It is called on
// the loading thread, last with done == total. A total of 0 means that it is not known yet.
using ProgressCallback = std::function<void(std::string_view step, uint64_t done, uint64_t total)>;

}  // namespace xiyi
