#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "markup/document.h"
#include "xiyi/translator.h"

namespace xiyi::translation {

enum class Ending { kWhole, kLooped, kCutShort };

// One try at a passage, in the source's markup and checked.
class Answer {
 public:
  Answer(const markup::Document& document, size_t passage, std::string_view reply, Ending ending,
         std::span<const Term> terms);

  const std::string& text() const { return rendering_.text; }
  const std::vector<Term>& missed() const { return missed_; }

  bool IsBetterThan(const Answer& other) const;
  void AddNotes(std::vector<TranslationNote>& notes) const;

 private:
  text::Span source_;
  markup::Rendering rendering_;
  Ending ending_;
  std::vector<Term> missed_;
};

// For an untagged passage of plain text: the part of a reply's beginning with which its Answer's
// text will begin, whatever follows.
std::string_view CertainBeginning(std::string_view reply);

}  // namespace xiyi::translation
