#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "translation/markup/run.h"

namespace xiyi::markup {

// Makes fields of the titles, descriptions and the like of any front matter at `start`. Returns the
// offset of the first line after it, or `start`. `source` has nothing masked.
size_t ReadFrontMatter(std::string_view source, size_t start, RunBuilder& builder);

namespace front_matter {

// The keys that lead to a value. The items of a list have the list's.
struct Path {
  std::string key{};     // The last, in small letters and without - or _.
  size_t depth = 0;      // 1 at the top.
  bool machine = false;  // One of them holds only what programs read, such as `tags`.

  Path Into(std::string_view next) const;
};

struct String {
  Path path;
  text::Span span;
  std::string text;
  // Writes another text for `span`, in the same style if that can hold it.
  std::function<std::string(std::string_view)> encode;
};

using Strings = BudgetVector<String>;

struct Block {
  size_t end = 0;     // As ReadFrontMatter returns it.
  bool toml = false;  // Or JSON.
  Strings strings{};  // None if it does not parse.
};

Block Read(std::string_view source, size_t start);

// Each adds the strings of `body`, and returns whether it is well formed. They throw
// Error(kLimitExceeded) if it is nested too deeply.
bool ReadYaml(std::string_view source, text::Span body, Strings& strings);
bool ReadToml(std::string_view source, text::Span body, Strings& strings);
// One object. Returns its end, or 0.
size_t ReadJson(std::string_view source, size_t begin, Strings& strings);

// In double quotes, with the escapes that YAML, TOML and JSON share.
std::string DoubleQuoted(std::string_view text);
// Whether none of the three needs an escape for it within one line.
bool IsPrintable(std::string_view text);

}  // namespace front_matter
}  // namespace xiyi::markup
