#include "translation/formats/office/word_format.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <utility>

#include "translation/markup/characters.h"

namespace xiyi::formats::office {
namespace {

// The order that the schema demands. Any other property comes later.
constexpr std::string_view kRunOrder =
    " rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss imprint noProof"
    " snapToGrid vanish webHidden color spacing w kern position sz szCs highlight u effect bdr shd"
    " fitText vertAlign rtl cs em lang ";
constexpr std::string_view kParagraphOrder =
    " pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr suppressLineNumbers pBdr"
    " shd tabs suppressAutoHyphens kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE"
    " autoSpaceDN bidi ";

// Complex scripts go by the second of each.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kTwinProperties = {
    {{"b", "bCs"}, {"i", "iCs"}, {"sz", "szCs"}}};

constexpr std::string_view kFixedHyphen = "\u2011";

bool IsOn(const Element* property) {
  return property != nullptr && !markup::IsListed((*property)["val"], " 0 false off none ");
}

bool IsComplex(const Element* properties) {
  return properties != nullptr && (IsOn(properties->Child("rtl")) || IsOn(properties->Child("cs")));
}

// Empty if it makes no difference that a reader would see.
std::string LookOf(const Fragment& fragment, const Element& property) {
  const std::string& name = property.name;
  if (markup::IsListed(name, " lang noProof rtl cs kern snapToGrid bCs iCs szCs ")) return {};
  // Converters from PDF space out each word a little differently. The unit is 1/20 of a point.
  if (name == "spacing") {
    const auto extra = rows::xlsx::ParseNumber<int16_t>(property["val"]);
    if (extra && std::abs(*extra) < 20) return {};
  }
  if (!property.children.empty()) return fragment.Copy(property);
  std::string look = name == "rFonts" ? "" : ";";
  for (const auto& [key, value] :
       std::map(property.attributes.begin(), property.attributes.end())) {
    if (name == "rFonts" ? markup::IsListed(key, " ascii asciiTheme eastAsia eastAsiaTheme ")
                         : key != "val" || !markup::IsListed(value, " 1 true on ")) {
      look.append(key).append("=").append(value).append(";");
    }
  }
  return look;
}

// The children of an rPr or a pPr, for editing.
class Properties {
 public:
  Properties(const Fragment& fragment, const Element& owner, std::string_view name,
             std::string_view order, const std::string& space)
      : prefix_(fragment.PrefixOf(owner)), name_(name), order_(order), space_(space) {
    const Element* own = owner.First(name);
    if (own == nullptr) return;
    if (!own->close.empty()) tags_ = {fragment.Copy(own->open), fragment.Copy(own->close)};
    for (const Element& child : own->children) all_.emplace_back(child.name, fragment.Copy(child));
  }

  // Adds the property if it is missing, and returns its XML.
  std::string& Add(std::string_view name) {
    if (std::string* found = Find(name)) return *found;
    const auto later = std::ranges::find_if(
        all_, [&](const Property& one) { return RankOf(one.first) > RankOf(name); });
    return all_.emplace(later, name, '<' + prefix_ + std::string(name) + "/>")->second;
  }

  void Set(std::string_view name, std::string_view attribute, std::string_view value) {
    std::string& xml = Add(name);
    // An attribute is in no namespace unless it has a prefix.
    if (prefix_.empty()) EditTag(xml, "xmlns:w", space_);
    EditTag(xml, (prefix_.empty() ? "w:" : prefix_) + std::string(attribute), value);
  }

  void Unset(std::string_view name, std::string_view attribute) {
    if (std::string* found = Find(name)) EditTag(*found, attribute, std::nullopt);
  }

  void Remove(std::string_view name) {
    std::erase_if(all_, [&](const Property& one) { return one.first == name; });
  }

  std::string Xml() const {
    std::string content;
    for (const Property& one : all_) content += one.second;
    if (!tags_.first.empty()) return tags_.first + content + tags_.second;
    return all_.empty() ? "" : XmlElement(prefix_, name_, content);
  }

 private:
  using Property = std::pair<std::string, std::string>;  // Its name and its XML.

  std::string* Find(std::string_view name) {
    const auto found = std::ranges::find(all_, name, &Property::first);
    return found == all_.end() ? nullptr : &found->second;
  }

  size_t RankOf(std::string_view name) const { return order_.find(' ' + std::string(name) + ' '); }

  std::string prefix_;
  std::string_view name_;
  std::string_view order_;
  const std::string& space_;
  std::pair<std::string, std::string> tags_;
  std::vector<Property> all_;
};

// Keeps words bold, italic and of their size when their script changes.
void CopyTwins(const Element& source, bool to_complex, Properties& properties) {
  for (auto [from, to] : kTwinProperties) {
    if (!to_complex) std::swap(from, to);
    const Element* own = source.Child(from);
    if (own != nullptr || to_complex) properties.Remove(to);
    if (own == nullptr) continue;
    properties.Add(to);
    if (!(*own)["val"].empty()) properties.Set(to, "val", (*own)["val"]);
  }
}

std::string RunProperties(const Fragment& fragment, const Element& run, DirectedWords words,
                          const WordTarget& target) {
  using enum Language::Script;
  const Language& language = target.language;
  Properties properties(fragment, run, "rPr", kRunOrder, target.space);
  const Element* source = run.First("rPr");
  const bool complex =
      words.right_to_left || (language.script == kComplex && !language.right_to_left);
  if (source != nullptr && complex != IsComplex(source)) CopyTwins(*source, complex, properties);
  if (!complex) properties.Remove("cs");
  properties.Remove("rtl");
  if (words.right_to_left) properties.Add("rtl");

  // The hint chooses the font of quotation marks and the like, which several scripts share.
  if (language.script == kEastAsian && !std::ranges::all_of(words.words, isascii)) {
    properties.Set("rFonts", "hint", "eastAsia");
  } else {
    properties.Unset("rFonts", "hint");
  }
  if (!language.tag.empty()) {
    const std::string_view slot = language.script == kLatin     ? "val"
                                  : language.script == kComplex ? "bidi"
                                                                : "eastAsia";
    properties.Set("lang", slot, language.tag);
  }
  return properties.Xml();
}

std::string RunContent(const std::string& prefix, std::string_view words) {
  std::string xml;
  while (!words.empty()) {
    const size_t end = std::min(words.find(kFixedHyphen), words.size());
    if (end == 0) {
      xml.append("<").append(prefix).append("noBreakHyphen/>");
    } else {
      xml += XmlElement(prefix, "t", XmlText(words.substr(0, end)), R"( xml:space="preserve")");
    }
    words.remove_prefix(end == 0 ? kFixedHyphen.size() : end);
  }
  return xml;
}

}  // namespace

Piece WordFormatOf(const Fragment& fragment, const Element& run) {
  Piece piece{.kind = Kind::kCharacter, .text = {}, .run = &run};
  std::map<std::string_view, std::string> looks;
  if (const Element* properties = run.First("rPr")) {
    for (const Element& property : properties->children) {
      looks[property.name] = LookOf(fragment, property);
      piece.shows_spaces |=
          IsOn(&property) &&
          markup::IsListed(property.name, " u highlight shd strike dstrike bdr vanish ");
    }
    for (const auto& [plain, complex] : kTwinProperties) {
      const Element* twin = IsComplex(properties) ? properties->Child(complex) : nullptr;
      if (twin == nullptr) continue;
      looks[plain] = LookOf(fragment, {std::string(plain), {}, {}, twin->attributes});
    }
  }
  std::string all;
  for (const auto& [name, look] : looks) {
    if (!look.empty()) all.append(name).append(look);
  }
  piece.format = std::hash<std::string>()(all);
  return piece;
}

bool HasSymbolFont(const Element& run) {
  const Element* properties = run.First("rPr");
  const Element* fonts = properties != nullptr ? properties->Child("rFonts") : nullptr;
  const std::string_view font = fonts != nullptr ? (*fonts)["ascii"] : "";
  return font == "Symbol" || font == "Webdings" || font.starts_with("Wingdings");
}

std::string WriteWordParagraph(const Fragment& fragment, const Element& paragraph,
                               const std::vector<Piece>& source, const std::vector<Piece>& made,
                               const WordTarget& target) {
  const bool had_leftwards = HasRightToLeft(WordsOf(source));
  const bool has_leftwards = HasRightToLeft(WordsOf(made));
  const bool leftwards = has_leftwards && target.language.right_to_left;
  const Element* own = paragraph.First("pPr");
  std::string xml = own != nullptr ? fragment.Copy(*own) : "";
  if (paragraph.name == "p" && (leftwards || (had_leftwards && !has_leftwards))) {
    Properties properties(fragment, paragraph, "pPr", kParagraphOrder, target.space);
    properties.Set("bidi", "val", leftwards ? "1" : "0");
    xml = properties.Xml();
  }

  for (const Piece& piece : made) {
    if (piece.run == nullptr) {
      xml += piece.text;
      continue;
    }
    for (const DirectedWords& words : SplitByDirection(piece.text, leftwards)) {
      xml.append(fragment.Copy(piece.run->open))
          .append(RunProperties(fragment, *piece.run, words, target))
          .append(RunContent(fragment.PrefixOf(*piece.run), words.words))
          .append(fragment.Copy(piece.run->close));
      if (xml.size() > 4 * kMaxFragmentBytes) FailFragmentTooLarge();
    }
  }
  return xml;
}

}  // namespace xiyi::formats::office
