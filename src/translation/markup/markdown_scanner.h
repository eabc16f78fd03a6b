#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "translation/markup/markdown_mask.h"
#include "translation/markup/pattern.h"
#include "translation/markup/readers.h"
#include "translation/markup/template_blocks.h"

namespace xiyi::markup::markdown {

// Fills a Mask in one pass over the lines. It does not know which lines are indented code: the
// parser decides that, and what is hidden there is never read.
//
// A function that reads one kind of syntax returns the offset after it, or 0 if it is not there.
class Scanner {
 public:
  Scanner(Mask& mask, bool mdx);

  void Scan(size_t start);

 private:
  struct Line {
    size_t begin = 0;
    size_t quoted = 0;   // After the last marker of a quote.
    size_t quotes = 0;   // How many there are.
    size_t content = 0;  // After all markers and indentation.
    size_t column = 0;   // Of the content, within the quote.
    size_t end = 0;
    bool item = false;
  };

  struct StartTag;

  // The outermost open element of some kind.
  struct Nesting {
    std::string_view name;
    size_t depth = 0;

    void Count(std::string_view tag_name, bool closes) {
      if (depth > 0 && tag_name == name) depth += closes ? -1 : 1;
    }
  };

  // markdown_scanner.cc: lines and looking ahead.
  char At(size_t at) const { return at < source_.size() ? source_[at] : '\n'; }
  bool Has(size_t at, std::string_view bytes) const {
    return at <= source_.size() && source_.substr(at).starts_with(bytes);
  }
  size_t SkipBlanks(size_t at) const;
  bool EndsLine(size_t at) const;
  size_t LineEnd(size_t at) const;
  size_t NextLine(size_t end) const;
  // Takes at most `quotes` markers, and none of a list.
  Line LineAt(size_t begin, size_t quotes) const;
  size_t ColumnAfter(Span bytes, size_t column) const;
  // Counts bytes that will be read again.
  void Spend(size_t bytes);
  size_t Find(const std::string& needle, size_t from);
  size_t FindInParagraph(std::string_view needle, size_t from);
  bool Flat() const { return mdx_ || flat_.depth > 0; }
  void ReadMarkers();
  void MakeItem(Span marker, size_t column);
  std::string Indentation(size_t end) const;
  void AddBlankLine(size_t at);
  void EndSentenceAt(size_t line_end);
  void SettleStatements(size_t first_mark);

  // markdown_blocks.cc
  size_t ReadBlock();
  size_t ReadFence();
  size_t ReadModule();
  size_t ReadAdmonition();
  size_t ReadContainer();
  size_t ReadSlashBlock();
  size_t ReadSnippet();
  size_t ReadAbbreviation();
  size_t ReadTitle(Span title);
  size_t SkipIndented();
  bool ReadDefinition();
  bool ReadTableRule();

  // markdown_spans.cc
  size_t ReadSpans(size_t at, size_t limit = kAbsent);
  size_t ReadSpan(size_t at);
  size_t ReadWrappedLabel(size_t at);
  size_t SkipCode(size_t at);
  size_t ReadBackslash(size_t at);
  size_t ReadDollar(size_t at);
  size_t ReadBrace(size_t at);
  size_t ReadAttributeList(size_t at);
  size_t ReadTemplate(size_t at);
  void ReadParameters(Span span);
  size_t HideComment(Span span);

  // markdown_tags.cc
  size_t ReadTag(size_t at);
  std::optional<StartTag> ParseTag(size_t at);
  size_t ReadComponent(const StartTag& tag);
  size_t ReadHtmlTag(const StartTag& tag);
  const HtmlTag& Describe(std::string_view name);
  size_t ElementEnd(const StartTag& tag);
  size_t SkipScript(size_t at, bool module);

  Mask& mask_;
  std::string_view source_;
  bool mdx_;  // Also of a .md file, from its first import, export or JSX on.
  Line line_;
  bool after_blank_ = true;
  bool after_definition_ = false;
  bool in_table_ = false;
  std::vector<size_t> term_ends_;  // Of the latest lines, which a definition would make its terms.
  Nesting flat_;                   // Within it, as in all MDX, indentation makes no code.
  Nesting html_;
  size_t spare_bytes_;
  std::map<std::string, Span> searches_;  // Where each needle was last sought, and found.
  std::map<std::string_view, HtmlTag> elements_;
  TemplateBlocks blocks_{source_};
  std::optional<std::set<std::string>> labels_;  // That the page defines, in small letters.
};

// Whether a parameter, property or attribute of this name holds words for the reader.
bool HoldsWords(std::string_view name);

}  // namespace xiyi::markup::markdown
