#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "markup/tokens.h"

// What the Markdown reader needs of HTML.
namespace xiyi::markup {

// The text to translate and its inline tags, in the source's order. Pairs may be unbalanced.
std::vector<Token> HtmlTokens(std::string_view source, size_t start);

struct HtmlTag {
  std::string name;  // In small letters; empty for a comment and the like.
  bool closes = false;
  bool empty = false;  // It needs no end tag.
  bool block = false;
  Translate translate = Translate::kInherit;
};

HtmlTag DescribeTag(std::string_view tag);

}  // namespace xiyi::markup
