#include <algorithm>
#include <string_view>

#include "translation/markup/attributes.h"
#include "translation/markup/budget.h"
#include "translation/markup/characters.h"
#include "translation/markup/formulas.h"
#include "translation/markup/front_matter.h"
#include "translation/markup/html_tags.h"
#include "translation/markup/html_tree.h"
#include "translation/markup/readers.h"
#include "translation/markup/run.h"

namespace xiyi::markup {
namespace {

// Of the elements that Gumbo knows. Most others are a page's own, which are inline.
constexpr std::string_view kInline =
    " a abbr acronym b bdi bdo big cite code data del dfn em font i img input ins kbd label mark "
    "math meter nobr output progress q rb rp rt ruby s samp small span strike strong sub sup svg "
    "time tt u var wbr ";
constexpr std::string_view kVoid =
    " area base br col embed hr img input link meta param source track wbr ";

bool IsBlock(const std::string& name) {
  if (gumbo_tag_enum(name.c_str()) != GUMBO_TAG_UNKNOWN) return !IsListed(name, kInline);
  return name.empty() || IsListed(name, " dialog search ");
}

// To HTML, XHTML's <a id="x"/> holds all that follows it, so a row of them would nest. Each becomes
// a stray end tag, which the parser passes over.
void HideEmptyElements(std::string& page) {
  for (size_t at = 0; (at = page.find('<', at)) != page.npos; ++at) {
    ParseBudget::Step();
    const std::string_view tag =
        std::string_view(page).substr(at, page.find_first_of("<>", at + 1) + 1 - at);
    if (!tag.ends_with("/>") || tag.starts_with("</")) continue;
    const std::string name = TagName(tag);
    // Else the slash ends a value without quotes.
    const bool empty = tag.size() == name.size() + 3 || IsAmong(tag[tag.size() - 3], U"\"' \t\r\n");
    if (!empty || name.empty() || IsListed(name, kVoid) || IsNeverTranslated(name) ||
        IsListed(name,
                 " body caption colgroup head html li option p tbody td tfoot th thead tr ")) {
      continue;
    }
    page.replace(at, tag.size(), "</z" + std::string(tag.size() - 4, ' ') + '>');
  }
}

// Whether the element is an icon whose text names its glyph, or a line of one of Doxygen's
// listings.
bool HoldsNoProse(const GumboNode& node, const StartTag& tag) {
  const GumboVector& children = node.v.element.children;
  if (tag.HasClassIn("fragment") && children.length > 0 &&
      ChildOf(children, 0).type == GUMBO_NODE_ELEMENT) {
    const GumboStringPiece first = ChildOf(children, 0).v.element.original_tag;
    return std::string_view(first.data, first.length).starts_with(R"(<div class="line")");
  }
  if (children.length != 1 || ChildOf(children, 0).type != GUMBO_NODE_TEXT) return false;
  const std::string_view word = text::Trim(ChildOf(children, 0).v.text.text);
  if (word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != word.npos) return false;
  const bool decoration = tag.Value("aria-hidden") == "true" || tag.Value("role") == "img";
  return tag.name().ends_with("-icon") || tag.HasClassIn("icon iconfont icons ms-Icon") ||
         (tag.name() == "i" && (decoration || tag.Value("class").find("icon") != word.npos)) ||
         (decoration && word.find('_') != word.npos);
}

// Collects what is to be translated. The tags of blocks, and of elements that the parser had to
// close, copy or move, are left out: they end runs, and so stay exactly where they are.
class Reader {
 public:
  // `language` may be empty.
  Reader(std::string_view source, size_t start, std::string_view language, RunBuilder& builder)
      : source_(source),
        start_(start),
        language_(source, start, language, builder),
        builder_(builder) {
    // Outside a table, the tags of rows and cells would be ignored with their attributes.
    const std::string first = TagName(text::Trim(source.substr(start)));
    if (IsListed(first, " caption tbody td tfoot th thead tr ")) page_ = "<table>";
    added_ = page_.size();
    page_ += source.substr(start);
    HideEmptyElements(page_);
  }

  Tokens Read() && {
    VisitAll(HtmlTree(page_).document().v.document.children, true, false, 0);
    std::ranges::stable_sort(tokens_, {}, [](const Token& token) {
      ParseBudget::Step();
      return token.span.begin;
    });
    Tokens ordered;
    ordered.reserve(tokens_.size());
    size_t end = start_;
    for (Token& token : tokens_) {
      if (token.span.begin < end) continue;
      // Gumbo gives the CR of a CRLF to nobody.
      if (token.span.begin == end + 1 && source_[end] == '\r') {
        ordered.push_back({Kind::kCharacter, {end, end + 1}});
      }
      end = token.span.end;
      ordered.push_back(std::move(token));
    }
    return ordered;
  }

 private:
  struct Content {
    bool regular = true;  // Every element has its own tags, in their places.
    bool translated = false;
  };

  text::Span SpanOf(GumboStringPiece piece) const {
    const char* first = page_.data() + added_;
    if (piece.length == 0 || piece.data < first || piece.data >= page_.data() + page_.size()) {
      return {};
    }
    const size_t begin = start_ + static_cast<size_t>(piece.data - first);
    return {begin, begin + std::min(piece.length, source_.size() - begin)};
  }

  Content VisitAll(const GumboVector& children, bool translating, bool in_title, size_t depth) {
    if (depth > kMaxDepth + 2) FailTooDeep();
    Content content;
    for (size_t i = 0; i < children.length; ++i) {
      ParseBudget::Step();
      const GumboNode& node = ChildOf(children, i);
      if (node.type == GUMBO_NODE_ELEMENT || node.type == GUMBO_NODE_TEMPLATE) {
        const Content inner = Visit(node, translating, depth);
        content.regular &= inner.regular;
        content.translated |= inner.translated;
      } else if (translating) {
        const text::Span span = SpanOf(node.v.text.original_text);
        content.translated = true;
        if (node.type != GUMBO_NODE_COMMENT) {
          AddText(span, in_title);
        } else if (span.In(source_).ends_with("-->")) {
          tokens_.push_back({Kind::kAtom, span, {.silent = true}});
        }
      }
    }
    return content;
  }

  Content Visit(const GumboNode& node, bool translating, size_t depth) {
    const GumboElement& element = node.v.element;
    const text::Span open = SpanOf(element.original_tag);
    const text::Span close = SpanOf(element.original_end_tag);
    const StartTag tag(source_, open);
    const std::string name =
        element.tag == GUMBO_TAG_UNKNOWN ? tag.name() : gumbo_normalized_tagname(element.tag);
    Translate translate = IsNeverTranslated(name) ? Translate::kNever : tag.OfContent();
    if (translate == Translate::kInherit && HoldsNoProse(node, tag)) translate = Translate::kNever;
    const bool inside =
        translate == Translate::kInherit ? translating : translate == Translate::kYes;

    const size_t first_token = tokens_.size();
    if (in_code_ == 0) ReadAttributes(source_, tag, translating, builder_);
    if (in_code_ == 0 && inside) language_.SetOn(tag);
    in_code_ += translate == Translate::kNever;
    Content content = VisitAll(element.children, inside, element.tag == GUMBO_TAG_TITLE, depth + 1);
    in_code_ -= translate == Translate::kNever;
    const bool paired = close.begin >= open.end && TagName(close.In(source_)) == name;
    const bool fixed_option =
        element.tag == GUMBO_TAG_OPTION && in_code_ == 0 &&
        !KeepOptionValue(source_, tag, std::span(tokens_).subspan(first_token), paired, builder_);
    if (translate == Translate::kNever || fixed_option) {
      tokens_.resize(first_token);
      content.translated = false;
    }
    const bool foreign = element.tag_namespace != GUMBO_NAMESPACE_HTML;
    const bool empty = element.children.length == 0 && close.empty() &&
                       (foreign ? open.In(source_).ends_with("/>") : IsListed(name, kVoid));
    const bool regular = !open.empty() && (empty || paired) &&
                         (node.parse_flags & ~GUMBO_INSERTION_IMPLICIT_END_TAG) == 0;
    content.regular &= regular;
    if (!translating || !content.regular || IsBlock(name)) return content;
    if (empty) {
      tokens_.push_back({Kind::kAtom, open, {.silent = name == "wbr"}});
    } else if (inside) {
      tokens_.push_back({Kind::kOpen, open});
      tokens_.push_back({Kind::kClose, close});
    } else if (!content.translated) {
      tokens_.push_back({Kind::kAtom, {open.begin, close.end}});
    }
    return content;
  }

  // A text node's bytes also hold the stray tags that the parser passed over.
  void AddText(text::Span span, bool in_title) {
    const std::string_view bytes = source_.substr(0, span.end);
    size_t plain = span.begin;
    const auto flush = [&](size_t end) {
      if (plain < end) tokens_.push_back({Kind::kCharacter, {plain, end}});
    };
    for (size_t at = span.begin; (at = bytes.find_first_of("<&", at)) != bytes.npos;) {
      const std::string_view rest = bytes.substr(at);
      ParseBudget::Step();
      const References::Found reference = references_.At(rest);
      const size_t size = rest[0] == '&' || in_title ? reference.size : MarkupLength(rest);
      if (size == 0) {
        ++at;
        continue;
      }
      flush(at);
      if (reference.size > 0) {
        tokens_.push_back({.span = {at, at + size}, .decoded = std::string(reference.decoded)});
      } else if (in_code_ == 0 && IsAsciiLetter(rest[1])) {
        ReadAttributes(source_, {at, at + size}, true, builder_);
      }
      plain = at += size;
    }
    flush(span.end);
  }

  std::string_view source_;
  size_t start_;
  PageLanguage language_;
  RunBuilder& builder_;
  std::string page_;
  size_t added_ = 0;
  size_t in_code_ = 0;  // The open elements that are kNever.
  Tokens tokens_;
  References references_;
};

}  // namespace

Tokens HtmlTokens(std::string_view source, size_t start, RunBuilder& builder) {
  return Reader(source, start, {}, builder).Read();
}

HtmlTag DescribeTag(std::string_view tag) {
  HtmlTag described{TagName(tag), tag.starts_with("</")};
  const std::string& name = described.name;
  described.empty = name.empty() || tag.ends_with("/>") || IsListed(name, kVoid);
  if (name.empty()) return described;
  described.block = IsBlock(name);
  if (!described.closes) described.translate = StartTag(tag, {0, tag.size()}).OfContent();
  return described;
}

void ReadHtml(std::string_view source, size_t start, const Destination& destination,
              RunBuilder& builder) {
  const std::string masked = MaskForeignSyntax(source, Markup::kHtml);
  start = ReadFrontMatter(source, start, builder);
  builder.SetPlace(Place::kHtml);
  EmitAroundFormulas(Reader(masked, start, destination.language, builder).Read(), masked, builder);
}

}  // namespace xiyi::markup
