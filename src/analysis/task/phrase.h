#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/task/fold.h"
#include "analysis/task/pattern.h"

namespace xiyi::task {

struct Cut;
struct Piece;

// A stretch of folded text with no space at either end. Rules match its key, and labels take
// their words from what was written. Copies are cheap and share the text.
class Phrase {
 public:
  Phrase() = default;
  // `text` must be valid UTF-8, and outlive the phrase and its parts.
  explicit Phrase(std::string_view text, Syntax syntax = Syntax::kProse);

  std::string_view key() const;
  bool empty() const { return span_.empty(); }

  // As written, without brackets, and without quotation marks around the whole.
  std::string Text() const;
  // As written, brackets and all.
  std::string Verbatim() const;
  // What each bracket holds.
  std::vector<std::string_view> Notes() const;
  // The width of the indentation after the line break that this phrase starts with.
  size_t Indentation() const;

  bool Has(const Pattern& pattern) const;
  bool Is(const Pattern& pattern) const;
  bool StartsWith(const Pattern& pattern) const;
  bool EndsWith(const Pattern& pattern) const;
  size_t Count(const Pattern& pattern) const;

  std::optional<Cut> Find(const Pattern& pattern) const;
  std::optional<Cut> FindLast(const Pattern& pattern) const;
  // All of the phrase if there is no match.
  Phrase Before(const Pattern& pattern) const;
  // What lies between the matches, leaving out what is empty.
  std::vector<Piece> Split(const Pattern& pattern) const;
  // From the start of this phrase to the end of `last`, a later part of the same text.
  Phrase Through(const Phrase& last) const;
  // What follows `part`, which lies within this phrase.
  Phrase After(const Phrase& part) const;
  // Without the blanks that erasing has left at either end.
  Phrase Trimmed() const { return Part(0, span_.size()); }

  // These return whether there was a match.
  bool DropPrefix(const Pattern& pattern);
  bool DropSuffix(const Pattern& pattern);
  // Drops as many prefixes or suffixes as there are, but never the whole phrase.
  void PeelPrefixes(const Pattern& pattern);
  void PeelSuffixes(const Pattern& pattern);

  // These blank words out of the text itself, for every phrase that shares it.
  void Erase();
  void EraseAll(const Pattern& pattern);

 private:
  Phrase Part(size_t begin, size_t end) const;
  Cut CutAt(text::Span match) const;
  std::string Render(bool with_brackets) const;

  std::shared_ptr<Folded> folded_;
  text::Span span_;
};

struct Cut {
  Phrase before, match, after;
};

struct Piece {
  Phrase opener;  // The last match before the text; empty at the start.
  Phrase text;
  Phrase closer;  // The first match after the text; empty at the end.
};

}  // namespace xiyi::task
