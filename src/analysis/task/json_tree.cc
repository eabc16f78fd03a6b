#include "analysis/task/json_tree.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/error.h"
#include "base/json.h"
#include "base/text/unicode.h"

namespace xiyi::task {
namespace {

using Type = JsonTree::Type;

class TreeBuilder final : public nlohmann::json_sax<Json> {
 public:
  JsonTree TakeRoot() { return std::move(open_.front().items.front()); }

  bool null() override { return Add({}); }
  bool boolean(bool value) override { return Add({.type = Type::kBoolean, .boolean = value}); }
  bool number_integer(number_integer_t) override { return Add({.type = Type::kNumber}); }
  bool number_unsigned(number_unsigned_t) override { return Add({.type = Type::kNumber}); }
  bool number_float(number_float_t, const string_t&) override {
    return Add({.type = Type::kNumber});
  }
  bool string(string_t& value) override { return Add({.type = Type::kString, .string = value}); }
  bool binary(binary_t&) override { return Add({}); }
  bool start_array(size_t) override { return Open(Type::kArray); }
  bool end_array() override { return Close(); }
  bool start_object(size_t) override { return Open(Type::kObject); }

  bool key(string_t& value) override {
    key_ = value;
    return true;
  }

  bool end_object() override {
    std::unordered_set<std::string_view> keys;
    for (const JsonTree& member : open_.back().items) {
      if (!keys.insert(member.key).second) {
        Invalid("the schema's key \"{}\" is given twice", member.key);
      }
    }
    return Close();
  }

  bool parse_error(size_t, const std::string&, const Json::exception& error) override {
    // The library's message starts with its own bracketed code, and may quote a long token.
    constexpr size_t kMaxReasonBytes = 200;
    const std::string_view what = error.what();
    Invalid("the schema is not valid JSON: {}",
            text::ToValidUtf8(text::Trim(what.substr(what.find(']') + 1, kMaxReasonBytes))));
  }

 private:
  bool Add(JsonTree value) {
    value.key = std::exchange(key_, {});
    open_.back().items.push_back(std::move(value));
    return true;
  }

  bool Open(Type type) {
    if (open_.size() > kMaxJsonDepth) {
      Fail(ErrorCode::kLimitExceeded, "the schema's JSON is nested more than {} levels deep",
           kMaxJsonDepth);
    }
    open_.push_back({.type = type, .key = std::exchange(key_, {})});
    return true;
  }

  bool Close() {
    JsonTree closed = std::move(open_.back());
    open_.pop_back();
    open_.back().items.push_back(std::move(closed));
    return true;
  }

  // The containers being read, outermost first, under one that receives the root.
  std::vector<JsonTree> open_{1};
  std::string key_;
};

}  // namespace

const JsonTree* JsonTree::Find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &JsonTree::key);
  return found == items.end() ? nullptr : &*found;
}

JsonTree ParseJsonTree(std::string_view json) {
  // The parser would take a NUL for the end, and ignore what follows.
  if (json.find('\0') != std::string_view::npos) {
    Invalid("the schema is not valid JSON: it holds a NUL byte");
  }
  TreeBuilder builder;
  Json::sax_parse(json, &builder);
  return builder.TakeRoot();
}

}  // namespace xiyi::task
