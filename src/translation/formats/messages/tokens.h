#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text/unicode.h"

// Tells a message's words from its tags, code, options and layout.
namespace xiyi::formats::message {

struct Token {
  enum class Role {
    kAtom,
    kUrl,
    kStartTag,
    kEndTag,
    kBreak,       // A line end within a sentence.
    kBoundary,    // What is on its two sides is translated apart.
    kApostrophe,  // One that is doubled.
    kOutside,     // A byte that is kBarrier or kCallersAtom in the view.
  };

  text::Span span;
  Role role;
  std::string name{};  // Of a tag.
};

struct TokenRules {
  bool bars = false;     // A | is a boundary.
  bool icu = false;      // Two apostrophes are one.
  bool choices = false;  // # and | are atoms.
  bool dollar = false;   // Every $ is an atom.
  bool qt = false;       // So is a % before a digit.
};

// In order. `view` has its directives masked.
std::vector<Token> FindTokens(std::string_view view, const TokenRules& rules);

}  // namespace xiyi::formats::message
