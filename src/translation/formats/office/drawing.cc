#include "translation/formats/office/drawing.h"

#include <algorithm>
#include <array>
#include <map>

#include "files/rows/messages.h"
#include "translation/formats/office/runs.h"
#include "translation/markup/characters.h"

namespace xiyi::formats::office {
namespace {

struct Description {
  std::string_view elements;
  std::string_view attribute;
};

constexpr auto kDescriptions = std::to_array<Description>({
    {" docPr cNvPr ", "title"},
    {" docPr cNvPr ", "descr"},
    {" shape rect roundrect oval line group ", "alt"},
    {" textpath ", "string"},  // WordArt and watermarks.
    {" hyperlink hlinkClick ", "tooltip"},
    {" tblCaption tblDescription ", "val"},
});

Piece DrawingWords(const Fragment& fragment, const Element& run, const Element& words) {
  Piece piece{.kind = Kind::kCharacter, .text = words.text, .run = &run};
  std::string look;
  if (const Element* properties = run.First("rPr")) {
    const std::map sorted(properties->attributes.begin(), properties->attributes.end());
    for (const auto& [name, value] : sorted) {
      if (markup::IsListed(name, " lang altLang dirty err noProof smtClean smtId ")) continue;
      look.append(name).append("=").append(value).append(";");
    }
    for (const Element& child : properties->children) look += fragment.Copy(child);
    const std::string_view underline = (*properties)["u"];
    piece.shows_spaces = (!underline.empty() && underline != "none") ||
                         properties->Child("highlight") != nullptr ||
                         properties->Child("hlinkClick") != nullptr;
  }
  piece.format = std::hash<std::string>()(look);
  return piece;
}

std::string DrawingRun(const Fragment& fragment, const Piece& words, const Language& language) {
  const Element& run = *words.run;
  std::string properties;
  if (const Element* own = run.First("rPr")) {
    properties = fragment.Copy(*own);
    if (!language.tag.empty()) EditTag(properties, "lang", language.tag);
    EditTag(properties, "err", std::nullopt);
  }
  return fragment.Copy(run.open) + properties +
         XmlElement(fragment.PrefixOf(run), "t", XmlText(words.text)) + fragment.Copy(run.close);
}

// Whether it is the text of a series' name or of a category.
bool IsCellCopy(std::string_view name, Path path) {
  if (path.empty() || (name != "v" && name != "pt")) return false;
  if (name == "pt") return path.size() > 1 && path[path.size() - 2] == "strDim";
  return path.back() == "tx" || std::ranges::any_of(path, [](const std::string& outer) {
           return markup::IsListed(outer, " strCache strLit multiLvlStrCache txData ");
         });
}

}  // namespace

bool IsDrawingPart(std::string_view type) {
  return markup::IsListed(type,
                          " drawing chart chartEx chartUserShapes diagramData diagramDrawing ");
}

void TranslateDrawingPart(Package& package, const Package::Related& drawing,
                          const Language& language, const CellTranslator& translate_cell) {
  const std::string place = "the drawing " + rows::Quoted(drawing.part);
  const Origin origin{.place = place};
  const auto choose = [](std::string_view name, const Attributes& /*attributes*/, Path path) {
    return name == "p" || name == "cNvPr" || IsCellCopy(name, path);
  };
  const auto take = [&](Fragment& fragment) {
    const Element& root = fragment.root();
    if (root.name == "p") {
      TranslateDrawingParagraph(fragment, root, language, package.segments(), origin);
    } else if (root.name == "cNvPr") {
      TranslateDescriptions(fragment, root, package.segments(), origin);
    } else if (const auto made = translate_cell(root.text, origin)) {
      fragment.ReplaceContent(root, XmlText(*made));
    }
  };
  RewritePart(package, drawing.part, {choose, take});
}

bool IsTextBody(std::string_view name) { return name == "txBody"; }

void TranslateDrawingParagraph(Fragment& fragment, const Element& paragraph,
                               const Language& language, Segments& segments, const Origin& origin) {
  std::vector<Piece> pieces;
  std::string head;
  std::string tail;
  for (const Element& child : paragraph.children) {
    const Element* words = child.name == "r" ? child.Child("t") : nullptr;
    if (words != nullptr) {
      pieces.push_back(DrawingWords(fragment, child, *words));
    } else if (child.name == "pPr" || child.name == "endParaRPr") {
      (child.name == "pPr" ? head : tail) = fragment.Copy(child);
    } else {
      pieces.push_back({.text = fragment.Copy(child), .traits = {.silent = child.name == "br"}});
    }
  }
  if (IsCode(WordsOf(pieces))) return;
  const auto made = TranslateRuns(pieces, segments, origin);
  if (!made) return;

  const bool leftwards = HasRightToLeft(WordsOf(*made));
  if (leftwards == language.right_to_left && leftwards != HasRightToLeft(WordsOf(pieces))) {
    if (head.empty()) head = XmlElement(fragment.PrefixOf(paragraph), "pPr", "");
    EditTag(head, "rtl", leftwards ? "1" : "0");
  }
  for (const Piece& piece : *made) {
    head += piece.run != nullptr ? DrawingRun(fragment, piece, language) : piece.text;
  }
  fragment.ReplaceContent(paragraph, head + tail);
}

void TranslateDescriptions(Fragment& fragment, const Element& element, Segments& segments,
                           const Origin& origin) {
  for (const auto& [elements, attribute] : kDescriptions) {
    const std::string_view text = element[attribute];
    if (text.empty() || !markup::IsListed(element.name, elements)) continue;
    if (const auto made = TranslatePlain(text, segments, origin)) {
      fragment.SetAttribute(element, attribute, *made);
    }
  }
}

}  // namespace xiyi::formats::office
