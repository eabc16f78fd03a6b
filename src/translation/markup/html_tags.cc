#include "translation/markup/html_tags.h"

#include <algorithm>

#include "base/error.h"
#include "translation/markup/characters.h"

namespace xiyi::markup {
namespace html_tags {

constexpr std::string_view kSpaces = " \t\n\r\f";

// Only names that no page would give to prose: `highlight` and `language-*` are often that.
constexpr std::string_view kCodeClasses =
    "CodeMirror ace_editor blob-code chroma cm-editor codehilite crayon-syntax highlighter-rouge "
    "hljs hljs-* mermaid monaco-editor plantuml prettyprint prism-code shiki sig-object sourceCode "
    "syntaxhighlighter";
constexpr std::string_view kFormulaClasses =
    "MathJax MathJax_* MJX_* arithmatex asciimath formulaDsp formulaInl katex katex-* ltx_Math "
    "mjx-* mwe-math-* texhtml";
constexpr std::string_view kGlyphClasses =
    "google-material-icons google-symbols lsf material-icons material-icons-* material-symbols "
    "material-symbols-* ss-icon";

// Takes the first word from `words`. Empty at their end.
std::string_view TakeWord(std::string_view& words) {
  words.remove_prefix(std::min(words.find_first_not_of(kSpaces), words.size()));
  const std::string_view word = words.substr(0, words.find_first_of(kSpaces));
  words.remove_prefix(word.size());
  return word;
}

}  // namespace html_tags

void FailTooManyAttributes() {
  Fail(ErrorCode::kLimitExceeded, "an HTML tag has more than {} attributes", kMaxAttributes);
}

std::string TagName(std::string_view tag) {
  if (!tag.starts_with('<')) return {};
  tag.remove_prefix(tag.starts_with("</") ? 2 : 1);
  if (tag.empty() || !IsAsciiLetter(tag[0])) return {};
  return AsciiLowerCase(tag.substr(0, tag.find_first_of(" \t\n\r\f/>")));
}

size_t MarkupLength(std::string_view rest) {
  if (rest.size() < 2 || !(IsAsciiLetter(rest[1]) || IsAmong(rest[1], U"/!?"))) return 0;
  if (rest.starts_with("<!--")) return std::min(rest.find("-->", 2), rest.size() - 3) + 3;
  const bool has_attributes = !TagName(rest.substr(0, 3)).empty();
  for (size_t at = 1; at < rest.size(); ++at) {
    if (rest[at] == '>') return at + 1;
    if (rest[at] != '=' || !has_attributes) continue;
    const size_t value = rest.find_first_not_of(html_tags::kSpaces, at + 1);
    if (value == rest.npos) break;
    const bool quoted = rest[value] == '"' || rest[value] == '\'';
    at = quoted ? rest.find(rest[value], value + 1) : rest.find_first_of(" \t\n\r\f>", value);
    if (at == rest.npos) break;
    if (!quoted) --at;
  }
  return rest.size();
}

bool IsNeverTranslated(std::string_view name) {
  return IsListed(name,
                  " code iframe kbd listing math noembed noframes plaintext pre rp rt samp script "
                  "style svg textarea tt var xmp ");
}

StartTag::StartTag(std::string_view bytes, text::Span span)
    : bytes_(bytes), span_(span), name_(TagName(span.In(bytes))) {
  if (name_.empty()) return;
  bytes = bytes.substr(0, span.end);
  // Before the tag's end, > is the marker of a quotation in Markdown.
  const auto next_name = [&](size_t at) { return bytes.find_first_not_of(" \t\n\r\f/>\2\3", at); };
  for (size_t at = next_name(span.begin + 1 + name_.size()); at != bytes.npos; at = next_name(at)) {
    ParseBudget::Step();
    if (attributes_.size() == kMaxAttributes) FailTooManyAttributes();
    const size_t end = std::min(bytes.find_first_of(" \t\n\r\f/>=\2\3", at + 1), bytes.size());
    Attribute& attribute =
        attributes_.emplace_back(Attribute{AsciiLowerCase(bytes.substr(at, end - at)), {end, end}});
    at = bytes.find_first_not_of(html_tags::kSpaces, end);
    if (at == bytes.npos || bytes[at] != '=') continue;
    at = bytes.find_first_not_of(html_tags::kSpaces, at + 1);
    if (at == bytes.npos) break;
    if (bytes[at] == '"' || bytes[at] == '\'') attribute.quote = bytes[at++];
    const size_t stop = attribute.quote != 0 ? bytes.find(attribute.quote, at)
                                             : bytes.find_first_of(" \t\n\r\f>", at);
    if (stop == bytes.npos) break;
    attribute.value = {at, stop};
    at = stop + 1;
  }
}

const Attribute* StartTag::Find(std::string_view name) const {
  const auto found = std::ranges::find(attributes_, name, &Attribute::name);
  return found == attributes_.end() ? nullptr : &*found;
}

std::string_view StartTag::Value(std::string_view name) const {
  const Attribute* attribute = Find(name);
  return attribute == nullptr ? std::string_view() : attribute->value.In(bytes_);
}

bool StartTag::MaySet(std::string_view name) const {
  return std::ranges::any_of(attributes_, [name](const Attribute& attribute) {
    return attribute.name.find(name) != std::string::npos && !attribute.name.starts_with("data-") &&
           attribute.name != "classname";
  });
}

bool StartTag::HasClassIn(std::string_view list) const {
  std::string_view classes = Value("class");
  if (classes.empty()) classes = Value("classname");  // In JSX.
  while (!classes.empty()) {
    const std::string_view own = html_tags::TakeWord(classes);
    ParseBudget::Step();
    for (size_t at = 0; !own.empty() && (at = list.find(own.substr(0, 4), at)) != list.npos; ++at) {
      if (at > 0 && list[at - 1] != ' ') continue;
      const std::string_view entry = list.substr(at, list.find(' ', at) - at);
      if (entry.ends_with('*') ? own.starts_with(entry.substr(0, entry.size() - 1))
                               : own == entry) {
        return true;
      }
    }
  }
  return false;
}

bool StartTag::IsFormula() const {
  if (name_.starts_with("mjx-") || IsListed(name_, " d-math math math-field math-renderer ")) {
    return true;
  }
  // Services that draw formulas. The image's description is its LaTeX.
  const std::string_view image = name_ == "img" ? Value("src") : "";
  for (const std::string_view part :
       {"//latex.", "/latex.php", "/render/math", "/math/render", "?tex="}) {
    if (image.find(part) != image.npos) return true;
  }
  // These may also name a subject, as on a school's page.
  if (IsListed(name_, " img span ") && HasClassIn("latex math tex")) return true;
  return HasClassIn(html_tags::kFormulaClasses) ||
         (HasClassIn("math") && HasClassIn("amsmath display inline math-display nohighlight"));
}

bool StartTag::IsGlyph() const {
  if (IsListed(name_, " mat-icon md-icon mwc-icon v-icon ")) return true;
  if (HasClassIn(html_tags::kGlyphClasses)) return true;
  std::string fonts = AsciiLowerCase(Value("style"));
  const size_t family = fonts.find("font-family");
  fonts = family == fonts.npos ? AsciiLowerCase(Value("face")) : fonts.substr(family + 11);
  // Later families are only fallbacks.
  std::string_view first = fonts;
  first.remove_prefix(std::min(first.find_first_not_of(" :'\""), first.size()));
  if (first.starts_with("&quot;")) first.remove_prefix(6);
  first = text::Trim(first.substr(0, first.find_first_of(",;'\"&")));
  return first.starts_with("material icons") || first.starts_with("material symbols") ||
         first.starts_with("wingdings") || first == "webdings" || first == "symbol";
}

Translate StartTag::Declared() const {
  if (Find("translate") != nullptr) return TranslateFrom(Value("translate"));
  return HasClassIn("notranslate") ? Translate::kNo : Translate::kInherit;
}

Translate StartTag::OfContent() const {
  if (IsNeverTranslated(name_)) return Translate::kNever;
  const Translate declared = Declared();
  // On these, a class only tells a script or style sheet what the page has somewhere.
  if (declared == Translate::kYes || IsListed(name_, " article body html main section ")) {
    return declared;
  }
  return IsFormula() || IsGlyph() || HasClassIn(html_tags::kCodeClasses) ? Translate::kNever
                                                                         : declared;
}

Translate StartTag::OfAttributes() const { return IsFormula() ? Translate::kNo : Declared(); }

}  // namespace xiyi::markup
