#pragma once

#include <string>
#include <string_view>

#include "translation/markup/document.h"
#include "translation/markup/run.h"
#include "xiyi/markup.h"

// The readers of each markup. `start` is the offset in `source` after any byte-order mark.
namespace xiyi::markup {

void ReadHtml(std::string_view source, size_t start, const Destination& destination,
              RunBuilder& builder);
void ReadXml(std::string_view source, size_t start, RunBuilder& builder);
// `markup` is kMarkdown or kMdx.
void ReadMarkdown(std::string_view source, size_t start, Markup markup,
                  const Destination& destination, RunBuilder& builder);

// The text to translate and its inline tags, in the source's order. Pairs may be unbalanced.
// `source` is masked, and has the offsets of the builder's, which gets the attributes' fields.
Tokens HtmlTokens(std::string_view source, size_t start, RunBuilder& builder);

struct HtmlTag {
  std::string name;  // In small letters; empty for a comment and the like.
  bool closes = false;
  bool empty = false;  // It needs no end tag.
  bool block = false;
  Translate translate = Translate::kInherit;
};

HtmlTag DescribeTag(std::string_view tag);

struct Template {
  size_t end = 0;          // Or 0 if there is none.
  bool statement = false;  // On a line of its own it is no part of a sentence.
};

// The {{…}}, {%…%}, <%…%> or <?php…?> that begins there.
Template TemplateAt(std::string_view source, size_t begin);

// A copy of HTML or Markdown, of the same length, in which kMaskedAtom or kMaskedBlock stands for
// each byte of what another program reads first: templates, and all that markdown_mask.h hides. A
// parser would find tags, emphasis or the end of a link in those. HTML's line ends are kept.
std::string MaskForeignSyntax(std::string_view source, Markup markup);

}  // namespace xiyi::markup
