#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "xiyi/error.h"

namespace xiyi {

enum class MaskKind {
  kName,
  kAddress,
  kMobile,
  kPhone,
  kIdNumber,
  kBankCard,
  kEmail,
  kUrl,
  kPlate,
  kCreditCode,
  kAccount,  // Any other long number, and what follows a word such as 微信号.
};

enum class MaskStyle {
  kType,       // [手机号]
  kPartial,    // 138****5678
  kPseudonym,  // [手机号1], the same for one value throughout a text.
};

struct MaskOptions {
  MaskStyle style = MaskStyle::kType;
  std::vector<MaskKind> kinds{};  // Empty means all.
  // The model's names and addresses count from this confidence. Unset, it is 0.2.
  std::optional<float> threshold{};

  // As in Options.
  std::optional<std::chrono::steady_clock::time_point> deadline{};
  std::shared_ptr<const std::atomic<bool>> cancelled{};
  int priority = 0;
};

// A replacement's place in the masked text, in bytes and in code points, end exclusive.
struct MaskedSpan {
  MaskKind kind = MaskKind::kName;
  size_t start_pos = 0;
  size_t end_pos = 0;
  size_t start_char = 0;
  size_t end_char = 0;
};

struct Masked {
  std::string text{};  // Empty if there is an error.
  std::vector<MaskedSpan> spans{};
  std::optional<Error> error{};
};

}  // namespace xiyi
