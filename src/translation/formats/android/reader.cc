#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <string>

#include "base/error.h"
#include "files/rows/messages.h"
#include "translation/formats/android/text.h"
#include "translation/formats/messages/message.h"
#include "translation/formats/prose.h"
#include "translation/formats/readers.h"
#include "translation/markup/characters.h"
#include "translation/markup/splicer.h"

namespace xiyi::formats {
namespace android {
namespace {

using markup::IsListed;

constexpr std::array<std::string_view, 6> kQuantities = {"zero", "one",  "two",
                                                         "few",  "many", "other"};
// In place of a number that takes a quantity.
constexpr int kUnused = -1;
constexpr int kAny = 0;  // An example would not help, as where only 2 or only fractions take it.

// CLDR's quantities. Each that takes several numbers has an example, which the model is shown.
struct PluralRule {
  std::string_view languages;
  std::array<int, kQuantities.size()> examples;
};

// clang-format off
constexpr auto kPluralRules = std::to_array<PluralRule>({
    {" zh yue ja ko th vi ms id km my bo lo jv su ", {kUnused, kUnused, kUnused, kUnused, kUnused, kAny}},
    {" hi fa gu bn as kn am hy si pa mg tl fil ceb ", {kUnused, 1, kUnused, kUnused, kUnused, kAny}},
    {" fr pt ",    {kUnused, 1,    kUnused, kUnused, kAny,    kAny}},
    {" es it ca ", {kUnused, kAny, kUnused, kUnused, kAny,    kAny}},
    {" is mk ",    {kUnused, 21,   kUnused, kUnused, kUnused, kAny}},
    {" ru uk be ", {kUnused, 21,   kUnused, 3,       5,       kAny}},
    {" sr hr bs ", {kUnused, 21,   kUnused, 3,       kUnused, 5}},
    {" pl ",       {kUnused, kAny, kUnused, 3,       5,       kAny}},
    {" cs sk ",    {kUnused, kAny, kUnused, 3,       kAny,    5}},
    {" ro ",       {kUnused, kAny, kUnused, 3,       kUnused, 20}},
    {" lt ",       {kUnused, 21,   kUnused, 3,       kAny,    10}},
    {" lv ",       {10,      21,   kUnused, kUnused, kUnused, 3}},
    {" sl ",       {kUnused, 101,  102,     3,       kUnused, 5}},
    {" he ",       {kUnused, kAny, kAny,    kUnused, kUnused, kAny}},
    {" gd ",       {kUnused, 11,   12,      3,       kUnused, 20}},
    {" mt ",       {kUnused, kAny, kAny,    3,       11,      20}},
    {" ga ",       {kUnused, kAny, kAny,    3,       7,       20}},
    {" cy ",       {kAny,    kAny, kAny,    kAny,    kAny,    kAny}},
    {" ar ",       {kAny,    kAny, kAny,    3,       11,      100}},
});
// clang-format on

std::array<int, kQuantities.size()> ExamplesOf(std::string_view tag) {
  for (const PluralRule& rule : kPluralRules) {
    if (IsListed(tag.substr(0, tag.find('-')), rule.languages)) return rule.examples;
  }
  return {kUnused, kAny, kUnused, kUnused, kUnused, kAny};
}

bool IsResource(const markup::XmlEvent& start) {
  if (!start.Attribute("name")) return false;
  if (start.name == "item") return start.Attribute("type").has_value();
  return IsListed(start.name,
                  " string string-array plurals array integer-array bool color dimen integer"
                  " fraction drawable id style attr declare-styleable public java-symbol"
                  " add-resource overlayable macro ");
}

bool OptsOut(const XmlNode& element) {
  return element.Attribute("translatable") == "false" ||
         IsListed(element.Attribute("translate"), " no false ") ||
         element.Attribute("its:translate") == "no";
}

std::string WordsIn(const Text& text) {
  std::string words;
  for (const Inline& piece : text.pieces)
    words += piece.kind == Kind::kCharacter ? piece.text : " ";
  return words;
}

class Resources {
 public:
  Resources(std::string_view source, Segments& segments)
      : xml_(source, segments), segments_(segments), out_(source) {}

  // Nothing if no child of the root is one of Android's resources.
  std::optional<std::string> Run() {
    xml_.Read([this](const markup::XmlEvent& start) { return Choose(start); },
              [this](const XmlNode& resource) { Take(resource); });
    if (!has_resources_) return std::nullopt;
    if (!segments_.changed()) return std::string(xml_.source());
    std::string made;
    out_.GiveOut(xml_.source().size(), made);
    return made;
  }

 private:
  XmlFile::Choice Choose(const markup::XmlEvent& start) {
    using enum XmlFile::Choice;
    if (start.depth == 0) {
      if (start.local_name() != "resources") {
        Invalid("it is not Android's resources: its root element is {}", rows::Quoted(start.name));
      }
      const std::string file = std::filesystem::path(segments_.settings().name).filename();
      opted_out_ = start.Attribute("translatable") == "false" || file.starts_with("donottranslate");
      // Lint checks spelling and quantities by it.
      if (start.Attribute("tools:locale")) {
        out_.Replace(start.span, markup::WithXmlAttribute(xml_.Bytes(start.span), "tools:locale",
                                                          segments_.settings().target));
      }
      return kEnter;
    }
    if (!IsResource(start)) return kSkip;
    has_resources_ = true;
    const bool string_item = start.name == "item" && start.Attribute("type") == "string" &&
                             start.Attribute("format").value_or("string") == "string";
    const bool prose = string_item || IsListed(start.name, " string string-array plurals ");
    return prose && !opted_out_ ? kTake : kSkip;
  }

  void Take(const XmlNode& resource) {
    if (OptsOut(resource)) return;
    if (resource.name() == "plurals") return TranslatePlurals(resource);
    if (resource.name() != "string-array") return TranslateString(resource);
    if (HoldsKeys(resource)) {
      return segments_.Warn(Formatted("the array {} is not translated, since it seems to hold keys",
                                      rows::Quoted(resource.Attribute("name"))));
    }
    for (const XmlNode& item : resource.children) {
      if (item.name() == "item" && !OptsOut(item)) TranslateString(item);
    }
  }

  // A preference stores these, and shows those of another array.
  bool HoldsKeys(const XmlNode& array) const {
    const std::string name = markup::AsciiLowerCase(array.Attribute("name"));
    if (!name.ends_with("values") && !name.ends_with("keys")) return false;
    bool any = false;
    for (const XmlNode& item : array.children) {
      if (item.name() != "item") continue;
      const Text text = ReadText(xml_, item);
      const std::string words = WordsIn(text);
      if (!std::ranges::all_of(words, [](char byte) { return byte > ' ' && byte < 0x7F; }))
        return false;
      any |= !text.reference && std::ranges::any_of(words, markup::IsAsciiLetter);
    }
    return any;
  }

  // The bytes for the text's span.
  Translated<std::string> Translate(const Text& text, bool formatted, int example = kAny) {
    Translated<std::string> kept{std::string(xml_.Bytes(text.span))};
    if (text.reference || !IsProse(WordsIn(text), "")) return kept;
    MessageSyntax syntax;
    syntax.percent = formatted && !text.stray_percent;
    syntax.numbered =
        std::ranges::none_of(text.pieces, [](const Inline& piece) { return piece.traits.ordered; });
    if (example != kAny) syntax.count = example;
    Translated<RichText> made =
        TranslateMessage(segments_, text.pieces, {.offset = text.span.begin}, syntax);
    if (!made.changed) return kept;
    return {WriteText(xml_, text, std::move(made.text)), true, made.complete};
  }

  void TranslateString(const XmlNode& element) {
    const Text text = ReadText(xml_, element);
    const Translated<std::string> made = Translate(text, text.formatted);
    if (!made.changed) return;
    out_.Replace(text.span, made.text);
    // "50% or 60%" is never formatted, so doubled signs would show.
    if (!element.Attribute("name").empty() && !text.formatted &&
        (HasUnnumberedDirectives(made.text) || made.text.find("\\u0025") != made.text.npos)) {
      out_.Replace(element.start_tag(),
                   markup::WithXmlAttribute(xml_.Bytes(element.start_tag()), "formatted", "false"));
    }
  }

  void TranslatePlurals(const XmlNode& plurals) {
    std::array<const XmlNode*, kQuantities.size()> items{};
    for (const XmlNode& item : plurals.children) {
      if (item.name() != "item") continue;
      const auto* quantity = std::ranges::find(kQuantities, item.Attribute("quantity"));
      if (quantity == kQuantities.end() || items[quantity - kQuantities.begin()] != nullptr) {
        TranslateString(item);
      } else {
        items[quantity - kQuantities.begin()] = &item;
      }
    }
    const XmlNode* other = items.back();
    const std::optional<Text> plural =
        other == nullptr ? std::nullopt : std::optional(ReadText(xml_, *other));
    std::string usual = plural ? Translate(*plural, plural->formatted).text : "";
    const auto for_number = [&](int example) {
      if (example <= kAny) return usual;
      const Translated<std::string> made = Translate(*plural, plural->formatted, example);
      return made.changed && made.complete ? made.text : usual;
    };

    const auto examples = ExamplesOf(segments_.settings().target);
    std::string added;
    for (size_t i = 0; i + 1 < items.size(); ++i) {
      if (items[i] != nullptr) {
        const Text own = ReadText(xml_, *items[i]);
        const bool formatted = plural && plural->formatted;
        // "One file" would be shown for 0 in French, and for 21 in Russian.
        const bool lacks_number = examples[i] > kAny && formatted && !own.formatted &&
                                  !own.reference && !own.pieces.empty();
        const std::string made = lacks_number ? for_number(examples[i])
                                              : Translate(own, own.formatted || formatted).text;
        if (made != xml_.Bytes(own.span)) out_.Replace(own.span, made);
      } else if (examples[i] != kUnused && plural && !plural->reference &&
                 !plural->pieces.empty()) {
        added +=
            markup::WithXmlAttribute(xml_.Bytes(other->start_tag()), "quantity", kQuantities[i]);
        added += for_number(kQuantities[i] == "one" ? std::max(examples[i], 1) : examples[i]);
        added.append(xml_.Bytes(other->end_tag())).append(xml_.IndentOf(*other));
      }
    }
    if (!plural || plural->pieces.empty()) return;
    if (!added.empty()) out_.Replace({other->span.begin, other->span.begin}, added);
    out_.Replace(plural->span, for_number(examples.back()));
  }

  XmlFile xml_;
  Segments& segments_;
  markup::Splicer out_;
  bool has_resources_ = false;
  bool opted_out_ = false;
};

}  // namespace
}  // namespace android

std::string TranslateAndroid(std::string_view source, Segments& segments) {
  std::optional<std::string> made = android::Resources(source, segments).Run();
  return made ? std::move(*made) : segments.Translate(source, Markup::kXml, {}).text;
}

}  // namespace xiyi::formats
