#pragma once

#include <cstddef>
#include <string_view>

#include "base/error.h"
#include "base/text/unicode.h"

// Hard limits on any task. An analyzer applies lower, configurable ones.
namespace xiyi::task {

inline constexpr size_t kMaxDescriptionBytes = size_t{64} << 10;
inline constexpr size_t kMaxQuestions = 100;
// For a JSON schema and for a list of classes.
inline constexpr size_t kMaxSchemaBytes = size_t{1} << 20;
// At all levels together.
inline constexpr size_t kMaxLabels = 10'000;
inline constexpr size_t kMaxDepth = 32;
// For a label's name and for its description.
inline constexpr size_t kMaxLabelBytes = 2'000;
inline constexpr size_t kMaxPatternBytes = 1'000;
inline constexpr size_t kMaxWordBytes = 200;
// In all of a task's labels together.
inline constexpr size_t kMaxPatterns = 64;
inline constexpr size_t kMaxWords = 100'000;

inline void CheckSize(std::string_view what, std::string_view text, size_t limit) {
  if (text.size() > limit) {
    Fail(ErrorCode::kLimitExceeded, "{} has {} bytes; the limit is {}", what, text.size(), limit);
  }
}

inline void CheckText(std::string_view what, std::string_view text, size_t limit) {
  CheckSize(what, text, limit);
  if (!text::IsValidUtf8(text)) Invalid("{} is not valid UTF-8", what);
}

// Top-level labels are at depth 1.
inline void CheckDepth(size_t depth) {
  if (depth > kMaxDepth) {
    Fail(ErrorCode::kLimitExceeded, "the task is nested more than {} levels deep", kMaxDepth);
  }
}

inline void CheckQuestionCount(size_t count) {
  if (count > kMaxQuestions) {
    Fail(ErrorCode::kLimitExceeded, "the description has more than {} questions", kMaxQuestions);
  }
}

inline void CheckLabelCount(size_t count) {
  if (count > kMaxLabels) {
    Fail(ErrorCode::kLimitExceeded, "the task has more than {} labels", kMaxLabels);
  }
}

}  // namespace xiyi::task
