#pragma once

#include "service/repository/tensors.h"

// The limits on a request's tensors, and the raw bytes of a response's, for both protocols.
namespace xiyi::kserve {

// A request's inputs and outputs together.
inline constexpr size_t kMostTensors = 10'000;
// The BYTES elements of a request. Each takes 32 bytes of memory, though it can be sent in two.
inline constexpr size_t kMostStrings = 1'000'000;

// Adds to a request's `total` of BYTES elements before they are read, and throws at the limit.
void CountStrings(size_t more, size_t& total);
// The same for what an announced tensor will hold.
void CountStrings(const Tensor& tensor, size_t& total);

size_t RawSize(std::span<const Tensor> tensors);
void AppendRaw(const Tensor& tensor, std::string& bytes);

}  // namespace xiyi::kserve
