#include "apps/server/kserve/raw_tensor.h"

namespace xiyi::kserve {

void CountStrings(size_t more, size_t& total) {
  total += more;
  if (total > kMostStrings)
    Fail(ErrorCode::kLimitExceeded, "the request has more than {} BYTES elements", kMostStrings);
}

void CountStrings(const Tensor& tensor, size_t& total) {
  if (tensor.type != DataType::kString) return;
  CountStrings(ElementCount(tensor.shape, tensor.name), total);
}

size_t RawSize(std::span<const Tensor> tensors) {
  size_t size = 0;
  for (const Tensor& tensor : tensors) {
    size += tensor.bytes;
    for (const std::string& string : tensor.strings) size += sizeof(RawLength) + string.size();
  }
  return size;
}

void AppendRaw(const Tensor& tensor, std::string& bytes) {
  if (tensor.bytes > 0) bytes.append(static_cast<const char*>(tensor.data), tensor.bytes);
  for (const std::string& string : tensor.strings) {
    const auto length = static_cast<RawLength>(string.size());
    bytes.append(reinterpret_cast<const char*>(&length), sizeof length).append(string);
  }
}

}  // namespace xiyi::kserve
