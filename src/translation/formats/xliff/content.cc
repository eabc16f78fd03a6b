#include "translation/formats/xliff/content.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "translation/formats/messages/message.h"
#include "translation/formats/messages/plural_forms.h"
#include "translation/markup/characters.h"
#include "translation/markup/pattern.h"
#include "translation/markup/splicer.h"

namespace xiyi::formats::xliff {
namespace {

using markup::IsListed;

// Their text is the original format's code.
bool HoldsCode(const XmlNode& node) { return IsListed(node.name(), " ph bpt ept it ut "); }

// What a marker says of translating its content, if anything.
std::optional<bool> TranslateOf(const XmlNode& element) {
  if (IsListed(element.Attribute("mtype"), " protected x-sdl-deleted ")) return false;
  for (const std::string_view name : {"translate", "its:translate"}) {
    if (!element.Attribute(name).empty()) return element.Attribute(name) != "no";
  }
  return std::nullopt;
}

// One end of a pair that is written as two elements.
struct Half {
  bool opens;
  std::string key;  // The same at both ends.
};

std::optional<Half> HalfOf(const XmlNode& code) {
  const std::string_view name = code.name();
  std::string_view id = code.Attribute("id");
  if (IsListed(name, " bx ex bpt ept ")) {
    if (!code.Attribute("rid").empty()) id = code.Attribute("rid");
    return Half{name[0] == 'b', std::string(name.substr(1)).append(id)};
  }
  if (IsListed(name, " sc ec sm em ")) {
    if (name[0] == 'e') id = code.Attribute("startRef");
    return Half{name[0] == 's', std::string(name.substr(1)).append(id)};
  }
  // Angular's START_BOLD_TEXT_2 ends with CLOSE_BOLD_TEXT.
  if (name != "x" || (!id.starts_with("START_") && !id.starts_with("CLOSE_"))) return std::nullopt;
  const size_t last = id.find_last_not_of("0123456789");
  return Half{id[0] == 'S', std::string(id.substr(0, id[last] == '_' ? last : id.npos).substr(5))};
}

// A line end before indentation was only made to lay out the file.
std::string Unwrapped(std::string_view text) {
  std::string joined;
  while (!text.empty()) {
    const size_t word = std::min(text.find_first_not_of(kXmlSpace), text.size());
    const size_t end = std::min(text.find_first_of(kXmlSpace, word), text.size());
    const std::string_view gap = text.substr(0, word);
    const bool wraps = std::ranges::count(gap, '\n') == 1 && gap.back() != '\n';
    joined.append(wraps ? " " : gap).append(text.substr(word, end - word));
    text.remove_prefix(end);
  }
  return joined;
}

// The size of the shortcode of WordPress that `rest` starts with, or 0. A lone word in brackets
// may be prose.
size_t ShortcodeSize(std::string_view rest) {
  constexpr size_t kLongest = 1000;
  const size_t end = rest.substr(0, kLongest).find_first_of("[]<\n", 1);
  if (end == rest.npos || rest[end] != ']') return 0;
  const std::string_view inside = rest.substr(1, end - 1);
  const std::string_view name = inside.substr(0, inside.find(' '));
  const bool named = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-/") == name.npos;
  const bool certain = name.starts_with('/') || name.find('_') != name.npos ||
                       inside.find('=') != inside.npos ||
                       IsListed(inside, " audio caption embed gallery playlist video ");
  return named && certain ? end + 1 : 0;
}

// The reader of HTML keeps templates from the model, so a shortcode passes as one. U+FDD0 is
// reserved for a program's inner use.
constexpr std::string_view kShortcodeStart = "{{\uFDD0";
constexpr std::string_view kShortcodeEnd = "\uFDD0}}";

std::string WithShortcodesMasked(std::string_view html) {
  std::string masked;
  bool in_tag = false;
  for (size_t at = 0; at < html.size();) {
    if (html[at] == '<' || html[at] == '>') in_tag = html[at] == '<';
    const size_t size = html[at] == '[' && !in_tag ? ShortcodeSize(html.substr(at)) : 0;
    if (size == 0) {
      masked += html[at++];
    } else {
      masked.append(kShortcodeStart).append(html.substr(at, size)).append(kShortcodeEnd);
      at += size;
    }
  }
  return masked;
}

std::string WithShortcodesUnmasked(std::string_view masked) {
  std::string html;
  while (!masked.empty()) {
    const bool mask = masked.starts_with(kShortcodeStart) || masked.starts_with(kShortcodeEnd);
    if (!mask) html += masked[0];
    masked.remove_prefix(mask ? kShortcodeStart.size() : 1);
  }
  return html;
}

// A post or a page, as WPML and Drupal export it. Their titles, and Angular's messages, have the
// same datatype but are plain text.
std::optional<Translated<RichText>> TranslateIfPage(const XmlNode& holder, Segments& segments,
                                                    const Origin& origin) {
  if (holder.children.size() != 1 || holder.children[0].type != XmlNode::Type::kText) return {};
  const std::string& html = holder.children[0].text;
  const std::string masked = WithShortcodesMasked(html);
  const auto has = [&](std::string_view part) { return html.find(part) != html.npos; };
  if (masked.size() == html.size() && !has("</") && !has("<!--") && !has("<img ")) return {};
  const Translated<std::string> made = segments.Translate(masked, Markup::kHtml, origin);
  return {{{{.text = WithShortcodesUnmasked(made.text)}}, made.changed, made.complete}};
}

// Symfony's alternatives may each begin with the numbers that they are for.
RichText WithIntervalsKept(std::string_view words) {
  static const markup::SearchPattern kInterval(R"(
      (?<![^|]) \s{0,16}+
      (?: \{ [-\d.,\ ]++ \} | [\[\]] (?&limit) , (?&limit) [\[\]] )
    | (?(DEFINE) (?<limit> \ ? (?: [-+]?Inf | \* | -?[\d.]++ ) \ ? )) (*FAIL)
  )");
  RichText pieces;
  size_t from = 0;
  kInterval.ForEach(words, [&](text::Span interval, std::string_view /*mark*/) {
    if (from < interval.begin)
      pieces.push_back({.text = std::string(words.substr(from, interval.begin - from))});
    pieces.push_back({Kind::kAtom, std::string(interval.In(words)), {.silent = true}});
    from = interval.end;
  });
  if (from < words.size()) pieces.push_back({.text = std::string(words.substr(from))});
  return pieces;
}

// Without intervals Symfony chooses by position, and fails if the language has more forms than the
// message.
void AddPluralForms(std::string_view language, std::string& message) {
  const size_t bar = message.find('|');
  const bool counts =
      message.find("%count%") != message.npos || message.find("{{ ") != message.npos;
  if (!counts || bar != message.rfind('|') || bar == 0 || message[bar - 1] == ' ') return;
  const auto forms = po::ReadPluralForms(po::PluralRuleOf(language));
  if (!forms || forms->size() <= 2) return;
  std::string all;
  for (const po::PluralForm& form : *forms) {
    all.append(all.empty() ? "" : "|")
        .append(form.singular ? message.substr(0, bar) : message.substr(bar + 1));
  }
  message = std::move(all);
}

// The model loses fewer tags if it sees fewer.
RichText WithAtomsJoined(RichText pieces) {
  RichText joined;
  for (Inline& piece : pieces) {
    if (piece.kind != Kind::kAtom || joined.empty() || joined.back().kind != Kind::kAtom) {
      joined.push_back(std::move(piece));
      continue;
    }
    markup::Traits& traits = joined.back().traits;
    traits.silent = traits.silent && piece.traits.silent;
    traits.ordered = traits.ordered || piece.traits.ordered;
    joined.back().text += piece.text;
  }
  return joined;
}

void AppendWordsOf(const XmlNode& parent, std::string& words) {
  for (const XmlNode& node : parent.children) {
    if (node.type == XmlNode::Type::kEntity) words += '&';
    if (node.type == XmlNode::Type::kElement && !HoldsCode(node)) AppendWordsOf(node, words);
    if (node.type != XmlNode::Type::kText) continue;
    for (const char byte : node.text) {
      const bool blank = kXmlSpace.find(byte) != kXmlSpace.npos;
      if (!blank || !words.ends_with(' ')) words += blank ? ' ' : byte;
    }
  }
}

}  // namespace

std::string WordsOf(const XmlNode& holder) {
  std::string words;
  AppendWordsOf(holder, words);
  return std::string(text::Trim(words));
}

bool AsksForTranslation(const XmlNode& holder) {
  return std::ranges::any_of(holder.children, [](const XmlNode& node) {
    return TranslateOf(node) == true || AsksForTranslation(node);
  });
}

struct ContentTranslator::Content {
  RichText pieces;
  bool preserve_space = false;
  bool fixed_order = false;  // A code says that it cannot be reordered.
  // Of the texts within codes.
  bool changed = false;
  bool complete = true;
};

Translated<std::string> ContentTranslator::Translate(const XmlNode& holder) {
  const Origin origin{.offset = holder.content.begin, .context = context_};
  const std::string_view space = holder.Attribute("xml:space");
  Content content;
  content.preserve_space = space.empty() ? scope_.preserve_space : space == "preserve";
  const bool translating = TranslateOf(holder).value_or(scope_.translate);

  std::optional<Translated<RichText>> made;
  if (scope_.html && translating && markers_.empty()) {
    made = TranslateIfPage(holder, segments_, origin);
  }
  if (!made) {
    ReadChildren(holder, translating, content);
    RichText& pieces = content.pieces;
    MessageSyntax syntax;
    syntax.numbered = scope_.apple;
    syntax.bars = pieces.size() == 1 && pieces[0].kind == Kind::kCharacter &&
                  pieces[0].text.find('|') != std::string::npos;
    if (syntax.bars) pieces = WithIntervalsKept(pieces[0].text);
    for (Inline& piece : pieces) {
      if (piece.kind == Kind::kCharacter || !content.fixed_order) continue;
      piece.kind = Kind::kAtom;
      piece.traits.ordered = true;
    }
    made = TranslateMessage(segments_, WithAtomsJoined(std::move(pieces)), origin, syntax);
    if (syntax.bars && made->text.size() == 1 &&
        made->text[0].text.find('|') != std::string::npos) {
      AddPluralForms(segments_.settings().target, made->text[0].text);
    }
  }
  const bool changed = made->changed || content.changed;
  return {changed ? file_.Write(made->text, HasCdata(holder))
                  : std::string(file_.Bytes(holder.content)),
          changed, made->complete && content.complete};
}

void ContentTranslator::Skip(const XmlNode& holder) {
  for (const XmlNode& node : holder.children) {
    FollowMarker(node);
    Skip(node);
  }
}

void ContentTranslator::ReadChildren(const XmlNode& parent, bool translating, Content& content) {
  RichText& pieces = content.pieces;
  const auto add = [&](Kind kind, text::Span span, bool silent) {
    pieces.push_back({kind, std::string(file_.Bytes(span)), {.silent = silent}});
  };
  std::vector<std::pair<std::string, size_t>> halves;  // Those that are open, with their pieces.
  for (const XmlNode& node : parent.children) {
    content.fixed_order |= IsListed(node.Attribute("canReorder"), " no firstNo ");
    FollowMarker(node);
    const bool wanted = markers_.empty() ? translating : markers_.rbegin()->second;
    const bool inside = TranslateOf(node).value_or(translating);
    if (node.type == XmlNode::Type::kText && wanted) {
      const bool laid_out = !content.preserve_space && !node.cdata;
      pieces.push_back({.text = laid_out ? Unwrapped(node.text) : node.text});
    } else if (node.type != XmlNode::Type::kElement) {
      add(Kind::kAtom, node.span, node.type == XmlNode::Type::kComment);
    } else if (!node.children.empty() && !HoldsCode(node)) {
      if (!inside && !AsksForTranslation(node) && markers_.empty()) {
        add(Kind::kAtom, node.span, false);
        Skip(node);
      } else {
        add(Kind::kOpen, node.start_tag(), false);
        ReadChildren(node, inside, content);
        add(Kind::kClose, node.end_tag(), false);
      }
    } else {
      pieces.push_back(wanted ? ReadCode(node, content)
                              : Inline{Kind::kAtom, std::string(file_.Bytes(node.span))});
      std::optional<Half> half = HalfOf(node);
      // Until it has its partner. Pairs may overlap, or end in another segment.
      if (half || node.name() == "it") pieces.back().traits = {.silent = true, .ordered = true};
      if (half && half->opens) {
        halves.emplace_back(std::move(half->key), pieces.size() - 1);
      } else if (half && !halves.empty() && halves.back().first == half->key) {
        Inline& open = pieces[halves.back().second];
        open.kind = Kind::kOpen;
        pieces.back().kind = Kind::kClose;
        open.traits = pieces.back().traits = {};
        halves.pop_back();
      }
    }
  }
}

// A <sub> is a text of its own, such as an image's description.
Inline ContentTranslator::ReadCode(const XmlNode& code, Content& content) {
  markup::Splicer splicer(file_.source());
  for (const XmlNode& sub : code.children) {
    if (sub.name() != "sub") continue;
    const Translated<std::string> made =
        ContentTranslator(file_, segments_, {.preserve_space = content.preserve_space}, {})
            .Translate(sub);
    if (made.changed) splicer.Replace(sub.content, made.text);
    content.changed |= made.changed;
    content.complete &= made.complete;
  }
  return {Kind::kAtom, splicer.Copy(code.span), {.silent = IsListed(code.name(), " cp mrk ")}};
}

void ContentTranslator::FollowMarker(const XmlNode& node) {
  if (node.name() == "sm") {
    const std::optional<bool> translate = TranslateOf(node);
    if (translate && marker_offsets_.emplace(node.Attribute("id"), node.span.begin).second) {
      markers_.emplace(node.span.begin, *translate);
    }
  } else if (node.name() == "em") {
    const auto found = marker_offsets_.find(node.Attribute("startRef"));
    if (found == marker_offsets_.end()) return;
    markers_.erase(found->second);
    marker_offsets_.erase(found);
  }
}

}  // namespace xiyi::formats::xliff
