#include "translation/formats/office/cell_text.h"

#include <algorithm>

#include "files/rows/xlsx/escapes.h"
#include "translation/markup/characters.h"

namespace xiyi::formats::office {
namespace {

// The size of the code that `rest` starts with.
size_t HeaderCodeSize(std::string_view rest) {
  constexpr std::string_view kDigits = "0123456789";
  if (rest.size() < 3) return rest.size();
  const char code = rest[1];
  size_t end = 1 + text::Decode(rest, 1).size;
  if (code == '"' || code == '[') {  // A font, or a field by its name.
    end = std::min(rest.find(code == '"' ? '"' : ']', 2), rest.size()) + 1;
  } else if (code == 'K') {  // A colour.
    end = text::SkipCodePoints(rest, 2, 6);
  } else if (markup::IsAsciiDigit(code)) {  // A size.
    end = rest.find_first_not_of(kDigits, 2);
  } else if (code == 'P' && (rest[2] == '+' || rest[2] == '-')) {
    end = rest.find_first_not_of(kDigits, 3);
    if (end == 3) end = 2;
  }
  return std::min(end, rest.size());
}

}  // namespace

std::vector<Piece> ReadCellText(const Fragment& fragment, const Element& string) {
  std::vector<Piece> pieces;
  for (const Element& child : string.children) {
    const bool run = child.name == "r";
    const Element* words = run ? child.Child("t") : &child;
    if (words == nullptr || words->name != "t" || words->text.empty()) continue;
    Piece piece{.kind = Kind::kCharacter, .text = words->text, .run = run ? &child : nullptr};
    rows::xlsx::Unescape(piece.text);
    std::string look;
    if (const Element* properties = child.First("rPr")) {
      for (const Element& property : properties->children) {
        if (!markup::IsListed(property.name, " charset family scheme "))
          look += fragment.Copy(property);
        piece.shows_spaces |= property.name == "u" || property.name == "strike";
      }
    }
    piece.format = std::hash<std::string>()(look);
    pieces.push_back(std::move(piece));
  }
  return pieces;
}

std::string WriteCellText(const Fragment& fragment, const Element& string,
                          const std::vector<Piece>& words) {
  const bool runs = std::ranges::any_of(words, [](const Piece& one) { return one.run != nullptr; });
  std::string xml;
  for (const Piece& piece : words) {
    const std::string prefix = fragment.PrefixOf(piece.run != nullptr ? *piece.run : string);
    const bool spaced =
        text::Trim(piece.text) != piece.text || piece.text.find_first_of("\t\n") != piece.text.npos;
    const std::string content = XmlElement(prefix, "t", XmlText(rows::xlsx::Escape(piece.text)),
                                           spaced ? R"( xml:space="preserve")" : "");
    if (piece.run == nullptr) {
      xml += runs ? XmlElement(prefix, "r", content) : content;
      continue;
    }
    xml += fragment.Copy(piece.run->open);
    if (const Element* properties = piece.run->First("rPr")) xml += fragment.Copy(*properties);
    xml.append(content).append(fragment.Copy(piece.run->close));
  }
  if (const Element* settings = string.Child("phoneticPr")) xml += fragment.Copy(*settings);
  return xml;
}

std::vector<Piece> ReadHeaderText(std::string_view header) {
  std::vector<Piece> pieces;
  while (!header.empty()) {
    size_t size = std::min(header.find('&'), header.size());
    if (header.starts_with("&&")) {
      size = 2;
      pieces.push_back({Kind::kCharacter, "&"});
    } else if (size > 0) {
      pieces.push_back({Kind::kCharacter, std::string(header.substr(0, size))});
    } else {
      size = HeaderCodeSize(header);
      // Fields are words of their sentence. Other codes format what follows, or start a section.
      const bool field = markup::IsAmong(header[size > 1 ? 1 : 0], U"PNDTZFAG[");
      const bool section = markup::IsAmong(header[size > 1 ? 1 : 0], U"LCR&");
      pieces.push_back({.text = std::string(header.substr(0, size)),
                        .traits = {.silent = !field, .ordered = !field},
                        .boundary = section});
    }
    header.remove_prefix(size);
  }
  return pieces;
}

std::string WriteHeaderText(const std::vector<Piece>& pieces) {
  std::string header;
  std::string_view code;
  for (const Piece& piece : pieces) {
    if (piece.kind != Kind::kCharacter) {
      code = piece.text;
      header += code;
      continue;
    }
    // Digits would become part of a size, or be added to the page's number.
    const std::string joined = std::string(code) + piece.text.substr(0, 2);
    if (!code.empty() && HeaderCodeSize(joined) > code.size()) header += ' ';
    for (const char byte : piece.text) header.append(byte == '&' ? 2 : 1, byte);
    code = {};
  }
  return header;
}

}  // namespace xiyi::formats::office
