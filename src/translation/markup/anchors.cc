#include "translation/markup/anchors.h"

#include <algorithm>
#include <numeric>

#include "translation/markup/characters.h"
#include "translation/markup/markdown_tree.h"
#include "translation/markup/page_scan.h"
#include "translation/markup/slugs.h"

namespace xiyi::markup {
namespace anchors {

// No link is so long, and parsing such a heading once more would be a waste.
constexpr size_t kLongestHeading = 4096;

// The text that a renderer makes a slug from.
std::string TextOf(std::string_view content) {
  content = text::Trim(content);
  if (const auto list = FindAttributeList(content)) content = content.substr(0, list->begin);
  if (content.size() > kLongestHeading || content.find_first_of("\\`*_~[<&\r\n") == content.npos) {
    return std::string(text::Trim(content));
  }
  std::string line = "# ";
  for (size_t at = 0; at < content.size(); ++at) {
    if (IsAmong(content[at], U"\r\n")) {
      at = std::min(content.find_first_not_of("\r\n\t >", at), content.size()) - 1;
      line += ' ';
    } else if (content.substr(at).starts_with("][") && content.find(']', at + 1) != content.npos) {
      // The definitions of reference links are not at hand.
      at = content.find(']', at + 1);
      line += "]()";
    } else {
      line += content[at];
    }
  }
  const MarkdownTree tree(line);
  std::string text;
  size_t images = 0;
  Walk(tree.get(), [&](cmark_node* node, bool entering) {
    const cmark_node_type type = cmark_node_get_type(node);
    if (type == CMARK_NODE_IMAGE) images += entering ? 1 : -1;
    if (images == 0 && (type == CMARK_NODE_TEXT || type == CMARK_NODE_CODE)) {
      text += ViewOf(cmark_node_get_literal(node));
    }
  });
  return text;
}

// An id that links use.
struct Anchor {
  std::string id;
  std::vector<Slugger> sluggers;  // Those that make it. None if only its letters fit the heading.
};

struct Heading {
  text::Span span;
  bool html = false;
  bool takes_list = false;  // An attribute list after it would be read.
  std::string id{};         // An explicit one.
  std::string text{};
  std::array<std::string, kSluggers.size()> slugs{};
  std::vector<Anchor> anchors{};
};

void Describe(std::string_view source, Heading& heading) {
  const std::string_view content = heading.span.In(source);
  heading.text = TextOf(content);
  if (heading.html) return;
  // The Markdown reader may have left an attribute list or closing marks out of the content.
  const size_t end = std::min(source.find_first_of("\r\n", heading.span.end), source.size());
  const std::string_view whole = text::Trim(text::Span{heading.span.begin, end}.In(source));
  std::optional<AttributeList> list = FindAttributeList(content);
  if (!list) list = FindAttributeList(whole);
  heading.takes_list = !list && whole.size() == content.size();
  if (list) heading.id = list->id;
  // kramdown's list is on the next line.
  std::string_view next = source.substr(end);
  next.remove_prefix(next.starts_with("\r\n") ? 2 : std::min<size_t>(next.size(), 1));
  if (heading.id.empty() && next.starts_with("{:")) {
    list = FindAttributeList(text::Trim(next.substr(0, next.find_first_of("\r\n"))));
    if (list) heading.id = list->id;
  }
}

BudgetVector<Heading> DescribeAll(std::string_view source, const Headings& headings,
                                  const PageScan& scan) {
  BudgetVector<Heading> all;
  all.reserve(headings.size() + scan.headings.size());
  for (const text::Span span : headings) all.push_back({span});
  for (const text::Span span : scan.headings) all.push_back({span, true});
  std::ranges::sort(all, {}, &Heading::span);
  for (Heading& heading : all) Describe(source, heading);
  for (size_t i = 0; i < kSluggers.size(); ++i) {
    UniqueSlugs slugs(kSluggers[i]);
    for (const Heading& heading : all) {
      if (!heading.id.empty()) slugs.Reserve(heading.id);
    }
    for (Heading& heading : all) {
      // Only GitHub gives an anchor to a heading in HTML.
      if (heading.id.empty() && (!heading.html || kSluggers[i] == Slugger::kGitHub)) {
        heading.slugs[i] = slugs.Next(heading.text);
      }
    }
  }
  return all;
}

Slugger UsualSlugger(Generator generator) {
  if (generator == Generator::kMkDocs) return Slugger::kPythonAscii;
  if (generator == Generator::kHugo) return Slugger::kHugo;
  return generator == Generator::kVitePress ? Slugger::kVitePress : Slugger::kGitHub;
}

// Gives each fragment to one heading. Sluggers may disagree on which, so the one that explains most
// of the links chooses first. `settled` has the ids that the page gives explicitly.
void Assign(const std::vector<const Fragments*>& linked, Slugger usual,
            std::set<std::string> settled, BudgetVector<Heading>& headings) {
  std::set<std::string> wanted;
  const auto gather = [&](const std::string& bare, std::set<std::string>& into) {
    for (const Fragments* fragments : linked) {
      const auto found = fragments->find(bare);
      if (found != fragments->end()) into.insert(found->second.begin(), found->second.end());
    }
  };
  std::set<std::string> bares;
  for (const Heading& heading : headings) {
    for (size_t i = 0; i < kSluggers.size(); ++i) {
      if (i == 0 || heading.slugs[i] != heading.slugs[i - 1])
        bares.insert(BareSlug(heading.slugs[i]));
    }
  }
  for (const std::string& bare : bares) gather(bare, wanted);

  std::array<size_t, kSluggers.size()> scores{};
  std::array<size_t, kSluggers.size()> order{};
  std::iota(order.begin(), order.end(), 0);
  for (const size_t i : order) {
    scores[i] = kSluggers[i] == usual ? 1 : 0;
    for (const Heading& heading : headings) scores[i] += wanted.contains(heading.slugs[i]) ? 2 : 0;
  }
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return scores[i]; });
  for (const size_t i : order) {
    for (Heading& heading : headings) {
      ParseBudget::Step();
      const std::string& id = heading.slugs[i];
      if (id.empty() || !wanted.contains(id) || !settled.insert(id).second) continue;
      Anchor& anchor = heading.anchors.emplace_back(Anchor{id, {}});
      for (const size_t j : order) {
        if (heading.slugs[j] == id) anchor.sluggers.push_back(kSluggers[j]);
      }
    }
  }

  // For other renderers, and for links in other capitals, which GitHub follows.
  bares = {""};
  for (Heading& heading : headings) {
    const std::string bare = BareSlug(heading.text);
    if (!heading.id.empty() || !bares.insert(bare).second) continue;
    std::set<std::string> alike;
    gather(bare, alike);
    for (const std::string& id : alike) {
      if (settled.insert(id).second) heading.anchors.push_back({id, {}});
    }
  }
}

// How the page can give a heading an id, and whose page it is.
std::pair<IdSyntax, Generator> ChooseSyntax(const PageScan& page, const Site::Page& site,
                                            bool mdx) {
  const Generator generator =
      site.configured || page.generator == Generator::kUnknown ? site.generator : page.generator;
  const bool plain = !page.for_generator && page.generator == Generator::kUnknown;
  if (mdx) {
    // To any other reader of MDX, braces hold JavaScript.
    if (page.syntax != IdSyntax::kElement && page.syntax != IdSyntax::kSpaced)
      return {page.syntax, generator};
    return {generator == Generator::kDocusaurus ? IdSyntax::kEscaped : IdSyntax::kElement,
            generator};
  }
  if (site.configured && generator == Generator::kMkDocs && !site.readme)
    return {site.syntax, generator};
  if (page.syntax != IdSyntax::kElement) return {page.syntax, generator};
  if ((site.readme && plain) || generator == Generator::kOther)
    return {IdSyntax::kElement, generator};
  if (site.configured || site.syntax != IdSyntax::kElement) return {site.syntax, generator};
  return {plain || generator == Generator::kMkDocs ? IdSyntax::kElement : IdSyntax::kBraces,
          generator};
}

bool FitsBraces(std::string_view id, Generator generator) {
  for (size_t at = 0; at < id.size();) {
    const text::Character character = text::Decode(id, at);
    // kramdown takes only XML's names.
    const bool strict = generator == Generator::kJekyll || generator == Generator::kUnknown;
    if (at == 0 && strict && !IsLetter(character.code)) return false;
    if (!IsWordCharacter(character.code) && !IsAmong(character.code, U"-_")) return false;
    at += character.size;
  }
  // Such an underscore could close emphasis.
  return !id.ends_with('_') && id.find("_-") == id.npos;
}

std::string ListOf(const std::string& id, IdSyntax syntax) {
  if (syntax == IdSyntax::kSpaced) return " { #" + id + " }";
  if (syntax == IdSyntax::kComment) return " {/* #" + id + " */}";
  return (syntax == IdSyntax::kEscaped ? " \\{#" : " {#") + id + '}';
}

std::string ElementOf(std::string_view id) {
  std::string element = "<a id=\"";
  for (const unsigned char byte : id) {
    const bool plain = byte >= 0x80 || IsAsciiWord(byte) || IsAmong(byte, U"-_.:");
    element += plain ? std::string(1, static_cast<char>(byte)) : "&#" + std::to_string(byte) + ';';
  }
  return element + "\"></a>";
}

bool Changes(const Anchor& anchor, const std::string& before, const std::string& after) {
  if (anchor.sluggers.empty()) return BareSlug(before) != BareSlug(after);
  return std::ranges::any_of(anchor.sluggers, [&](Slugger slugger) {
    // An empty slug is only a number, which other headings' translations shift.
    const std::string slug = Slug(slugger, before);
    return slug.empty() || slug != Slug(slugger, after);
  });
}

}  // namespace anchors

void KeepAnchors(std::string_view source, Markup markup, const Headings& headings, const Site* site,
                 RunBuilder& builder) {
  if (site == nullptr && source.find('#') == source.npos) return;
  const PageScan scan = ScanPage(source);
  Site::Page page = site != nullptr ? site->Find(source) : Site::Page();
  Fragments own;
  for (const Link& link : scan.links) {
    // Alone, a page cannot tell its own name from another's.
    const bool external = link.path.find("//") != std::string::npos;
    if (link.path.empty() || (site == nullptr && !external)) {
      own[BareSlug(link.fragment)].insert(link.fragment);
    }
  }
  page.linked.push_back(&own);
  std::erase_if(page.linked, [](const Fragments* fragments) { return fragments->empty(); });
  if (page.linked.empty()) return;

  BudgetVector<anchors::Heading> all = anchors::DescribeAll(source, headings, scan);
  std::set<std::string> settled(scan.anchors.begin(), scan.anchors.end());
  for (const anchors::Heading& heading : all) settled.insert(heading.id);
  const auto [usual_syntax, generator] = anchors::ChooseSyntax(scan, page, markup == Markup::kMdx);
  anchors::Assign(page.linked, anchors::UsualSlugger(generator), std::move(settled), all);

  for (anchors::Heading& heading : all) {
    if (heading.anchors.empty()) continue;
    const auto finish = [kept = std::move(heading.anchors), before = std::move(heading.text),
                         syntax = heading.takes_list ? usual_syntax : IdSyntax::kElement,
                         generator](std::string_view translated) {
      const std::string after = anchors::TextOf(translated);
      const auto changes = [&](const anchors::Anchor& one) {
        return anchors::Changes(one, before, after);
      };
      if (std::ranges::none_of(kept, changes)) return std::string(translated);
      // An explicit id replaces the slug, so then even the anchors that have not changed need HTML.
      const bool listed = syntax != IdSyntax::kElement && !kept[0].sluggers.empty() &&
                          anchors::FitsBraces(kept[0].id, generator);
      std::string finished;
      for (size_t i = listed ? 1 : 0; i < kept.size(); ++i) {
        if (listed || changes(kept[i])) finished += anchors::ElementOf(kept[i].id);
      }
      return finished.append(translated).append(listed ? anchors::ListOf(kept[0].id, syntax) : "");
    };
    builder.extras().wrappers.push_back({heading.span, finish});
  }
}

}  // namespace xiyi::markup
