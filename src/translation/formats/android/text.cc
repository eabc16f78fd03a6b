#include "translation/formats/android/text.h"

#include <algorithm>
#include <charconv>
#include <utility>
#include <vector>

#include "base/format.h"
#include "translation/markup/characters.h"
#include "translation/markup/pattern.h"

namespace xiyi::formats::android {
namespace {

// Stands among the words for a quote without a backslash in a tag of escaped HTML. aapt drops such
// a quote, but the file should keep it. The code point is reserved for a program's inner use.
constexpr char32_t kBareQuote = 0xFDD0;

// Those of String.format. A space is a flag too, but "50% off" is far likelier.
std::vector<text::Span> FindDirectives(std::string_view words) {
  static const markup::SearchPattern kPattern(
      R"( % (?: % | (?:\d++\$)? [-\#+,(<]*+ [\d.]*+ (?: [tT][A-Za-z] | [sSdfeEgGxXocb] ) ) )");
  std::vector<text::Span> found;
  kPattern.ForEach(words, [&](text::Span span, std::string_view) { found.push_back(span); });
  return found;
}

bool IsKept(const XmlNode& element) {
  return (element.name() == "g" && !element.prefix().empty()) ||
         markup::IsListed(element.name(), " code pre script style ") ||
         element.Attribute("translate") == "no" || element.Attribute("translatable") == "false";
}

class Decoder {
 public:
  explicit Decoder(const XmlFile& file) : file_(file) {}

  void ReadChildren(const XmlNode& parent, bool outermost) {
    for (const XmlNode& node : parent.children) {
      if (node.type == XmlNode::Type::kText) {
        std::string_view raw = node.text;
        if (outermost && &node == &parent.children.front()) {
          raw.remove_prefix(std::min(raw.find_first_not_of(kXmlSpace), raw.size()));
        }
        if (outermost && &node == &parent.children.back()) {
          raw = raw.substr(0, raw.find_last_not_of(kXmlSpace) + 1);
        }
        ReadWords(raw);
      } else if (node.type == XmlNode::Type::kComment) {
        Add(Kind::kAtom, node.span).traits.silent = true;
      } else if (node.children.empty() || IsKept(node)) {
        Keep(node);
      } else {
        Add(Kind::kOpen, node.start_tag());
        PassTag(node);
        ReadChildren(node, false);
        PassTag(node);
        Add(Kind::kClose, node.end_tag());
      }
    }
  }

  RichText pieces;
  bool formatted = false;

 private:
  Inline& Add(Kind kind, text::Span span) {
    return pieces.emplace_back(Inline{kind, std::string(file_.Bytes(span))});
  }

  // A style's tag ends a quotation, and one of another namespace does not.
  static bool IsStyle(const XmlNode& node) {
    return node.type == XmlNode::Type::kElement && node.prefix().empty();
  }
  void PassTag(const XmlNode& element) {
    if (IsStyle(element)) quoted_ = after_space_ = false;
  }

  void Keep(const XmlNode& node) {
    PassTag(node);
    Decoder inner(file_);
    inner.quoted_ = quoted_;
    inner.ReadChildren(node, false);
    inner.PassTag(node);
    const std::string_view content = file_.Bytes(node.content);
    const std::vector<text::Span> directives = FindDirectives(content);
    formatted |= !directives.empty();
    if (!directives.empty() && content.find_first_of("'\"&<\\") == content.npos) {
      KeepAround(node, directives);
    } else {
      Inline& atom = Add(Kind::kAtom, node.span);
      atom.traits.ordered = std::ranges::any_of(directives, [&](text::Span directive) {
        return directive.In(content).find_first_of("$%", 1) == content.npos;
      });
      // Translations are written without quotes, so it takes along any that it may depend on.
      if (node.type == XmlNode::Type::kEntity || content.find_first_of("'\"&") != content.npos) {
        if (quoted_) atom.text.insert(0, 1, '"');
        if (inner.quoted_) atom.text += '"';
      }
    }
    quoted_ = inner.quoted_;
    after_space_ = false;
  }

  // The directives count among the words, so that they can be numbered if the model moves them.
  // Since the pair holds no prose, the model sees it as one tag.
  void KeepAround(const XmlNode& element, const std::vector<text::Span>& directives) {
    Add(Kind::kOpen, element.start_tag());
    const size_t start = element.content.begin;
    size_t from = start;
    for (const text::Span directive : directives) {
      if (from < start + directive.begin) Add(Kind::kAtom, {from, start + directive.begin});
      from = start + directive.end;
      Add(Kind::kCharacter, {start + directive.begin, from});
    }
    if (from < element.content.end) Add(Kind::kAtom, {from, element.content.end});
    Add(Kind::kClose, element.end_tag());
  }

  void Append(char32_t code) {
    if (pieces.empty() || pieces.back().kind != Kind::kCharacter) pieces.emplace_back();
    text::AppendUtf8(code, pieces.back().text);
  }

  void ReadWords(std::string_view raw) {
    while (!raw.empty()) {
      const text::Character character = text::Decode(raw, 0);
      const char32_t code = character.code;
      raw.remove_prefix(character.size);
      const bool collapses = !quoted_ && markup::IsAmong(code, U" \t\r\n");
      if (std::exchange(after_space_, collapses) && collapses) continue;
      if (code == '<' || code == '>') {
        in_tag_ = code == '<' && !raw.empty() && markup::IsAsciiLetter(raw[0]) &&
                  raw.find_first_of("<>") != raw.npos && raw[raw.find_first_of("<>")] == '>';
      }
      if (code == '\\') {
        raw = ReadEscape(raw);
      } else if (code == '"') {
        quoted_ = !quoted_;
        if (in_tag_) Append(kBareQuote);
      } else {
        Append(collapses ? ' ' : code);
      }
    }
  }

  // `raw` follows a backslash. Returns what follows the escape.
  std::string_view ReadEscape(std::string_view raw) {
    if (raw.empty()) return raw;
    const text::Character character = text::Decode(raw, 0);
    if (character.code != 'u') {
      Append(character.code == 'n' ? '\n' : character.code == 't' ? '\t' : character.code);
      return raw.substr(character.size);
    }
    const std::string_view digits = raw.substr(1, 4);
    uint32_t code = 0;
    const auto count = static_cast<size_t>(
        std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr -
        digits.data());
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    if (count == 4 && !surrogate && code != kBareQuote) {
      Append(code);
    } else {
      // The halves of an emoji must stay together.
      if (pieces.empty() || pieces.back().kind != Kind::kAtom) pieces.push_back({Kind::kAtom, ""});
      pieces.back().text.append("\\").append(raw.substr(0, count + 1));
    }
    return raw.substr(count + 1);
  }

  const XmlFile& file_;
  bool quoted_ = false;
  bool after_space_ = false;
  bool in_tag_ = false;
};

// `first` and `last` say whether the words are at an end of their string.
std::string Escaped(std::string_view words, bool first, bool last, bool hides_percent) {
  std::string out;
  for (size_t at = 0; at < words.size();) {
    const text::Character character = text::Decode(words, at);
    const char32_t code = character.code;
    const bool at_end = (first && at == 0) || (last && at + 1 == words.size());
    const bool lost = code == ' ' ? at_end || out.ends_with(' ')
                                  : text::IsSpace(code) || markup::IsControl(code) ||
                                        (code >= 0x200B && code <= 0x200F);
    if (code == kBareQuote) {
      out += '"';
    } else if (code == '\n' || code == '\t') {
      out += code == '\n' ? "\\n" : "\\t";
    } else if (lost || (code == '%' && hides_percent)) {
      out += Formatted("\\u{:04X}", static_cast<uint32_t>(code));
    } else {
      // aapt2 looks for a reference in the text without its tags.
      const bool sigil = markup::IsAmong(code, U"@?") && text::Trim(out).empty();
      if (sigil || markup::IsAmong(code, U"'\"\\")) out += '\\';
      text::AppendUtf8(code, out);
    }
    at += character.size;
  }
  return out;
}

}  // namespace

Text ReadText(const XmlFile& file, const XmlNode& element) {
  Decoder decoder(file);
  decoder.ReadChildren(element, true);
  Text read{element.content, std::move(decoder.pieces), HasCdata(element),
            element.name() == "item"};
  read.formatted = decoder.formatted;
  for (const Inline& piece : read.pieces) {
    if (piece.kind != Kind::kCharacter) continue;
    auto signs = std::ranges::count(piece.text, '%');
    for (const text::Span directive : FindDirectives(piece.text)) {
      read.formatted = true;
      signs -= std::ranges::count(directive.In(piece.text), '%');
    }
    read.stray_percent |= signs > 0;
  }
  const std::string_view bytes = file.Bytes(element.content);
  if (const size_t first = bytes.find_first_not_of(kXmlSpace); first != bytes.npos) {
    read.span = {element.content.begin + first,
                 element.content.begin + bytes.find_last_not_of(kXmlSpace) + 1};
  }
  const auto words = std::ranges::find_if(element.children, [](const XmlNode& node) {
    return node.type != XmlNode::Type::kComment &&
           (node.type != XmlNode::Type::kText || !text::Trim(node.text).empty());
  });
  if (words != element.children.end() && words->type == XmlNode::Type::kText) {
    const std::string_view raw = text::Trim(words->text);
    read.reference = raw.starts_with('?') || raw == "@null" || raw == "@empty" ||
                     (raw.starts_with('@') && raw.find('/') < raw.find(' '));
  }
  return read;
}

std::string WriteText(const XmlFile& file, const Text& source, RichText pieces) {
  // The first aapt takes two percent signs for directives, and an item cannot say otherwise.
  const bool hides_percent =
      source.item && !source.formatted && HasUnnumberedDirectives(file.Write(pieces, false));
  for (Inline& piece : pieces) {
    if (piece.kind != Kind::kCharacter) continue;
    piece.text =
        Escaped(piece.text, &piece == &pieces.front(), &piece == &pieces.back(), hides_percent);
  }
  std::string bytes = file.Write(pieces, source.cdata);
  // What was kept, such as <xliff:g>@%s</xliff:g>, may have moved to the front.
  const std::string_view first = std::string_view(bytes).substr(0, bytes.find("</"));
  if (bytes.starts_with('<') &&
      (first.find(">@") != first.npos || first.find(">?") != first.npos)) {
    bytes.insert(0, "\"\"");
  }
  return bytes;
}

bool HasUnnumberedDirectives(std::string_view bytes) {
  size_t count = 0;
  bool unnumbered = false;
  for (size_t at = bytes.find('%'); at != bytes.npos; at = bytes.find('%', at + 1)) {
    const std::string_view rest = bytes.substr(at + 1);
    if (rest.starts_with('%')) {
      ++at;
    } else if (!rest.empty()) {
      const size_t digits = rest.find_first_not_of("0123456789");
      ++count;
      unnumbered |= digits == 0 || digits == rest.npos || rest[digits] != '$';
    }
  }
  return count > 1 && unnumbered;
}

}  // namespace xiyi::formats::android
