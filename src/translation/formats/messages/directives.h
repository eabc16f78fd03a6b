#pragma once

#include <string>
#include <vector>

#include "base/text/unicode.h"
#include "translation/formats/messages/message.h"

// Finds what a program fills in: printf's directives, arguments in braces, and variables.
namespace xiyi::formats::message {

// Patterns read a view of the message, which has its length and these bytes for what is no words.
inline constexpr char kBarrier = '\1';    // Nothing reaches across it.
inline constexpr char kDirective = '\2';  // Each byte of one.
inline constexpr char kCallersAtom = '\4';
inline constexpr char kControl = '\5';  // Any of these four that the words themselves hold.

struct Directive {
  enum class Role {
    kLiteral,     // Such as %%, which takes no argument.
    kNamed,       // It may stand anywhere.
    kNumberable,  // It takes the next argument, unless it is given a number as in %2$s.
    kOrdered,     // It can only take the next argument.
  };

  text::Span span;
  Role role;

  bool positional() const { return role == Role::kNumberable || role == Role::kOrdered; }
};

struct Directives {
  std::vector<Directive> all;  // By their starts. Only a named one may hold another.
  bool printf = false;         // One is printf's or strftime's.
  bool qt = false;             // One may be Qt's %1.
  bool braces = false;         // One is like {name}.
  bool dollar = false;         // One begins with $.
};

// Overwrites them in `view`.
Directives MaskDirectives(std::string& view, const MessageSyntax& syntax);

// Whether a directive such as %d or {count} is likely to be given a number of things.
bool Counts(std::string_view directive);

}  // namespace xiyi::formats::message
