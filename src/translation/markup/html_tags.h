#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "translation/markup/run.h"

// What one tag of HTML says, without a tree around it.
namespace xiyi::markup {

inline constexpr size_t kMaxAttributes = 1024;

// Throws Error(kLimitExceeded).
[[noreturn]] void FailTooManyAttributes();

// In small letters. Empty unless `tag` begins with a start or end tag.
std::string TagName(std::string_view tag);

// The length of the tag or comment that `rest` starts with, or 0.
size_t MarkupLength(std::string_view rest);

// Whether the element is code or the like by its name alone.
bool IsNeverTranslated(std::string_view name);

struct Attribute {
  std::string name;  // In small letters.
  text::Span value;  // Without quotes.
  char quote = 0;
};

class StartTag {
 public:
  // Borrows `bytes`, whose templates are masked. `span` is the whole tag.
  StartTag(std::string_view bytes, text::Span span);

  const std::string& name() const { return name_; }
  text::Span span() const { return span_; }
  const std::vector<Attribute>& attributes() const { return attributes_; }

  const Attribute* Find(std::string_view name) const;
  // Empty if it has none. References are not decoded.
  std::string_view Value(std::string_view name) const;
  // Whether it has the attribute, or one that a framework makes it from, such as Vue's :value.
  bool MaySet(std::string_view name) const;
  // Whether any of its classes is in `list`, where an entry that ends in * is a prefix.
  bool HasClassIn(std::string_view list) const;

  // Of what the element holds. Code, formulas and the ligatures of icon fonts are kNever.
  Translate OfContent() const;
  Translate OfAttributes() const;

 private:
  bool IsFormula() const;
  bool IsGlyph() const;
  Translate Declared() const;

  std::string_view bytes_;
  text::Span span_;
  std::string name_;
  std::vector<Attribute> attributes_;
};

}  // namespace xiyi::markup
