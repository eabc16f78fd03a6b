#include "translation/markup/page_scan.h"

#include <algorithm>
#include <charconv>

#include "base/text/bom.h"
#include "translation/markup/characters.h"
#include "translation/markup/front_matter.h"
#include "translation/markup/html_tags.h"

namespace xiyi::markup {
namespace page_scan {

// Looking no further for the end of a tag, heading or attribute list keeps the scan linear.
constexpr size_t kReach = 1024;

bool Has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// Without percent-encoding and Markdown's escapes.
std::string Decoded(std::string_view part) {
  std::string decoded;
  for (size_t at = 0; at < part.size(); ++at) {
    uint8_t byte = 0;
    const char* digits = &part[at] + 1;
    if (part[at] == '%' && at + 2 < part.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      decoded += static_cast<char>(byte);
      at += 2;
    } else if (part[at] != '\\') {
      decoded += part[at];
    }
  }
  return decoded;
}

// Whether a link's target follows, in Markdown, HTML, JSX, a shortcode or a menu's data.
bool LeadsTarget(std::string_view before) {
  before = before.substr(0, before.find_last_not_of(" \t\"'<{") + 1);
  if (before.ends_with("](") || before.ends_with("]:")) return true;
  before = before.substr(0, before.find_last_not_of(" \t\"'=:") + 1);
  const std::string key =
      AsciiLowerCase(before.substr(before.size() - std::min<size_t>(before.size(), 4)));
  return key.ends_with("ref") || key.ends_with("link") || key.ends_with("url") || key == "to" ||
         key.ends_with(" to") || key.ends_with("\"to");
}

void AddLinks(std::string_view line, BudgetVector<Link>& links) {
  for (size_t mark = line.find('#'); mark != line.npos; mark = line.find('#')) {
    ParseBudget::Step();
    std::string_view before = line.substr(0, mark);
    line.remove_prefix(mark + 1);
    // Angle brackets let a target hold spaces.
    const size_t bracket = before.rfind("](<");
    const bool spaced = bracket != before.npos && before.find('>', bracket) == before.npos;
    std::string_view fragment =
        line.substr(0, line.find_first_of(spaced ? "#>" : " \t\r\"'<>)]`#"));
    fragment = fragment.substr(0, fragment.find(":~:"));
    std::string_view path =
        before.substr(spaced ? bracket + 3 : before.find_last_of(" \t\"'(<>}`") + 1);
    if (const size_t equals = path.find('='); equals < path.find('?'))
      path.remove_prefix(equals + 1);
    before.remove_suffix(path.size());
    path = path.substr(0, path.find('?'));
    const bool computed = before.ends_with('}');
    const bool page = Has(path, "/") || Has(path, ".md") || Has(path, ".htm");
    if (fragment.empty() || fragment.size() > kReach ||
        (!page && !computed && !LeadsTarget(before))) {
      continue;
    }
    // GitHub puts this before every id.
    if (fragment.starts_with("user-content-")) fragment.remove_prefix(13);
    links.push_back({computed && path.size() <= 1 ? "." : Decoded(path), Decoded(fragment)});
  }
}

void AddTags(std::string_view page, text::Span line, PageScan& scan) {
  const std::string_view within = page.substr(0, line.end);
  for (size_t at = line.begin; (at = within.find('<', at)) != within.npos; ++at) {
    const std::string_view rest = page.substr(at, kReach);
    const std::string name = rest.starts_with("</") ? "" : TagName(rest.substr(0, 4));
    if (!IsListed(name, " a h1 h2 h3 h4 h5 h6 ")) continue;
    const StartTag tag(page, {at, at + MarkupLength(rest)});
    for (const char* key : {"id", "name"}) {
      if (!tag.Value(key).empty()) scan.anchors.emplace_back(tag.Value(key));
    }
    if (name != "a" && tag.Find("id") == nullptr && (at == 0 || page[at - 1] != '`')) {
      const size_t end = rest.find("</" + name, tag.span().size());
      if (end != rest.npos) scan.headings.push_back({tag.span().end, at + end});
    }
    at = tag.span().end - 1;
  }
}

void Suggest(Generator generator, PageScan& scan) {
  if (scan.generator == Generator::kUnknown) scan.generator = generator;
}

// `line` is trimmed.
void NoteSyntax(std::string_view line, PageScan& scan) {
  const auto starts = [line](std::string_view part) { return line.starts_with(part); };
  if (starts("!!! ") || starts("??? ") || starts("???+ ") || starts("=== \"") || starts("--8<--")) {
    Suggest(Generator::kMkDocs, scan);
  }
  if (starts("{{< ") || starts("{{% ")) Suggest(Generator::kHugo, scan);
  if (starts("import ") &&
      (Has(line, "@theme/") || Has(line, "@docusaurus/") || Has(line, "@site/"))) {
    Suggest(Generator::kDocusaurus, scan);
  }
  if (starts("import ") && Has(line, "@astrojs/")) Suggest(Generator::kOther, scan);
  if (starts(":::{") || starts("```{")) Suggest(Generator::kOther, scan);  // MyST.
  scan.for_generator |= line == ":::";
  const std::optional<AttributeList> list = FindAttributeList(line);
  if (!list) return;
  if (starts("#") && !list->id.empty() && list->syntax != IdSyntax::kElement) {
    scan.syntax = list->syntax;
  } else if (scan.syntax == IdSyntax::kElement && list->syntax != IdSyntax::kElement &&
             (line.substr(list->begin).starts_with("{:") || Has(line, "){"))) {
    scan.syntax = IdSyntax::kBraces;
  }
}

void NoteFrontMatter(const front_matter::Block& block, std::string_view written, PageScan& scan) {
  scan.for_generator = !written.empty();
  if (block.toml || Has(written, "\nlinkTitle:") || Has(written, "\nweight:")) {
    Suggest(Generator::kHugo, scan);
  }
  if (Has(written, "\nsidebar_position:") || Has(written, "\nsidebar_label:")) {
    Suggest(Generator::kDocusaurus, scan);
  }
  if (Has(written, "\nhide:")) Suggest(Generator::kMkDocs, scan);
  for (const front_matter::String& string : block.strings) {
    if (IsListed(string.path.key, " aliases id permalink redirectfrom slug url ")) {
      scan.addresses.push_back(string.text);
    }
  }
}

}  // namespace page_scan

std::optional<AttributeList> FindAttributeList(std::string_view heading) {
  const size_t from = heading.size() - std::min(heading.size(), page_scan::kReach);
  const auto open = [&](std::string_view sign) {
    const size_t at = heading.substr(from).rfind(sign);
    return at == heading.npos ? at : from + at;
  };
  // Nextra's, and Docusaurus' for pages that are not MDX.
  for (const auto& [first, last] :
       {std::pair<std::string_view, std::string_view>{" [#", "]"}, {"<!-- #", " -->"}}) {
    const size_t at = heading.ends_with(last) ? open(first) : heading.npos;
    if (at == heading.npos || at + first.size() + last.size() >= heading.size()) continue;
    const std::string_view id =
        text::Span{at + first.size(), heading.size() - last.size()}.In(heading);
    if (IsAsciiLetter(id[0]) && id.find_first_of(" ]") == id.npos)
      return AttributeList{at, std::string(id)};
  }
  const size_t at = heading.ends_with('}') ? open("{") : heading.npos;
  if (at == heading.npos || (at > 0 && IsAmong(heading[at - 1], U"{$"))) return std::nullopt;
  const bool escaped = at > 0 && heading[at - 1] == '\\';
  const std::string_view inside = text::Span{at + 1, heading.size() - 1}.In(heading);
  const std::string_view first =
      inside.substr(std::min(inside.find_first_not_of(":/* "), inside.size()));
  if (first.empty() || inside.starts_with('%') ||
      (!IsAmong(first[0], U"#.") && !page_scan::Has(first, "="))) {
    return std::nullopt;
  }
  AttributeList list{at - escaped, "",
                     escaped                    ? IdSyntax::kEscaped
                     : inside.starts_with("/*") ? IdSyntax::kComment
                     : inside.starts_with('#')  ? IdSyntax::kBraces
                                                : IdSyntax::kSpaced};
  const std::string words = ' ' + std::string(first) + ' ';
  for (const std::string_view key : {" #", " id=\"", " id='", " id="}) {
    const size_t found = words.find(key);
    if (found == words.npos || !list.id.empty()) continue;
    const size_t begin = found + key.size();
    list.id = words.substr(begin, words.find_first_of(" \"'\\*", begin) - begin);
  }
  return list;
}

PageScan ScanPage(std::string_view page) {
  PageScan scan;
  const size_t start = page.size() - text::WithoutBom(page).size();
  const front_matter::Block block = front_matter::Read(page, start);
  page_scan::NoteFrontMatter(block, text::Span{start, block.end}.In(page), scan);
  std::string_view fence;
  size_t column = 0;  // The fence's.
  bool code = false;
  bool defining = false;  // A link's definition goes on in the next line.
  for (size_t at = start; at < page.size();) {
    ParseBudget::Step();
    const text::Span span{at, std::min(page.find_first_of("\r\n", at), page.size())};
    at = span.end + (page.substr(span.end).starts_with("\r\n") ? 2 : 1);
    std::string_view line = text::Trim(span.In(page));
    line.remove_prefix(std::min(line.find_first_not_of("> \t"), line.size()));
    // A fence may open a list's item.
    const std::string_view item =
        line.substr(std::min(line.find_first_not_of("-*+.0123456789 "), line.size()));
    const std::string_view marks =
        item.substr(0, item.find_first_not_of(item.starts_with('~') ? '~' : '`'));
    const std::string_view info = item.substr(marks.size());
    const auto indent = static_cast<size_t>(item.data() - page.data()) - span.begin;
    // A fence also ends with the item or quotation that holds it.
    if (column >= 4 && !line.empty() && indent == 0) {
      fence = {};
      code = false;
    }
    if (!code && span.begin >= block.end) page_scan::NoteSyntax(line, scan);
    if (!fence.empty() && line == marks && indent < column + 4 && marks.starts_with(fence)) {
      fence = {};
      code = false;
    } else if (fence.empty() && marks.size() >= 3 && !page_scan::Has(info, "`")) {
      fence = marks;
      column = indent;
      // MyST's directives and Docusaurus' blocks of MDX hold prose.
      code = info != "mdx-code-block" && (!info.starts_with('{') || page_scan::Has(info, "."));
    } else if (!code) {
      page_scan::AddLinks(defining ? "]: " + std::string(line) : line, scan.links);
      page_scan::AddTags(page, span, scan);
    }
    defining = line.ends_with("]:") || line.ends_with("](");
  }
  return scan;
}

}  // namespace xiyi::markup
