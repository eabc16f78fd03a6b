#include <gumbo.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <string_view>
#include <unordered_set>

#include "base/error.h"
#include "translation/markup/budget.h"
#include "translation/markup/characters.h"
#include "translation/markup/readers.h"
#include "translation/markup/run.h"

namespace xiyi::markup {
namespace {

const GumboNode& ChildOf(const GumboVector& children, size_t index) {
  return *static_cast<const GumboNode*>(children.data[index]);
}

constexpr size_t kMaxAttributes = 1024;
// Ordinary pages take a tenth of this. Unclosed formatting tags are copied into every later block.
constexpr size_t kMemoryPerByte = 256;
constexpr size_t kLeastMemory = size_t{16} << 20;

[[noreturn]] void FailTooManyAttributes() {
  Fail(ErrorCode::kLimitExceeded, "an HTML tag has more than {} attributes", kMaxAttributes);
}

// Gumbo's tree of a page. Gumbo has no limits of its own, and takes time quadratic in a page's
// depth, so its allocator checks the tree as it grows, and throws through Gumbo's frames. Those own
// nothing outside the arena.
class HtmlTree {
 public:
  // Borrows `html`. Throws Error(kLimitExceeded).
  explicit HtmlTree(std::string_view html)
      : bytes_left_(kLeastMemory + kMemoryPerByte * html.size()) {
    GumboOptions options = kGumboDefaultOptions;
    options.allocator = [](void* tree, size_t size) {
      return static_cast<HtmlTree*>(tree)->Allocate(size);
    };
    options.deallocator = [](void*, void*) {};
    options.userdata = this;
    options.max_errors = 0;
    output_ = gumbo_parse_with_options(&options, html.data(), html.size());
  }

  const GumboNode& document() const { return *output_->document; }
  // The <body> of a page that has one.
  const GumboElement& body() const {
    const GumboVector& children = output_->root->v.element.children;
    return ChildOf(children, children.length - 1).v.element;
  }

 private:
  void* Allocate(size_t size) {
    if (size > bytes_left_) {
      Fail(ErrorCode::kLimitExceeded,
           "the HTML needs over {} times its size in memory; look for tags that are never closed",
           kMemoryPerByte);
    }
    bytes_left_ -= size;
    void* block = memory_.allocate(size, alignof(GumboNode));
    if (size == sizeof(GumboAttribute) && ++attributes_ > kMaxAttributes) FailTooManyAttributes();
    if (size == sizeof(GumboNode)) {
      CheckLatestNode();
      std::memset(block, 0, size);
      latest_ = static_cast<const GumboNode*>(block);
      nodes_.insert(latest_);
      attributes_ = 0;
    }
    return block;
  }

  void CheckLatestNode() const {
    if (latest_ == nullptr || !nodes_.contains(latest_->parent)) return;
    // The parser adds the document, <html> and <body>.
    size_t levels_left = kMaxDepth + 3;
    for (const GumboNode* node = latest_->parent; node != nullptr; node = node->parent) {
      if (levels_left-- == 0) FailTooDeep();
      if (node->type == GUMBO_NODE_ELEMENT && node->v.element.attributes.length > kMaxAttributes) {
        FailTooManyAttributes();
      }
    }
  }

  Arena memory_;
  size_t bytes_left_;
  // Blocks of a node's size. A few are something else, but then name no node as their parent.
  std::pmr::unordered_set<const GumboNode*> nodes_{&memory_};
  const GumboNode* latest_ = nullptr;
  size_t attributes_ = 0;  // Since the latest node.
  GumboOutput* output_ = nullptr;
};

constexpr std::string_view kBlanks = " \t\n\r\f";

// Of the elements that Gumbo knows. Most others are a page's own, which are inline.
constexpr std::string_view kInline =
    " a abbr acronym b bdi bdo big cite code data del dfn em font i img input ins kbd label mark "
    "math meter nobr output progress q rb rp rt ruby s samp small span strike strong sub sup svg "
    "time tt u var wbr ";
constexpr std::string_view kVoid =
    " area base br col embed hr img input link meta param source track wbr ";
constexpr std::string_view kNeverTranslated =
    " code iframe kbd listing math noembed noframes plaintext pre rp rt samp script style svg "
    "textarea tt var xmp ";

std::string NameOf(std::string_view tag) {
  if (!tag.starts_with('<')) return {};
  tag.remove_prefix(tag.starts_with("</") ? 2 : 1);
  if (tag.empty() || !IsAsciiLetter(tag[0])) return {};
  return AsciiLowerCase(tag.substr(0, tag.find_first_of(" \t\n\r\f/>")));
}

bool IsBlock(const std::string& name) {
  if (gumbo_tag_enum(name.c_str()) != GUMBO_TAG_UNKNOWN) return !IsListed(name, kInline);
  return name.empty() || IsListed(name, " dialog search ");
}

Translate TranslateOf(const std::string& name, const GumboVector& attributes) {
  if (IsListed(name, kNeverTranslated)) return Translate::kNever;
  if (const GumboAttribute* translate = gumbo_get_attribute(&attributes, "translate")) {
    return TranslateFrom(translate->value);
  }
  const GumboAttribute* classes = gumbo_get_attribute(&attributes, "class");
  if (classes == nullptr) return Translate::kInherit;
  std::string list = ' ' + std::string(classes->value) + ' ';
  std::ranges::replace_if(list, [](char byte) { return kBlanks.find(byte) != kBlanks.npos; }, ' ');
  return IsListed("notranslate", list) ? Translate::kNo : Translate::kInherit;
}

// The length of the tag or comment that `rest` starts with, or 0.
size_t MarkupLength(std::string_view rest) {
  if (rest.size() < 2 || !(IsAsciiLetter(rest[1]) || IsAmong(rest[1], U"/!?"))) return 0;
  if (rest.starts_with("<!--")) return std::min(rest.find("-->", 2), rest.size() - 3) + 3;
  const bool has_attributes = !NameOf(rest.substr(0, 3)).empty();
  for (size_t at = 1; at < rest.size(); ++at) {
    if (rest[at] == '>') return at + 1;
    if (rest[at] != '=' || !has_attributes) continue;
    const size_t value = rest.find_first_not_of(kBlanks, at + 1);
    if (value == rest.npos) break;
    const bool quoted = rest[value] == '"' || rest[value] == '\'';
    at = quoted ? rest.find(rest[value], value + 1) : rest.find_first_of(" \t\n\r\f>", value);
    if (at == rest.npos) break;
    if (!quoted) --at;
  }
  return rest.size();
}

// To HTML, XHTML's <a id="x"/> holds all that follows it, so a row of them would nest. Each becomes
// a stray end tag, which the parser passes over.
void HideEmptyElements(std::string& page) {
  for (size_t at = 0; (at = page.find('<', at)) != page.npos; ++at) {
    ParseBudget::Step();
    const std::string_view tag =
        std::string_view(page).substr(at, page.find_first_of("<>", at + 1) + 1 - at);
    if (!tag.ends_with("/>") || tag.starts_with("</")) continue;
    const std::string name = NameOf(tag);
    // Else the slash ends a value without quotes.
    const bool empty = tag.size() == name.size() + 3 || IsAmong(tag[tag.size() - 3], U"\"' \t\r\n");
    if (!empty || name.empty() || IsListed(name, kVoid) || IsListed(name, kNeverTranslated) ||
        IsListed(name,
                 " body caption colgroup head html li option p tbody td tfoot th thead tr ")) {
      continue;
    }
    page.replace(at, tag.size(), "</z" + std::string(tag.size() - 4, ' ') + '>');
  }
}

// Collects what is to be translated. The tags of blocks, and of elements that the parser had to
// close, copy or move, are left out: they end runs, and so stay exactly where they are.
class Reader {
 public:
  Reader(std::string_view source, size_t start) : source_(source), start_(start) {
    // Outside a table, the tags of rows and cells would be ignored with their attributes.
    const std::string first = NameOf(text::Trim(source.substr(start)));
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
    const std::string name = element.tag == GUMBO_TAG_UNKNOWN
                                 ? NameOf(open.In(source_))
                                 : gumbo_normalized_tagname(element.tag);
    const Translate translate = TranslateOf(name, element.attributes);
    const bool inside =
        translate == Translate::kInherit ? translating : translate == Translate::kYes;

    const size_t first_token = tokens_.size();
    Content content = VisitAll(element.children, inside, element.tag == GUMBO_TAG_TITLE, depth + 1);
    if (translate == Translate::kNever) {
      tokens_.resize(first_token);
      content.translated = false;
    }
    const bool foreign = element.tag_namespace != GUMBO_NAMESPACE_HTML;
    const bool empty = element.children.length == 0 && close.empty() &&
                       (foreign ? open.In(source_).ends_with("/>") : IsListed(name, kVoid));
    const bool paired = close.begin >= open.end && NameOf(close.In(source_)) == name;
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
      const bool reference = rest[0] == '&';
      const size_t size = reference ? ReferenceLength(rest) : in_title ? 0 : MarkupLength(rest);
      if (size == 0 || (reference && Decoded(rest.substr(0, size)) == rest.substr(0, size))) {
        ++at;
        continue;
      }
      flush(at);
      if (reference) {
        tokens_.push_back({.span = {at, at + size}, .decoded = Decoded(rest.substr(0, size))});
      }
      plain = at += size;
    }
    flush(span.end);
  }

  static size_t ReferenceLength(std::string_view rest) {
    size_t size = rest.starts_with("&#") ? 2 : 1;
    while (size < rest.size() && size < 40 && IsAsciiWord(rest[size])) ++size;
    return size == 1 ? 0 : size + rest.substr(size).starts_with(';');
  }

  const std::string& Decoded(std::string_view reference) {
    const auto [entry, is_new] = references_.try_emplace(reference);
    if (is_new) {
      const std::string page = "|" + std::string(reference);
      entry->second = ChildOf(HtmlTree(page).body().children, 0).v.text.text + 1;
    }
    return entry->second;
  }

  std::string_view source_;
  size_t start_;
  std::string page_;
  size_t added_ = 0;
  Tokens tokens_;
  std::map<std::string_view, std::string> references_;
};

}  // namespace

Tokens HtmlTokens(std::string_view source, size_t start, RunBuilder& /*builder*/) {
  return Reader(source, start).Read();
}

HtmlTag DescribeTag(std::string_view tag) {
  HtmlTag described{NameOf(tag), tag.starts_with("</")};
  const std::string& name = described.name;
  described.empty = name.empty() || tag.ends_with("/>") || IsListed(name, kVoid);
  if (name.empty()) return described;
  described.block = IsBlock(name);
  if (described.closes) return described;
  const std::string page = "<span" + std::string(tag.substr(1 + name.size()));
  const HtmlTree tree(page);
  const GumboVector& children = tree.body().children;
  if (children.length > 0) {
    described.translate = TranslateOf(name, ChildOf(children, 0).v.element.attributes);
  }
  return described;
}

void ReadHtml(std::string_view source, size_t start, const Destination& /*destination*/,
              RunBuilder& builder) {
  const std::string masked = MaskForeignSyntax(source, Markup::kHtml);
  builder.SetPlace(Place::kHtml);
  for (const Token& token : HtmlTokens(masked, start, builder)) Emit(token, masked, builder);
}

}  // namespace xiyi::markup
