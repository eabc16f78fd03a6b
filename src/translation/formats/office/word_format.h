#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "translation/formats/office/language.h"
#include "translation/formats/office/runs.h"

// The properties of Word's runs and paragraphs.
namespace xiyi::formats::office {

// A piece without words that has the run's format. What Word splits runs for without changing their
// look, such as a language or a font's hint, does not count.
Piece WordFormatOf(const Fragment& fragment, const Element& run);

// Whether its letters stand for pictures.
bool HasSymbolFont(const Element& run);

struct WordTarget {
  Language language;
  std::string space{};  // WordprocessingML's namespace, as the part has it.
};

// The content of a paragraph that has been translated, with its properties. Runs get the target's
// language, and they and the paragraph get its direction.
std::string WriteWordParagraph(const Fragment& fragment, const Element& paragraph,
                               const std::vector<Piece>& source, const std::vector<Piece>& made,
                               const WordTarget& target);

}  // namespace xiyi::formats::office
