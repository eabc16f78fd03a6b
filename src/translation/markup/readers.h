#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "translation/markup/run.h"
#include "translation/markup/tokens.h"

// The readers of each markup. `start` is the offset in `source` after any byte-order mark.
namespace xiyi::markup {

void ReadHtml(std::string_view source, size_t start, RunBuilder& builder);
void ReadXml(std::string_view source, size_t start, RunBuilder& builder);
void ReadMarkdown(std::string source, size_t start, RunBuilder& builder);

// The text to translate and its inline tags, in the source's order. Pairs may be unbalanced.
Tokens HtmlTokens(std::string_view source, size_t start);

struct HtmlTag {
  std::string name;  // In small letters; empty for a comment and the like.
  bool closes = false;
  bool empty = false;  // It needs no end tag.
  bool block = false;
  Translate translate = Translate::kInherit;
};

HtmlTag DescribeTag(std::string_view tag);

}  // namespace xiyi::markup
