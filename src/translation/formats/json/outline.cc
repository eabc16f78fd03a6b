#include "translation/formats/json/outline.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/json.h"
#include "files/rows/messages.h"

namespace xiyi::formats::json {
namespace {

[[noreturn]] void RefuseJson(std::string_view source, size_t offset, std::string_view cause) {
  Invalid("line {} is not valid JSON: {}", std::ranges::count(source.substr(0, offset), '\n') + 1,
          text::ToValidUtf8(rows::Excerpt(cause)));
}

// The parser tells no offsets, but each string that it reports begins at the next quote.
class Outliner final : public Json::json_sax_t {
 public:
  explicit Outliner(std::string_view source) : source_(source) {}

  bool null() override { return Pass(); }
  bool boolean(bool /*value*/) override { return Pass(); }
  bool number_integer(number_integer_t /*value*/) override { return Pass(); }
  bool number_unsigned(number_unsigned_t /*value*/) override {
    return key_ == Node::kNoKey || Add(Node::Type::kNumber);
  }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return Pass(); }
  bool binary(binary_t& /*value*/) override { return Pass(); }
  bool string(string_t& /*value*/) override { return Add(Node::Type::kString, NextLiteral()); }
  bool key(string_t& /*value*/) override {
    key_ = NextLiteral();
    return true;
  }
  bool start_object(size_t /*size*/) override { return Enter(Node::Type::kObject); }
  bool start_array(size_t /*size*/) override { return Enter(Node::Type::kArray); }
  bool end_object() override { return Leave(); }
  bool end_array() override { return Leave(); }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    // "[json.exception.NAME] parse error at line 1, column 2: the cause"
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    if (cause.starts_with("parse error")) cause.remove_prefix(cause.find(": ") + 2);
    RefuseJson(source_, std::max<size_t>(position, 1) - 1, cause);
  }

  std::deque<Node> nodes;

 private:
  uint32_t NextLiteral() {
    const text::Span literal = LiteralAt(source_, source_.find('"', read_));
    read_ = literal.end;
    return static_cast<uint32_t>(literal.begin);
  }

  bool Pass() {
    key_ = Node::kNoKey;
    return true;
  }

  bool Add(Node::Type type, uint32_t value = 0) {
    nodes.push_back({key_, value, static_cast<uint32_t>(nodes.size() + 1), type});
    return Pass();
  }

  bool Enter(Node::Type type) {
    if (open_.size() == kMaxJsonDepth) {
      Fail(ErrorCode::kLimitExceeded, "the JSON is nested more than {} levels deep", kMaxJsonDepth);
    }
    open_.push_back(nodes.size());
    return Add(type);
  }

  bool Leave() {
    nodes[open_.back()].next = static_cast<uint32_t>(nodes.size());
    open_.pop_back();
    return true;
  }

  std::string_view source_;
  size_t read_ = 0;
  uint32_t key_ = Node::kNoKey;
  std::vector<size_t> open_;
};

}  // namespace

std::deque<Node> Outline(std::string_view source) {
  if (source.size() >= Node::kNoKey) Fail(ErrorCode::kLimitExceeded, "the JSON has 4 GiB or more");
  // The parser takes NUL for the end of its input.
  if (const size_t nul = source.find('\0'); nul != source.npos) {
    RefuseJson(source, nul, "it holds a NUL byte");
  }
  Outliner outliner(source);
  Json::sax_parse(source, &outliner);
  return std::move(outliner.nodes);
}

text::Span LiteralAt(std::string_view source, size_t offset) {
  size_t end = offset + 1;
  while (source[end] != '"') end += source[end] == '\\' ? 2 : 1;
  return {offset, end + 1};
}

std::string Decoded(std::string_view literal) {
  if (literal.find('\\') == literal.npos) return std::string(literal.substr(1, literal.size() - 2));
  return ParseJson(literal, "a string", ErrorCode::kInvalidArgument).get<std::string>();
}

}  // namespace xiyi::formats::json
