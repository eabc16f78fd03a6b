#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/text/unicode.h"
#include "translation/markup/budget.h"

// A quick look at a page, without a parse, for what its anchors depend on. It serves any kind of
// file, since menus in YAML, JSON and JavaScript link to headings too.
namespace xiyi::markup {

enum class Generator : uint8_t {
  kUnknown,
  kMkDocs,  // Reads ids only with the extension attr_list.
  kHugo,
  kJekyll,
  kDocusaurus,
  kVitePress,
  kMdBook,
  kOther,  // One that reads no ids after headings.
};

// How a heading is given an id.
enum class IdSyntax : uint8_t {
  kElement,  // <a id="id"></a>, where no attribute list is known to be read.
  kBraces,   // {#id}
  kSpaced,   // { #id }, which Jinja does not take for a comment.
  kEscaped,  // \{#id}
  kComment,  // {/* #id */}
};

struct Link {
  std::string path;      // Empty within a page, and "." if a template gives it.
  std::string fragment;  // Both are decoded.
};

// What ends a heading, such as `{ #id .class }`.
struct AttributeList {
  size_t begin = 0;
  std::string id{};  // May be empty.
  IdSyntax syntax = IdSyntax::kElement;
};

std::optional<AttributeList> FindAttributeList(std::string_view heading);

// Fenced code is left out of all of it.
struct PageScan {
  BudgetVector<Link> links;             // Those with a fragment.
  BudgetVector<std::string> anchors;    // The ids and names of its <a> elements.
  BudgetVector<text::Span> headings;    // What its <h1> to <h6> without an id hold.
  BudgetVector<std::string> addresses;  // Its front matter's slug, permalink and the like.
  Generator generator = Generator::kUnknown;
  IdSyntax syntax = IdSyntax::kElement;  // As its attribute lists show.
  bool for_generator = false;            // It has front matter or containers, which need one.
};

// Throws Error(kLimitExceeded) for front matter that is nested too deeply.
PageScan ScanPage(std::string_view page);

}  // namespace xiyi::markup
