#pragma once

#include <map>
#include <string>
#include <string_view>

#include "translation/markup/run.h"

// cmark-gfm knows only GitHub's Markdown. The syntax of site generators is found first, and is
// hidden from the parser or put into a form of CommonMark that has the same blocks.
namespace xiyi::markup::markdown {

using text::Span;

inline constexpr size_t kAbsent = std::string_view::npos;

// Hidden syntax within a sentence.
struct Mark {
  Span span;
  Kind kind = Kind::kAtom;  // A kOpen or kClose pairs with one of its name, if it can.
  std::string_view name{};
  Traits traits{};
  bool statement = false;  // A line of nothing else is no part of a sentence.
  bool element = false;    // Without its partner it ends the sentence.
  bool suffix = false;     // It belongs to the element before it, as an attribute list does.
};

// Words inside syntax, which become a Field unless they turn out to stand in code.
struct Value {
  enum class Notation : uint8_t {
    kPlain,
    kDescription,  // An image's.
    kLabel,        // The same, where it also names the target. The span reaches the image's end.
    kTitle,        // A link's. This and the rest have their quotes within the span.
    kProperty,     // Of JSX.
    kParameter,    // Of a shortcode, a Liquid tag or an attribute list.
  };

  Span span;
  Notation notation;
};

using Values = BudgetVector<Value>;

void AddField(const Value& value, RunBuilder& builder);

class Mask {
 public:
  // Borrows `source`, whose Markdown begins at `start`.
  Mask(std::string_view source, size_t start);

  std::string_view source() const { return source_; }
  // The source, with kMaskedAtom or kMaskedBlock for each byte of syntax that was found.
  std::string_view masked() const { return masked_; }

  // Each hides line ends too, and returns the end of the span.
  size_t Hide(Span span, char mask = kMaskedBlock);
  size_t Add(const Mark& mark);
  // The parser still sees these bytes, but they end a sentence if it takes them for text.
  void Divide(Span span);
  // Gives the parser other bytes. Only white space and a quote's markers may lengthen a line.
  void Rewrite(Span span, std::string bytes);

  // After the last change, makes the text for the parser.
  void Finish();
  std::string_view parsed() const { return parsed_; }
  // Of a stretch of parsed() within a line.
  Span ToSource(Span parsed) const;

  // Each in the source's order.
  BudgetVector<Mark> marks;
  Values values;
  Values definition_titles;  // These lie in none of the parser's blocks.
  // By their first word.
  std::multimap<std::string_view, std::string_view> abbreviations;

 private:
  struct Rewriting {
    Span span;
    std::string bytes;
    size_t parsed_end = 0;
  };

  std::string_view source_;
  size_t start_;
  std::string masked_;
  std::string parsed_;
  BudgetVector<Rewriting> rewritings_;
};

// Throws Error(kLimitExceeded) if so much is never closed that it would take quadratic time.
Mask MaskExtensions(std::string_view source, size_t start, bool mdx);

// Turns marks, and the pairs that the parser took for text, into tags and atoms. The tokens have
// the source's offsets. Adds the descriptions of images that it finds to `values`.
Tokens PairExtensions(const Tokens& tokens, const Mask& mask, Values& values);

// The length of the word that `rest` starts with.
size_t WordLength(std::string_view rest);

}  // namespace xiyi::markup::markdown
