#include "service/fields.h"

#include <strings.h>

#include <algorithm>
#include <climits>

#include "base/error.h"
#include "base/json.h"

namespace xiyi::service {
namespace {

struct Setter {
  void Require(bool valid, std::string_view needed) const {
    if (!valid) Invalid("{} must be {}", name, needed);
  }

  void operator()(std::string* target) const {
    Require(value.is_string(), "a string");
    *target = value;
  }
  void operator()(std::optional<std::string>* target) const { (*this)(&target->emplace()); }
  void operator()(size_t* target) const {
    Require(value.is_number_unsigned(), "a whole number from 0, without quotes or a decimal point");
    *target = value;
  }
  void operator()(int* target) const {
    Require(value.is_number_integer() && std::abs(value.get<double>()) <= INT_MAX,
            "a whole number of 32 bits");
    *target = value;
  }
  void operator()(bool* target) const {
    Require(value.is_boolean(), "true or false");
    *target = value;
  }
  void operator()(std::optional<float>* target) const {
    Require(value.is_number(), "a number");
    *target = value.get<float>();
  }
  void operator()(std::vector<size_t>* target) const {
    Require(value.is_array(), "an array");
    target->clear();
    for (const Json& item : value) Setter{item, name}(&target->emplace_back());
  }
  void operator()(const Field::Choice& choice) const {
    const std::string given = value.is_string() ? value.get<std::string>() : "";
    std::string names;
    for (size_t i = 0; i < choice.names.size(); ++i) {
      const std::string known(choice.names[i]);
      if (given.size() == known.size() && strcasecmp(given.c_str(), known.c_str()) == 0) {
        return choice.set(i);
      }
      names += (i == 0 ? "" : i + 1 < choice.names.size() ? ", " : " or ") + known;
    }
    Require(false, names);
  }
  void operator()(const Field::Timeout& timeout) const {
    // A year. Anything longer is no deadline, and might overflow the clock.
    constexpr std::chrono::hours kLongest(365 * 24);
    Require(value.is_number() && value >= 0, "a number from 0");
    const std::chrono::duration<double, std::milli> time(value.get<double>());
    if (time >= kLongest) return;
    *timeout.deadline = timeout.start + std::chrono::duration_cast<Clock::duration>(time);
  }
  void operator()(const Field::Raw& raw) const { raw.set(value.dump()); }
  void operator()(const Fields& fields) const {
    constexpr size_t kLongestQuote = 100;
    Require(value.is_object(), "a JSON object");
    for (const auto& [key, member] : value.items()) {
      const Field* field = FindField(fields, key);
      if (field == nullptr) {
        Invalid("{} has an unknown key \"{}\"; the keys are:{}", name, key.substr(0, kLongestQuote),
                KeysOf(fields));
      }
      if (!member.is_null()) std::visit(Setter{member, key}, field->target);
    }
  }

  const Json& value;
  std::string_view name;
};

}  // namespace

void Field::SetJson(std::string_view json, std::string_view name) const {
  // Only a string may be long, since a parsed array or object is many times its text.
  constexpr size_t kMostBytes = 64 << 10;
  const Raw* raw = std::get_if<Raw>(&target);
  const size_t limit = raw != nullptr          ? raw->max_bytes
                       : json.starts_with('"') ? SIZE_MAX
                                               : kMostBytes;
  if (json.size() > limit)
    Fail(ErrorCode::kLimitExceeded, "{} is longer than {} bytes", name, limit);
  if (raw != nullptr) {
    raw->set(json);
  } else {
    std::visit(Setter{ParseJson(json, name, ErrorCode::kInvalidArgument), name}, target);
  }
}

void Field::SetText(const std::string& text, std::string_view name) const {
  Json value = text;
  if (!TakesString()) {
    // Unlike JSON, strtod takes ".5" and "+1".
    char* end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    const bool whole = !text.empty() && std::ranges::all_of(text, ::isdigit);
    if (!text.empty() && *end == 0 && std::isfinite(number)) value = number;
    if (whole && number < 0x1p64) value = std::stoull(text);
    const bool negative =
        text.starts_with('-') && text.find_first_not_of("0123456789", 1) == text.npos;
    if (negative && number < 0 && number >= INT_MIN) value = static_cast<int>(number);
    if (text == "true" || text == "false") value = text == "true";
  }
  std::visit(Setter{value, name}, target);
}

void Field::CheckRange(std::string_view name) const {
  std::optional<double> value;
  if (const auto* count = std::get_if<size_t*>(&target)) value = static_cast<double>(**count);
  if (const auto* number = std::get_if<int*>(&target)) value = **number;
  if (const auto* share = std::get_if<std::optional<float>*>(&target)) value = **share;
  if (const auto* members = std::get_if<Fields>(&target)) CheckRanges(*members);
  if (!value || (*value >= range.least && *value <= range.most)) return;
  Invalid("{} must be from {:.15g} to {:.15g}, not {:.7g}", name, range.least, range.most, *value);
}

Fields operator+(Fields first, const Fields& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

const Field* FindField(const Fields& fields, std::string_view key) {
  const auto found = std::ranges::find(fields, key, &Field::key);
  return found != fields.end() ? &*found : nullptr;
}

std::string KeysOf(const Fields& fields) {
  std::string keys;
  for (const Field& field : fields) keys += Formatted(" {}", field.key);
  return keys;
}

void SetFields(const Fields& fields, std::string_view json, std::string_view name) {
  Setter{ParseJson(json, name, ErrorCode::kInvalidArgument), name}(fields);
}

void CheckRanges(const Fields& fields) {
  for (const Field& field : fields) field.CheckRange(field.key);
}

}  // namespace xiyi::service
