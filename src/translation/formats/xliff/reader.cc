#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "base/error.h"
#include "files/rows/messages.h"
#include "translation/formats/gettext/header.h"
#include "translation/formats/prose.h"
#include "translation/formats/readers.h"
#include "translation/formats/xliff/content.h"
#include "translation/formats/xliff/units.h"
#include "translation/markup/characters.h"
#include "translation/markup/splicer.h"

namespace xiyi::formats {
namespace xliff {
namespace {

using markup::IsListed;
using markup::WithXmlAttribute;

// A copy of so many bytes is no name or word that two languages share.
constexpr size_t kSentenceBytes = 40;

enum class Holds : uint8_t { kNothing, kCopy, kTranslation };

// The segments that XLIFF 1.2 marks within a <seg-source> or a target.
void FindMarked(const XmlNode& parent, std::vector<const XmlNode*>& found) {
  for (const XmlNode& node : parent.children) {
    if (node.name() == "mrk" && node.Attribute("mtype") == "seg") {
      found.push_back(&node);
    } else {
      FindMarked(node, found);
    }
  }
}

std::vector<const XmlNode*> MarkedIn(const XmlNode* holder) {
  std::vector<const XmlNode*> found;
  if (holder != nullptr) FindMarked(*holder, found);
  return found;
}

bool HasCodes(const XmlNode& holder) {
  return std::ranges::any_of(holder.children, [](const XmlNode& node) {
    return IsListed(node.name(), " g mrk pc ") ? HasCodes(node) : !node.name().empty();
  });
}

bool IsBlank(const XmlNode& holder) { return WordsOf(holder).empty() && !HasCodes(holder); }

Holds WhatItHolds(const XmlNode* target, const XmlNode& source) {
  if (target == nullptr) return Holds::kNothing;
  const std::string words = WordsOf(*target);
  if (words.empty() && (!HasCodes(*target) || !MarkedIn(target).empty())) return Holds::kNothing;
  const std::string original = WordsOf(source);
  // Symfony marks a copy with two underscores.
  return words == original || words == "__" + original ? Holds::kCopy : Holds::kTranslation;
}

// What a first reading tells of all the targets.
struct Survey {
  struct File {
    std::string language;
    // Its targets are in the language of its sources, and are the wording that users see.
    bool monolingual = false;
    bool translated = false;
  };

  std::vector<File> files;
  size_t translations = 0;
  size_t stateless_copies = 0;
};

Survey SurveyOf(XmlFile& xml) {
  Survey survey;
  const auto on_heading = [&](const Heading& heading) {
    const std::string language(heading.language);
    survey.files.push_back({language, !language.empty() && !heading.source_language.empty() &&
                                          po::IsSameLanguage(heading.source_language, language)});
  };
  ReadUnits(xml, on_heading, [&](const Unit& unit) {
    for (const Pair& pair : unit.pairs) {
      const Holds holds = WhatItHolds(pair.target, *pair.source);
      survey.stateless_copies += holds == Holds::kCopy && pair.state.empty();
      if (holds != Holds::kTranslation) continue;
      ++survey.translations;
      Survey::File& file = survey.files.back();
      file.translated = true;
      if (file.language.empty()) file.language = pair.target->Attribute("xml:lang");
    }
  });
  return survey;
}

// As Symfony's app.title, whose words are in another file.
bool IsKey(const Unit& unit, const Pair& pair) {
  const std::string words = WordsOf(*pair.source);
  const auto is_name = [&](std::string_view name) { return unit.node.Attribute(name) == words; };
  return words.find(' ') == words.npos && !IsProse(words, "") &&
         words.find_first_of("._") != words.npos &&
         (is_name("resname") || is_name("name") || is_name("id"));
}

// The element with other content. `tag` is its start tag, which may be that of <this/>.
std::string Element(std::string tag, std::string_view name, std::string_view content) {
  if (tag.ends_with("/>"))
    tag.replace(tag.find_last_not_of(kXmlSpace, tag.size() - 3) + 1, tag.npos, ">");
  return tag.append(content).append("</").append(name).append(">");
}

class Filler {
 public:
  Filler(std::string_view source, Segments& segments)
      : xml_(source, segments), segments_(segments), out_(source), survey_(SurveyOf(xml_)) {}

  std::string Run() {
    CheckLanguages();
    ReadUnits(
        xml_, [this](const Heading& heading) { BeginFile(heading); },
        [this](const Unit& unit) { Fill(unit); });
    if (!segments_.changed()) return std::string(xml_.source());
    std::string made;
    out_.GiveOut(xml_.source().size(), made);
    return made;
  }

 private:
  bool IsForAnother(const Survey::File& file) const {
    // There is no target while a file is only being checked.
    const std::string& target = segments_.settings().target;
    return !file.language.empty() && !target.empty() && !po::IsSameLanguage(file.language, target);
  }

  void CheckLanguages() const {
    const auto other = std::ranges::find_if(survey_.files, [&](const auto& file) {
      return file.translated && !file.monolingual && IsForAnother(file);
    });
    if (other == survey_.files.end() || HasFileForTarget()) return;
    Invalid(
        "its target language is {} and it has translations, so it cannot take any into {}; ask "
        "for its own language, or export the file again without targets",
        rows::Quoted(other->language), segments_.settings().target);
  }

  bool HasFileForTarget() const {
    return std::ranges::any_of(survey_.files, [&](const Survey::File& file) {
      return !file.language.empty() && !IsForAnother(file);
    });
  }

  void BeginFile(const Heading& heading) {
    const std::string_view named = heading.language;
    const Survey::File& file = survey_.files[files_++];
    retargeted_ = IsForAnother(file);
    skipped_ = retargeted_ && multilingual_;
    language_ = named.empty() || retargeted_ ? segments_.settings().target : named;
    if (skipped_) {
      segments_.Warn(
          Formatted("the units for {} are left as they are", rows::Quoted(file.language)));
    } else if (named != language_) {
      out_.Replace(heading.tag,
                   WithXmlAttribute(xml_.Bytes(heading.tag), heading.attribute, language_));
    }
  }

  void Fill(const Unit& unit) {
    if (skipped_) return;
    ContentTranslator content(xml_, segments_, unit.scope, unit.context);
    std::vector<std::string> replaced;
    for (Pair pair : unit.pairs) {
      Holds holds = WhatItHolds(pair.target, *pair.source);
      // Only a monolingual file gets here with words of its own, and its sources may be mere keys.
      if (retargeted_ && holds == Holds::kTranslation) {
        pair.source = pair.target;
        holds = Holds::kCopy;
      }
      if (!IsOpen(unit, pair, holds) || (unit.version2 && !IsDue(pair, holds))) {
        content.Skip(*pair.source);
      } else if (!unit.version2) {
        FillUnit(unit, pair, holds, content);
      } else if (FillSegment(pair, holds, content) && holds == Holds::kTranslation) {
        replaced.emplace_back(WordsOf(*pair.target));
      }
    }
    if (!replaced.empty()) KeepInNotes(unit.node, replaced);
  }

  // Whether anything may be written into it.
  bool IsOpen(const Unit& unit, const Pair& pair, Holds holds) {
    if (pair.node->name() == "ignorable" || IsBlank(*pair.source)) return false;
    if (!unit.scope.translate && !AsksForTranslation(*pair.source)) return false;
    const bool approved = pair.node->Attribute("approved") == "yes" ||
                          IsListed(pair.state, " final signed-off reviewed ");
    if (approved && pair.target != nullptr && !retargeted_) return false;
    if (!IsKey(unit, pair)) return true;
    if (holds != Holds::kTranslation) {
      segments_.Warn("units whose source is a key, and not a text, are left as they are");
    }
    return false;
  }

  // Whether its whole target is to be written.
  bool IsDue(const Pair& pair, Holds holds) {
    if (holds == Holds::kNothing || retargeted_) return true;
    if (IsListed(pair.state, " new initial needs-translation ")) return true;
    if (holds == Holds::kTranslation) return false;
    if (!pair.state.empty()) return IsListed(pair.state, " needs-l10n needs-adaptation ");
    // WPML and Okapi begin with copies. Among translations, a copy was a translator's choice.
    if (survey_.stateless_copies > survey_.translations ||
        WordsOf(*pair.source).size() >= kSentenceBytes || WordsOf(*pair.target).starts_with("__")) {
      return true;
    }
    segments_.Warn(
        "short targets that equal their sources count as finished here, since most targets are "
        "translated; empty one, or give it the state new or initial, to have it translated");
    return false;
  }

  // Of XLIFF 2. Returns whether it wrote.
  bool FillSegment(const Pair& pair, Holds holds, ContentTranslator& content) {
    const Translated<std::string> made = content.Translate(*pair.source);
    if (holds == Holds::kTranslation && (!made.changed || !made.complete)) return false;
    const std::string tag = WithXmlAttribute(xml_.Bytes(pair.node->start_tag()), "state",
                                             made.complete ? "translated" : "initial");
    out_.Replace(pair.node->start_tag(),
                 WithXmlAttribute(tag, "subState", made.complete ? "xiyi:mt" : "xiyi:incomplete"));
    Put(pair, *pair.source, Element(TargetTag(pair), TargetName(pair), made.text));
    return true;
  }

  void KeepInNotes(const XmlNode& unit, const std::vector<std::string>& translations) {
    const std::string_view prefix = unit.prefix();
    const XmlNode* notes = unit.Child("notes");
    const XmlNode& next = *std::ranges::find_if(unit.children, [&](const XmlNode& node) {
      return node.prefix() == prefix && IsListed(node.name(), " originalData segment ignorable ");
    });
    const XmlNode* first = notes == nullptr ? nullptr : notes->Child("note");
    std::string added;
    for (const std::string& words : translations) {
      added += Formatted("<{0}note category=\"previous-translation\">{1}</{0}note>{2}", prefix,
                         xml_.Write({{.text = words}}, false),
                         first == nullptr ? "" : xml_.IndentOf(*first));
    }
    const size_t at = (first == nullptr ? next : *first).span.begin;
    if (first == nullptr)
      added = Formatted("<{0}notes>{1}</{0}notes>{2}", prefix, added, xml_.IndentOf(next));
    out_.Replace({at, at}, added);
  }

  // Of XLIFF 1.
  void FillUnit(const Unit& unit, const Pair& pair, Holds holds, ContentTranslator& content) {
    const XmlNode* segmented = pair.source == pair.target ? nullptr : unit.node.Child("seg-source");
    const std::vector<const XmlNode*> marked = MarkedIn(segmented);
    const Definitions definitions = DefinitionsOf(unit.node);
    const bool begun =
        !marked.empty() && holds != Holds::kNothing && !retargeted_ &&
        std::ranges::any_of(definitions, [](const auto& one) { return IsSettled(*one.second); });
    if (begun || !IsDue(pair, holds)) return FillGaps(pair, marked, definitions, content);

    const Translated<std::string> made = marked.empty()
                                             ? content.Translate(*pair.source)
                                             : TranslateMarked(*segmented, definitions, content);
    if (holds == Holds::kTranslation && (!made.changed || !made.complete)) return;
    std::string bytes =
        Element(WithState(TargetTag(pair), made.complete), TargetName(pair), made.text);
    if (holds == Holds::kTranslation) {
      bytes += Formatted("{0}<{1}alt-trans{2}>{3}</{1}alt-trans>", xml_.IndentOf(*pair.target),
                         unit.node.prefix(),
                         unit.version == "1.2" ? " alttranstype=\"previous-version\"" : "",
                         xml_.Bytes(pair.target->span));
    }
    Put(pair, segmented == nullptr ? *pair.source : *segmented, bytes);
    if (unit.node.Attribute("approved") == "yes") {
      out_.Replace(unit.node.start_tag(),
                   WithXmlAttribute(xml_.Bytes(unit.node.start_tag()), "approved", "no"));
    }
  }

  // Trados keeps the state of each segment in an <sdl:seg> with its id.
  using Definitions = std::map<std::string_view, const XmlNode*>;

  static Definitions DefinitionsOf(const XmlNode& unit) {
    Definitions definitions;
    for (const XmlNode& list : unit.children) {
      if (list.name() != "seg-defs") continue;
      for (const XmlNode& one : list.children) {
        if (one.name() == "seg") definitions.emplace(one.Attribute("id"), &one);
      }
    }
    return definitions;
  }

  static bool IsSettled(const XmlNode& definition) {
    const std::string_view confirmed = definition.Attribute("conf");
    return definition.Attribute("locked") == "true" || (!confirmed.empty() && confirmed != "Draft");
  }

  static const XmlNode* Find(const Definitions& nodes, const XmlNode& segment) {
    const auto found = nodes.find(segment.Attribute("mid"));
    return found == nodes.end() ? nullptr : found->second;
  }

  void MarkAsDraft(const XmlNode* definition) {
    if (definition == nullptr) return;
    const std::string tag = WithXmlAttribute(xml_.Bytes(definition->start_tag()), "conf", "Draft");
    out_.Replace(definition->start_tag(), WithXmlAttribute(tag, "origin", "mt"));
  }

  // A target has all that lies between the segments too.
  Translated<std::string> TranslateMarked(const XmlNode& segmented, const Definitions& definitions,
                                          ContentTranslator& content) {
    markup::Splicer target(xml_.source());
    Translated<std::string> whole;
    for (const XmlNode* segment : MarkedIn(&segmented)) {
      const XmlNode* definition = Find(definitions, *segment);
      if (definition != nullptr && definition->Attribute("locked") == "true") continue;
      const Translated<std::string> made = content.Translate(*segment);
      if (made.changed) target.Replace(segment->content, made.text);
      MarkAsDraft(definition);
      whole.changed |= made.changed;
      whole.complete &= made.complete;
    }
    whole.text = target.Copy(segmented.content);
    return whole;
  }

  // The empty segments of a target that someone has begun. One stays empty if its answer is
  // incomplete, since the target has one state for all.
  void FillGaps(const Pair& pair, const std::vector<const XmlNode*>& marked,
                const Definitions& definitions, ContentTranslator& content) {
    Definitions sources;
    for (const XmlNode* segment : marked) sources.emplace(segment->Attribute("mid"), segment);
    bool filled = false;
    for (const XmlNode* gap : MarkedIn(pair.target)) {
      const XmlNode* source = Find(sources, *gap);
      const XmlNode* definition = Find(definitions, *gap);
      if (source == nullptr || !IsBlank(*gap) || IsBlank(*source)) continue;
      if (definition != nullptr && IsSettled(*definition)) continue;
      sources.erase(gap->Attribute("mid"));
      const Translated<std::string> made = content.Translate(*source);
      if (!made.complete) continue;
      out_.Replace(gap->span,
                   Element(std::string(xml_.Bytes(gap->start_tag())), gap->text, made.text));
      MarkAsDraft(definition);
      filled = true;
    }
    if (filled) out_.Replace(pair.target->start_tag(), WithState(TargetTag(pair), true));
  }

  static std::string WithState(std::string_view tag, bool complete) {
    return WithXmlAttribute(
        WithXmlAttribute(tag, "state", complete ? "needs-review-translation" : "needs-translation"),
        "state-qualifier", "mt-suggestion");
  }

  static std::string TargetName(const Pair& pair) {
    return std::string(pair.source->prefix()).append("target");
  }

  std::string TargetTag(const Pair& pair) const {
    const XmlNode& model = pair.target == nullptr ? *pair.source : *pair.target;
    std::string tag = pair.target == nullptr ? Formatted("<{}>", TargetName(pair))
                                             : std::string(xml_.Bytes(model.start_tag()));
    for (const auto& [name, value] : pair.source->attributes) {
      const bool namespace_of_tag =
          name == "xmlns" || name == "xmlns:" + model.text.substr(0, model.text.find(':'));
      if (name == "xml:space" || (namespace_of_tag && pair.target == nullptr)) {
        tag = WithXmlAttribute(tag, name, value);
      }
    }
    const std::string_view language = model.Attribute("xml:lang");
    const bool wrong =
        !language.empty() && (pair.target == nullptr || !po::IsSameLanguage(language, language_));
    return wrong ? WithXmlAttribute(tag, "xml:lang", language_) : tag;
  }

  // In the target's place, or else after `previous`.
  void Put(const Pair& pair, const XmlNode& previous, std::string_view bytes) {
    if (pair.target != nullptr) return out_.Replace(pair.target->span, bytes);
    out_.Replace({previous.span.end, previous.span.end},
                 std::string(xml_.IndentOf(previous)).append(bytes));
  }

  XmlFile xml_;
  Segments& segments_;
  markup::Splicer out_;
  const Survey survey_;
  const bool multilingual_ = HasFileForTarget();
  size_t files_ = 0;

  // Of the current <file>, or in XLIFF 2 of the root.
  std::string language_;
  bool retargeted_ = false;  // It named another language, so its states mean nothing.
  bool skipped_ = false;
};

}  // namespace
}  // namespace xliff

std::string TranslateXliff(std::string_view source, Segments& segments) {
  return xliff::Filler(source, segments).Run();
}

}  // namespace xiyi::formats
