#pragma once

#include <string>
#include <string_view>

#include "translation/formats/segments.h"

// The syntax of software messages: format directives, variables, tags, options, accelerators, and
// ICU's plurals and selects.
namespace xiyi::formats {

// What a file says of its message. What it does not say is told from the words.
struct MessageSyntax {
  // It goes through printf or the like even if it has no directive, so a % that the model adds is
  // doubled. The same is assumed of any message with such a directive.
  bool percent = false;
  // It is for ICU's MessageFormat even if it has no plural or select, so an apostrophe may quote.
  bool icu = false;
  // A | parts alternatives, as in vue-i18n, and one that the model adds is replaced.
  bool bars = false;
};

// As Segments::Translate, and the message's syntax is kept from the model and comes back among the
// words. White space at both ends stays, as do line ends. Nothing that the model adds can become a
// directive. The caller's tags come back as they were.
Translated<RichText> TranslateMessage(Segments& segments, const RichText& message,
                                      const Origin& origin, const MessageSyntax& syntax = {});
Translated<std::string> TranslateMessage(Segments& segments, std::string_view message,
                                         const Origin& origin, const MessageSyntax& syntax = {});

}  // namespace xiyi::formats
