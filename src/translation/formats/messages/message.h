#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "translation/formats/segments.h"

// Translates software messages: those with format directives, variables, tags, options,
// accelerators, and ICU's plurals and selects.
namespace xiyi::formats {

inline constexpr size_t kMaxMessageBytes = size_t{256} << 10;

// What a file says of its message. What it does not say is told from the words.
struct MessageSyntax {
  // It goes through printf or the like, so every % begins a directive, and one that the model adds
  // is doubled. The second is assumed of any message with such a directive.
  bool percent = false;
  // It is for ICU's MessageFormat even if it has no plural or select, so an apostrophe may quote.
  bool icu = false;
  // A | parts alternatives, as in vue-i18n, and one that the model adds is replaced.
  bool bars = false;
  // Its printf takes %2$s, so the model may reorder %s and %d. Otherwise they are put back in
  // their order, and the translation is not complete.
  bool numbered = false;
  bool dollar = false;       // Every $ is special, as in a shell.
  bool tilde = false;        // Every ~ begins a directive, as in Lisp.
  bool underscores = false;  // Its program marks accelerators with _, so hi_dden is no name.
  // Shown to the model in place of the directive that counts, so that the words agree with it.
  std::optional<unsigned> count{};
};

// As Segments::Translate, and the message's syntax is kept from the model and comes back among the
// words. White space at both ends stays, as do line ends. Nothing that the model adds can become a
// directive. The caller's tags come back as they were. Throws Error(kLimitExceeded) for more than
// kMaxMessageBytes.
Translated<RichText> TranslateMessage(Segments& segments, const RichText& message,
                                      const Origin& origin, const MessageSyntax& syntax = {});
Translated<std::string> TranslateMessage(Segments& segments, std::string_view message,
                                         const Origin& origin, const MessageSyntax& syntax = {});

}  // namespace xiyi::formats
