#pragma once

#include <span>
#include <string>
#include <string_view>

#include "translation/markup/html_tags.h"
#include "translation/markup/run.h"

// What a translation changes in HTML's attributes. `bytes` is the builder's source with its
// templates masked.
namespace xiyi::markup {

// Makes fields of a start tag's attributes that hold words. `translating` holds around its element.
void ReadAttributes(std::string_view bytes, const StartTag& tag, bool translating,
                    RunBuilder& builder);
void ReadAttributes(std::string_view bytes, text::Span tag, bool translating, RunBuilder& builder);

// One value, with its quotes if it has any. It may hold character references and templates.
void ReadAttributeValue(std::string_view bytes, text::Span value, RunBuilder& builder);

// Whether a whole value is a file's name, a path, a key or an emoji's code, and so no prose.
bool IsIdentifier(std::string_view value);

// An <option> without a value submits its text, so the old text becomes its value if that changes.
// `closed` tells whether it has an end tag. Returns false if the text must stay instead.
bool KeepOptionValue(std::string_view bytes, const StartTag& option, std::span<const Token> content,
                     bool closed, RunBuilder& builder);

// Sets `lang` and `dir` on a page's <html>, and on the elements that repeat its language.
class PageLanguage {
 public:
  // Borrows all. Does nothing if `language` is empty, or the page at `start` has no <html> tag.
  PageLanguage(std::string_view bytes, size_t start, std::string_view language,
               RunBuilder& builder);

  // Of an element whose content is translated.
  void SetOn(const StartTag& tag);

 private:
  void Change(const StartTag& tag, bool root);

  std::string_view bytes_;
  std::string_view language_;
  RunBuilder& builder_;
  std::string old_language_;  // In small letters.
};

}  // namespace xiyi::markup
