#include "translation/formats/xliff/units.h"

#include "base/error.h"
#include "files/rows/messages.h"
#include "translation/formats/gettext/header.h"
#include "translation/markup/characters.h"

namespace xiyi::formats::xliff {
namespace {

// It may be copied into every target.
constexpr size_t kLongestLanguage = 64;

Scope ScopeWithin(Scope scope, const markup::XmlEvent& start) {
  if (const auto value = start.Attribute("translate")) scope.translate = value != "no";
  if (const auto value = start.Attribute("xml:space")) scope.preserve_space = value == "preserve";
  if (const auto value = start.Attribute("datatype")) scope.html = value->ends_with("html");
  if (const auto value = start.Attribute("original")) {
    scope.apple = value->ends_with("strings") || value->ends_with(".stringsdict");
  }
  return scope;
}

// Angular's meaning and description, or a developer's comment. Other notes tell of places in the
// program or of the work's progress.
std::string ContextOf(const XmlNode& unit) {
  constexpr size_t kMaxContextBytes = 300;
  const XmlNode* notes = unit.Child("notes");
  std::string context;
  for (const XmlNode& note : (notes == nullptr ? unit : *notes).children) {
    if (note.name() != "note") continue;
    const std::string kind =
        markup::AsciiLowerCase(note.Attribute(notes == nullptr ? "from" : "category"));
    const std::string words = WordsOf(note);
    const bool of_xcode =
        words == "No comment provided by engineer." || words.starts_with("Class = ");
    if (!kind.empty() && !markup::IsListed(kind, " meaning description developer ")) continue;
    if (words.empty() || of_xcode || context.size() + words.size() > kMaxContextBytes) continue;
    context.append(context.empty() ? "" : "; ").append(words);
  }
  return context;
}

// Exports of a .stringsdict may have units for the kind of its rule and the type of its number.
bool DescribesPlural(const XmlNode& unit) {
  const XmlNode* source = unit.Child("source");
  return source != nullptr && unit.Attribute("id").find(":dict") != std::string_view::npos &&
         markup::IsListed(WordsOf(*source), " NSStringPluralRuleType d i u f ld lu li lld llu zd ");
}

void AddPair(const XmlNode& node, Unit& unit) {
  const XmlNode* source = node.Child("source");
  const XmlNode* target = node.Child("target");
  const XmlNode* stated = unit.version2 ? &node : target;
  if (source == nullptr) return;
  unit.pairs.push_back(
      {&node, source, target, stated == nullptr ? "" : stated->Attribute("state")});
}

}  // namespace

void ReadUnits(XmlFile& xml, const std::function<void(const Heading&)>& on_heading,
               const std::function<void(const Unit&)>& on_unit) {
  using enum XmlFile::Choice;
  std::string version;
  bool version2 = false;
  std::vector<Scope> scopes;  // By depth.
  const auto choose = [&](const markup::XmlEvent& start) {
    const std::string_view name = start.local_name();
    scopes.resize(start.depth);
    scopes.push_back(ScopeWithin(scopes.empty() ? Scope{} : scopes.back(), start));
    if (start.depth == 0) {
      if (name != "xliff") Invalid("it is not XLIFF: its root element is {}", rows::Quoted(name));
      version = start.Attribute("version").value_or(start.Attribute("srcLang") ? "2.0" : "1.2");
      version2 = version.starts_with('2');
      if (!version2 && !version.starts_with('1')) {
        Invalid("it is XLIFF of version {}, and xiyi reads 1 and 2", rows::Quoted(version));
      }
    }
    if (start.depth == 1 && name != "file") return kSkip;
    if (start.depth == (version2 ? 0 : 1)) {
      const std::string_view attribute = version2 ? "trgLang" : "target-language";
      const std::string_view language = start.Attribute(attribute).value_or("");
      if (language.size() > kLongestLanguage)
        Invalid("{} is not a language", rows::Quoted(language));
      on_heading({start.span, attribute, po::NamesLanguage(language) ? language : "",
                  start.Attribute(version2 ? "srcLang" : "source-language").value_or("")});
    }
    if (start.depth < 2 || markup::IsListed(name, " body group bin-unit ")) return kEnter;
    const bool header = start.Attribute("restype") == "x-gettext-domain-header";
    return name == (version2 ? "unit" : "trans-unit") && !header ? kTake : kSkip;
  };
  xml.Read(choose, [&](const XmlNode& node) {
    if (DescribesPlural(node)) return;
    Unit unit{node, version, version2, scopes.back(), ContextOf(node)};
    if (!version2) AddPair(node, unit);
    for (const XmlNode& part : node.children) {
      const bool own = version2 && part.prefix() == node.prefix();
      if (own && markup::IsListed(part.name(), " segment ignorable ")) AddPair(part, unit);
    }
    on_unit(unit);
  });
}

}  // namespace xiyi::formats::xliff
