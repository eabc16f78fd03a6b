#include "service/repository/tensors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

namespace xiyi::kserve {

static_assert(std::endian::native == std::endian::little);

Tensor Announce(std::string name, std::string_view datatype, std::vector<int64_t> shape) {
  const std::optional<DataType> type = onnx::DataTypeNamed(datatype);
  if (!type) Invalid("input '{}' has the unknown datatype '{}'", name, datatype);
  if (ElementCount(shape, name) == 0) {
    // It costs its sender nothing, yet a sum along its empty dimension has the size of the others.
    constexpr size_t kMostEmptyPlaces = 1'000'000;
    Shape others = shape;
    std::erase(others, 0);
    if (ElementCount(others, name) > kMostEmptyPlaces) {
      Fail(ErrorCode::kLimitExceeded,
           "input '{}' is empty, but its other dimensions multiply to more than {}", name,
           kMostEmptyPlaces);
    }
  }
  return {std::move(name), *type, std::move(shape)};
}

void ReadRaw(std::string_view bytes, std::shared_ptr<const void> owner, Tensor& tensor) {
  const size_t count = ElementCount(tensor.shape, tensor.name);
  if (const size_t size = ElementSize(tensor.type); size > 0) {
    if (bytes.size() != count * size) {
      Invalid("input '{}' has {} bytes, but its shape {} needs {}", tensor.name, bytes.size(),
              ShapeText(tensor.shape), count * size);
    }
    if (tensor.type == DataType::kBool && bytes.find_first_not_of("\0\1", 0, 2) != bytes.npos) {
      Invalid("input '{}' is BOOL, but has a byte other than 0 and 1", tensor.name);
    }
    tensor.data = bytes.data();
    tensor.bytes = bytes.size();
    tensor.owner = std::move(owner);
    if (reinterpret_cast<uintptr_t>(tensor.data) % size != 0) tensor = onnx::Copy(tensor);
    return;
  }
  tensor.strings.reserve(std::min(count, bytes.size() / sizeof(RawLength)));
  while (tensor.strings.size() < count && bytes.size() >= sizeof(RawLength)) {
    RawLength length = 0;
    std::memcpy(&length, bytes.data(), sizeof length);
    if (length > bytes.size() - sizeof length) break;
    tensor.strings.emplace_back(bytes.substr(sizeof length, length));
    bytes.remove_prefix(sizeof length + length);
  }
  if (tensor.strings.size() < count || !bytes.empty()) {
    Invalid("the bytes of input '{}' are not {} strings, each after its 4-byte length", tensor.name,
            count);
  }
}

Tensor BestClasses(const Tensor& scores, bool batched, size_t count,
                   std::span<const std::string> labels) {
  std::vector<double> values(ElementCount(scores.shape, scores.name));
  WithNumberType(scores, "classified", [&]<typename T>(T) {
    std::copy_n(scores.Values<T>(), values.size(), values.begin());
  });
  const bool whole = scores.type != DataType::kFp32 && scores.type != DataType::kFp64;
  const size_t rows = batched && !scores.shape.empty() ? scores.shape[0] : 1;
  std::vector<size_t> order(rows > 0 ? values.size() / rows : 0);
  count = std::min(count, order.size());

  Tensor best{scores.name, DataType::kString, {static_cast<int64_t>(count)}};
  if (batched) best.shape.insert(best.shape.begin(), static_cast<int64_t>(rows));
  for (size_t row = 0; row < rows; ++row) {
    const double* score = values.data() + row * order.size();
    std::iota(order.begin(), order.end(), 0);
    std::ranges::partial_sort(
        order, order.begin() + static_cast<ptrdiff_t>(count), {},
        [&](size_t i) { return std::pair(std::isnan(score[i]) ? INFINITY : -score[i], i); });
    for (const size_t i : std::span(order).first(count)) {
      best.strings.push_back(Formatted("{:.{}f}:{}{}", score[i], whole ? 0 : 6, i,
                                       i < labels.size() ? ":" + labels[i] : ""));
    }
  }
  return best;
}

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
