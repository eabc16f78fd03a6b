#include "base/json.h"

#include <algorithm>

#include "base/error.h"
#include "base/json_string.h"

namespace xiyi {
namespace {

// Validates without building anything, since even building an ordered value can recurse.
class Validator final : public Json::json_sax_t {
 public:
  const std::string& problem() const { return problem_; }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool key(string_t& /*value*/) override { return true; }
  bool start_object(size_t /*size*/) override { return Enter(); }
  bool start_array(size_t /*size*/) override { return Enter(); }
  bool end_object() override { return Leave(); }
  bool end_array() override { return Leave(); }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    constexpr size_t kLongestQuote = 200;
    const std::string_view message = error.what();  // "[json.exception.NAME] the cause"
    problem_ =
        Formatted("is not valid JSON: {}", message.substr(message.find("] ") + 2, kLongestQuote));
    return false;
  }

 private:
  bool Enter() {
    if (++depth_ <= kMaxJsonDepth) return true;
    problem_ = Formatted("is nested more than {} levels deep", kMaxJsonDepth);
    return false;
  }

  bool Leave() {
    --depth_;
    return true;
  }

  size_t depth_ = 0;
  std::string problem_;
};

bool HoldsBinary(const OrderedJson& value) {
  return value.is_structured() ? std::any_of(value.begin(), value.end(), HoldsBinary)
                               : value.is_binary();
}

std::string Dumped(const OrderedJson& value) {
  return value.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

// A binary value is the characters of a number that no C++ type holds as written.
void AppendExactly(const OrderedJson& value, std::string& out) {
  if (value.is_binary()) {
    out.append(value.get_binary().begin(), value.get_binary().end());
  } else if (value.is_structured()) {
    out += value.is_object() ? '{' : '[';
    for (auto item = value.begin(); item != value.end(); ++item) {
      if (item != value.begin()) out += ',';
      if (value.is_object()) out += Dumped(item.key()) + ':';
      AppendExactly(*item, out);
    }
    out += value.is_object() ? '}' : ']';
  } else {
    out += Dumped(value);
  }
}

}  // namespace

template <typename Value>
Value ParseJson(std::string_view json, std::string_view what, ErrorCode code) {
  // The parser takes NUL for the end of its input and would drop the rest.
  if (json.find('\0') != std::string_view::npos) {
    Fail(code, "{} is not valid JSON: it holds a NUL byte", what);
  }
  Validator validator;
  if (!Json::sax_parse(json, &validator)) Fail(code, "{} {}", what, validator.problem());
  return Value::parse(json);
}

template Json ParseJson<Json>(std::string_view, std::string_view, ErrorCode);
template OrderedJson ParseJson<OrderedJson>(std::string_view, std::string_view, ErrorCode);

std::string ToJsonLine(const OrderedJson& value) {
  if (!HoldsBinary(value)) return Dumped(value);
  std::string line;
  AppendExactly(value, line);
  return line;
}

std::string JsonString(std::string_view text) { return ToJsonLine(text); }

}  // namespace xiyi
