#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/call_context.h"

namespace xiyi::service {

struct Field;
using Fields = std::vector<Field>;

// One row of an options table. JSON, C, Python and the command all set options through these.
// Failures are Error(kInvalidArgument), and call the field `name`.
struct Field {
  // An enumerator, by the position of its name. Letter case does not matter.
  struct Choice {
    template <typename Enum>
    Choice(Enum* target, std::vector<std::string_view> choices)
        : names(std::move(choices)), set([target](size_t i) { *target = static_cast<Enum>(i); }) {}

    std::vector<std::string_view> names;
    std::function<void(size_t)> set;
  };
  // A number of milliseconds from `start`.
  struct Timeout {
    std::optional<Clock::time_point>* deadline;
    Clock::time_point start;
  };
  // Any JSON, as it is written.
  struct Raw {
    std::function<void(std::string_view json)> set;
    size_t max_bytes;
  };
  using Target =
      std::variant<std::string*, std::optional<std::string>*, size_t*, int*, bool*,
                   std::optional<float>*, std::vector<size_t>*, Choice, Timeout, Raw, Fields>;
  struct Range {
    double least = std::numeric_limits<double>::lowest();
    double most = std::numeric_limits<double>::max();
  };

  bool TakesString() const {
    return std::holds_alternative<std::string*>(target) ||
           std::holds_alternative<std::optional<std::string>*>(target);
  }

  void SetJson(std::string_view json, std::string_view name) const;
  // From a command's argument, which needs no quotes.
  void SetText(const std::string& text, std::string_view name) const;
  void CheckRange(std::string_view name) const;

  std::string_view key;
  Target target;
  Range range{};
  // The command's option, if it has one, and its help.
  std::string_view flag{};
  std::string_view help{};
};

Fields operator+(Fields first, const Fields& second);

// Null if there is none.
const Field* FindField(const Fields& fields, std::string_view key);
// Each key after a space, for a message.
std::string KeysOf(const Fields& fields);

// Sets the fields that a JSON object names. An unknown key is an error, which calls the object
// `name`. A key whose value is null is left alone.
void SetFields(const Fields& fields, std::string_view json, std::string_view name);
void CheckRanges(const Fields& fields);

}  // namespace xiyi::service
