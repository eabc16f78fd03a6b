#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "translation/formats/office/language.h"
#include "translation/formats/office/part.h"

// DrawingML, which documents and workbooks share: shapes, pictures, charts and SmartArt.
namespace xiyi::formats::office {

// Whether links of this type lead to a part in DrawingML.
bool IsDrawingPart(std::string_view type);

// The translation of a chart's copy of a cell, or nothing if it stays.
using CellTranslator =
    std::function<std::optional<std::string>(const std::string& text, const Origin& origin)>;

void TranslateDrawingPart(Package& package, const Package::Related& drawing,
                          const Language& language, const CellTranslator& translate_cell);

// Whether `name` holds a shape's paragraphs.
bool IsTextBody(std::string_view name);
void TranslateDrawingParagraph(Fragment& fragment, const Element& paragraph,
                               const Language& language, Segments& segments, const Origin& origin);

// Translates what `element` says in attributes of a picture, a table or a link, if anything.
void TranslateDescriptions(Fragment& fragment, const Element& element, Segments& segments,
                           const Origin& origin);

}  // namespace xiyi::formats::office
