#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "translation/formats/office/runs.h"

// The notations of a workbook's texts, as pieces.
namespace xiyi::formats::office {

// A shared string, an inline one or a comment: words, or runs of them. Phonetic guides are left
// out, since they would fit no translation.
std::vector<Piece> ReadCellText(const Fragment& fragment, const Element& string);
// The content of `string`.
std::string WriteCellText(const Fragment& fragment, const Element& string,
                          const std::vector<Piece>& words);

// A header or a footer, whose codes start with an ampersand. It is without _xHHHH_ escapes.
std::vector<Piece> ReadHeaderText(std::string_view header);
std::string WriteHeaderText(const std::vector<Piece>& pieces);

}  // namespace xiyi::formats::office
