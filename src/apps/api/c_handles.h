#pragma once

#include <mutex>

#include "base/error.h"
#include "service/writers.h"
#include "xiyi/c.h"

// What the files of the C interface share.
namespace xiyi::api {

// JSON that is written when it is first asked for. Safe from any thread.
class LazyJson {
 public:
  // Empty if there is no memory for it.
  template <typename Build>
  const char* Get(const Build& build) const noexcept {
    std::call_once(once_, [&] {
      try {
        text_ = ToJsonLine(build());
      } catch (...) {  // NOLINT(bugprone-empty-catch): C's accessors cannot fail.
      }
    });
    return text_.c_str();
  }

 private:
  mutable std::once_flag once_;
  mutable std::string text_;
};

}  // namespace xiyi::api

// NOLINTBEGIN(readability-identifier-naming)
struct xiyi_translation {
  struct Made {
    xiyi::Translation translation;  // Of a file, only its bytes and its error.
    std::function<xiyi::OrderedJson(const xiyi::Translation&)> to_json;
  };

  Made made;
  xiyi::api::LazyJson json{};
};

struct xiyi_error {
  xiyi::Error error;
  std::unique_ptr<xiyi_translation> translation{};
};

struct xiyi_results {
  xiyi::TaskKind kind;
  xiyi::Outcome outcome;
  std::vector<xiyi_result> views{};
  std::string answered_by{};
  std::string warnings{};
  std::string transcript{};
  xiyi::api::LazyJson json{};
  xiyi::api::LazyJson nearest_json{};
};
// NOLINTEND(readability-identifier-naming)

namespace xiyi::api {

// Made beforehand, for when no error can be.
inline xiyi_error out_of_memory{{ErrorCode::kInternal, "out of memory"}};

template <typename Value>
Value* Given(Value* pointer, std::string_view name) {
  if (pointer == nullptr) Invalid("{} is NULL", name);
  return pointer;
}

inline std::string_view OrEmpty(const char* text) { return text != nullptr ? text : ""; }

inline std::string_view ObjectOr(const char* json) {
  return json != nullptr && *json != 0 ? json : "{}";
}

inline std::string_view TextOf(const char* text, size_t size) {
  return size == 0 ? "" : std::string_view(Given(text, "text"), size);
}

// Gives *out the handle that `make` returns. No exception gets past.
template <typename Handle, typename Make>
xiyi_error* Guarded(Handle** out, const Make& make) noexcept {
  try {
    try {
      *Given(out, "out") = nullptr;
      *out = new Handle(make());
      return nullptr;
    } catch (...) {
      return new xiyi_error{CurrentError()};
    }
  } catch (...) {
    return &out_of_memory;
  }
}

template <typename Handle, typename Settings>
Handle Loaded(const char* json) {
  Handle handle;
  Settings settings;
  settings.Apply(ObjectOr(json));
  // It is called only while the model loads.
  settings.on_warning = [&handle](std::string_view line) { (handle.warnings += line) += '\n'; };
  handle.service = std::make_unique<typename decltype(handle.service)::element_type>(settings);
  return handle;
}

// They point into `results`.
inline std::vector<xiyi_result> ViewsOf(std::span<const ExtractionResult> results) {
  std::vector<xiyi_result> views;
  views.reserve(results.size());
  for (const ExtractionResult& result : results) {
    views.push_back({result.type.c_str(), result.start_pos, result.end_pos, result.start_char,
                     result.end_char, result.confidence, result.parent, result.value.text.c_str(),
                     result.value.end.c_str(), result.value.currency.c_str(),
                     result.speaker.c_str(), result.time.c_str(), result.value.numeric ? 1 : 0});
  }
  return views;
}

}  // namespace xiyi::api

namespace api = xiyi::api;
namespace service = xiyi::service;
