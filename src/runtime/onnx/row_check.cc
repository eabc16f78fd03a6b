#include "runtime/onnx/row_check.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <random>

#include "base/error.h"
#include "runtime/onnx/runtime.h"
#include "runtime/onnx/tensors.h"

namespace xiyi::onnx {
namespace {

using Tensors = std::vector<Tensor>;

// A distribution of random test inputs. Several are tried, since a model may reject some, or give
// the same output for all values of one.
struct ValueRange {
  double least;
  double most;
  bool whole;         // Floats are whole numbers too, so that some are equal.
  uint64_t integers;  // Integers are below this.
  size_t words;       // The most in a string.
};
constexpr std::array<ValueRange, 5> kRanges = {{
    {-1, 1, false, 2, 1},
    {0, 1, false, 4, 4},
    {0, 8, true, 8, 1},
    {-300, 300, false, 100, 8},
    {0, 1e7, false, 10'000, 2},
}};

// Calls `visit` with a value of the C++ type, if it is one of floats.
template <typename Visit>
bool WithFloatType(DataType type, const Visit& visit) {
  if (type == DataType::kFp32) return visit(float{}), true;
  if (type == DataType::kFp64) return visit(double{}), true;
  if (type == DataType::kFp16) return visit(Ort::Float16_t{}), true;
  if (type == DataType::kBf16) return visit(Ort::BFloat16_t{}), true;
  return false;
}

// Empty for other types.
std::vector<double> FloatsOf(const Tensor& tensor) {
  std::vector<double> values;
  WithFloatType(tensor.type, [&]<typename T>(T) {
    for (const T value : std::span(static_cast<const T*>(tensor.data), tensor.bytes / sizeof(T))) {
      values.push_back(static_cast<float>(value));
    }
  });
  return values;
}

bool Identical(const Tensor& a, const Tensor& b) {
  return a.shape == b.shape && a.strings == b.strings &&
         (a.bytes == 0 || std::memcmp(a.data, b.data, a.bytes) == 0);
}

// Whether they are equal up to rounding, which varies with the batch size. `scale` is the output's
// largest magnitude.
bool Alike(const Tensor& a, const Tensor& b, double scale) {
  if (Identical(a, b)) return true;
  const double tolerance = 1e-6 + scale * (ElementSize(a.type) == 2 ? 2e-2 : 1e-3);
  const std::vector<double> values = FloatsOf(a);
  return a.shape == b.shape && !values.empty() &&
         std::ranges::equal(values, FloatsOf(b), [&](double x, double y) {
           return x == y || std::abs(x - y) <= tolerance || (std::isnan(x) && std::isnan(y));
         });
}

class RowTrial {
 public:
  RowTrial(const Sessions& sessions, std::span<const TensorSpec> inputs, const Padding& padding)
      : sessions_(sessions),
        inputs_(inputs),
        padding_(padding),
        all_(sessions.OutputIndices({})),
        varies_(all_.size()),
        check_{std::vector<std::string>(all_.size()), std::vector<bool>(all_.size(), true)} {}

  RowCheck Run(size_t max_rows) && {
    constexpr size_t kMostRows = 32;
    bool ran = false;
    // 7 differs from the batch sizes tried here. 64 is for models that halve a length many times.
    for (const int64_t length : {7, 64}) {
      for (const ValueRange& range : kRanges) {
        if (!RunAlone(range, length)) continue;
        Compare();
        if (std::exchange(ran, true)) continue;
        for (const size_t rows : {size_t{2}, std::min(max_rows, kMostRows)}) {
          std::vector<size_t> picks(rows);
          for (size_t& pick : picks) pick = random_() % kSamples;
          RunTogether(picks);
        }
      }
      if (ran) break;
    }
    // A constant output proves nothing about mixing rows, unless it is a label chosen from scores
    // that did vary.
    const bool any_varies = std::ranges::count(varies_, true) > 0;
    for (const size_t i : all_) {
      const bool label = sessions_.facts().labels.contains(sessions_.outputs()[i].name);
      if (!ran) Doubt(i, "cannot be checked for mixing rows, as the model refuses made-up inputs");
      if (varies_[i] || (label && any_varies)) continue;
      Doubt(i, "cannot be checked for mixing rows, as it is the same for all made-up inputs");
    }
    return std::move(check_);
  }

 private:
  static constexpr size_t kSamples = 4;
  static constexpr std::string_view kMixes = "depends on the other rows of a batch";

  void Doubt(size_t output, std::string_view why) {
    if (check_.doubts[output].empty()) check_.doubts[output] = why;
  }

  std::string MakeString(const ValueRange& range) {
    const std::vector<std::string>& words = sessions_.facts().words;
    std::string text;
    for (size_t left = 1 + random_() % range.words; left > 0; --left) {
      text += words.empty() ? std::to_string(random_() % range.integers)
                            : words[random_() % words.size()];
      if (left > 1) text += ' ';
    }
    return text;
  }

  void Fill(Tensor& input, const ValueRange& range) {
    for (std::string& string : input.strings) string = MakeString(range);
    const size_t size = ElementSize(input.type);
    const bool mask = padding_.IsMask(input.name) || input.name.find("mask") != std::string::npos;
    const bool binary = mask || input.type == DataType::kBool;
    for (size_t at = 0; at < input.bytes; at += size) {
      void* place = static_cast<char*>(Writable(input)) + at;
      // A mask keeps at least one of several positions.
      const bool kept = mask && at == 0 && input.bytes > size;
      const uint64_t integer = kept ? 1 : random_() % (binary ? 2 : range.integers);
      const bool is_float = WithFloatType(input.type, [&]<typename T>(T) {
        const double real = std::uniform_real_distribution(range.least, range.most)(random_);
        const double value = binary || range.whole ? static_cast<double>(integer) : real;
        *static_cast<T*>(place) = static_cast<T>(static_cast<float>(value));
      });
      if (!is_float) std::memcpy(place, &integer, size);
    }
  }

  // False if the model refuses these values.
  bool RunAlone(const ValueRange& range, int64_t length) try {
    scales_.assign(all_.size(), 0);
    for (size_t sample = 0; sample < kSamples; ++sample) {
      samples_[sample] = SampleInputs(inputs_, 1, length, length);
      for (Tensor& input : samples_[sample]) Fill(input, range);
      CheckInputs(sessions_.inputs(), samples_[sample]);
      if (std::ranges::any_of(samples_[sample], [](auto& t) { return t.shape.empty(); })) {
        return false;
      }
      alone_[sample] = sessions_.Run(0, samples_[sample], all_);
    }
    for (const size_t i : all_) {
      for (const Tensors& outputs : alone_) {
        if (!Identical(outputs[i], alone_[0][i])) varies_[i] = true;
        for (const double value : FloatsOf(outputs[i])) {
          if (std::isfinite(value)) scales_[i] = std::max(scales_[i], std::abs(value));
        }
      }
    }
    return true;
  } catch (const Error&) {
    return false;
  }

  // Returns the outputs, of which those that are not doubted have a row for each pick.
  Tensors RunTogether(const std::vector<size_t>& picks) try {
    Tensors batch;
    for (size_t input = 0; input < samples_[0].size(); ++input) {
      std::vector<const Tensor*> parts(picks.size());
      for (size_t row = 0; row < picks.size(); ++row) parts[row] = &samples_[picks[row]][input];
      batch.push_back(Stack(parts));
    }
    Tensors outputs = sessions_.Run(0, batch, all_);
    for (const size_t i : all_) {
      if (outputs[i].shape.empty() || std::cmp_not_equal(outputs[i].shape[0], picks.size())) {
        Doubt(i, "does not have the rows as its first dimension");
      }
      for (size_t row = 0; row < picks.size() && check_.doubts[i].empty(); ++row) {
        if (!Alike(SliceRows(outputs[i], row, 1), alone_[picks[row]][i], scales_[i])) {
          Doubt(i, kMixes);
        }
      }
    }
    return outputs;
  } catch (const Error&) {
    for (const size_t i : all_) Doubt(i, "cannot be computed for several rows at once");
    return {};
  }

  void Compare() {
    // Batches of equal size round a row identically, so any difference must come from the other
    // rows.
    const Tensors batch = RunTogether({0, 1, 2});
    const Tensors same_first = RunTogether({0, 3, 0});
    const Tensors same_last = RunTogether({3, 2, 2});
    for (const size_t i : all_) {
      if (check_.doubts[i].empty() &&
          !(Identical(SliceRows(batch[i], 0, 1), SliceRows(same_first[i], 0, 1)) &&
            Identical(SliceRows(batch[i], 2, 1), SliceRows(same_last[i], 2, 1)))) {
        Doubt(i, kMixes);
      }
    }
    if (const int64_t length = padding_.LengthOf(samples_[0]); length > 0) ComparePadded(length);
  }

  void ComparePadded(int64_t length) try {
    Tensors padded = samples_[0];
    for (Tensor& input : padded) {
      if (!padding_.Pads(input.name)) continue;
      Shape longer = input.shape;
      longer[1] = 2 * length;
      const Tensor zeros = Blank(input.name, input.type, longer);
      input = SliceRows(Stack(std::array<const Tensor*, 2>{&input, &zeros}), 0, 1);
    }
    const Tensors outputs = sessions_.Run(0, padded, all_);
    for (const size_t i : all_) {
      if (Alike(padding_.Undo(outputs[i], i, length), alone_[0][i], scales_[i])) continue;
      check_.ignores_padding[i] = false;
    }
  } catch (const Error&) {
    check_.ignores_padding.assign(all_.size(), false);
  }

  const Sessions& sessions_;
  const std::span<const TensorSpec> inputs_;
  const Padding& padding_;
  const std::vector<size_t> all_;  // The outputs' indices.
  std::vector<bool> varies_;
  RowCheck check_;
  std::mt19937_64 random_;
  std::array<Tensors, kSamples> samples_;
  std::array<Tensors, kSamples> alone_;  // The samples' outputs.
  std::vector<double> scales_;
};

}  // namespace

Padding::Padding(const Sessions& sessions, const std::string& mask) : mask_(mask) {
  if (mask.empty()) return;
  for (const TensorSpec& spec : sessions.inputs()) {
    if (spec.shape.size() > 1 && spec.shape[1] < 0) inputs_.push_back(spec.name);
  }
  if (!Pads(mask)) {
    Invalid("padding_mask '{}' must name an input whose second dimension is variable", mask);
  }
  constexpr int64_t kWidth = 16;
  const auto run = [&](int64_t length) {
    try {
      return sessions.Run(0, SampleInputs(sessions.inputs(), 1, length, kWidth, mask),
                          sessions.OutputIndices({}));
    } catch (const Error& error) {
      Invalid("padding_mask: the model fails on zeros of length {}: {}", length, error.what());
    }
  };
  constexpr int64_t kShort = 11;
  constexpr int64_t kLong = 18;
  const std::vector<Tensor> shorter = run(kShort);
  const std::vector<Tensor> longer = run(kLong);
  for (size_t i = 0; i < shorter.size(); ++i) {
    std::vector<size_t>& axes = output_axes_.emplace_back();
    Shape expected = shorter[i].shape;
    for (size_t axis = 1; axis < std::min(expected.size(), longer[i].shape.size()); ++axis) {
      if (expected[axis] != kShort || longer[i].shape[axis] != kLong) continue;
      expected[axis] = kLong;
      axes.push_back(axis);
    }
    if (expected == longer[i].shape) continue;
    Invalid(
        "padding_mask: output '{}' has shape {} at length {} and {} at length {}, so padding "
        "cannot be cut from it",
        longer[i].name, ShapeText(shorter[i].shape), kShort, ShapeText(longer[i].shape), kLong);
  }
}

bool Padding::Pads(const std::string& input) const {
  return std::ranges::count(inputs_, input) > 0;
}

int64_t Padding::LengthOf(std::span<const Tensor> inputs) const {
  std::optional<int64_t> length;
  for (const Tensor& input : inputs) {
    if (!Pads(input.name)) continue;
    if (length && length != input.shape[1]) return 0;
    length = input.shape[1];
  }
  return length.value_or(0);
}

bool Padding::Near(int64_t length, int64_t other) {
  constexpr int64_t kFreePadding = 32;
  const auto [shorter, longer] = std::minmax(length, other);
  return shorter > 0 && longer - shorter <= std::max(kFreePadding, shorter / 2);
}

Tensor Padding::Undo(Tensor output, size_t index, int64_t length) const {
  if (length == 0) return output;
  for (const size_t axis : output_axes_[index]) {
    if (axis < output.shape.size()) output = Trim(output, axis, length);
  }
  return output;
}

RowCheck CheckRowsApart(const Sessions& sessions, std::span<const TensorSpec> inputs,
                        const Padding& padding, size_t max_rows) {
  return RowTrial(sessions, inputs, padding).Run(max_rows);
}

}  // namespace xiyi::onnx
