#include <algorithm>
#include <array>
#include <bitset>
#include <charconv>
#include <map>
#include <optional>

#include "base/error.h"
#include "translation/formats/json/outline.h"
#include "translation/formats/messages/message.h"
#include "translation/formats/prose.h"
#include "translation/formats/readers.h"
#include "translation/markup/characters.h"

namespace xiyi::formats {
namespace json {
namespace {

// An object that holds one message, and what its translators should know of it.
struct Descriptor {
  std::string_view message;
  std::string_view description;
  std::string_view others;
  bool icu;
};

// FormatJS's own, which no other object is likely to resemble.
constexpr Descriptor kFormatJs{"defaultMessage", "description",
                               " id file start end line col meta meaning ", true};

// Any catalogue may have a "message" and a "description" to show, so these must fit every entry.
constexpr auto kDescriptors = std::to_array<Descriptor>({
    // Chrome's and Docusaurus's, and FormatJS's for Crowdin and Smartling.
    {"message", "description", " placeholders meaning example id hash ", false},
    // FormatJS's for Transifex and Lokalise.
    {"string", "developer_comment", " context character_limit ", true},
    {"translation", "notes", " limit ", true},
});

bool IsMetadata(std::string_view key) {
  return (key.starts_with('@') && key.find(' ') == key.npos) || key.starts_with("//") ||
         markup::IsListed(key, " $schema $id $ref $comment _comment __comment smartling ") ||
         (key.starts_with('_') && key.ends_with(".comment"));
}

// Calls `found` with the digits and value of each \u.
template <typename Found>
void ForEachUnicodeEscape(std::string_view source, const Found& found) {
  for (size_t at = source.find('\\'); at != source.npos; at = source.find('\\', at + 2)) {
    if (source[at + 1] != 'u') continue;
    unsigned code = 0;
    std::from_chars(&source[at + 2], &source[at + 6], code, 16);
    found(source.substr(at + 2, 4), code);
  }
}

// Writes strings as the file does.
class LiteralWriter {
 public:
  explicit LiteralWriter(std::string_view source) {
    ForEachUnicodeEscape(source, [&](std::string_view digits, unsigned code) {
      if (code < 0x80) escaped_.set(code);
      ascii_ |= code >= 0x80;
      capitals_ |= digits.find_first_of("ABCDEF") != digits.npos;
    });
    ascii_ &= std::ranges::none_of(source, [](char byte) { return (byte & 0x80) != 0; });
  }

  // `old` is the literal that it replaces.
  std::string Write(std::string_view text, std::string_view old) const {
    const std::string_view bytes =
        old.find("\\/") == old.npos ? "\"\\\n\r\t\b\f" : "\"\\\n\r\t\b\f/";
    std::string out = "\"";
    for (size_t at = 0; at < text.size();) {
      const text::Character character = text::Decode(text, at);
      const char32_t code = character.code;
      if (const size_t known = bytes.find(text[at]); known != bytes.npos) {
        out.append(1, '\\').push_back("\"\\nrtbf/"[known]);
      } else if (code >= 0x80 ? !ascii_ && !markup::IsLineEnd(code)
                              : code >= ' ' && (!escaped_[code] || markup::IsAsciiWord(code))) {
        text::AppendUtf8(code, out);
      } else if (code < 0x10000) {
        AppendUnit(code, out);
      } else {
        AppendUnit(0xD800 + ((code - 0x10000) >> 10), out);
        AppendUnit(0xDC00 + (code & 0x3FF), out);
      }
      at += character.size;
    }
    return out += '"';
  }

 private:
  void AppendUnit(uint32_t unit, std::string& out) const {
    out += capitals_ ? Formatted("\\u{:04X}", unit) : Formatted("\\u{:04x}", unit);
  }

  std::bitset<0x80> escaped_;  // Such as <, in a file that may be put into a page.
  bool ascii_ = false;
  bool capitals_ = false;
};

class Catalogue {
 public:
  Catalogue(std::string_view source, Segments& segments)
      : source_(source), segments_(segments), nodes_(Outline(source)), writer_(source) {}

  std::string Translate() && {
    if (nodes_.empty()) return std::string(source_);
    Survey();
    Walk(0, "");
    if (!segments_.changed()) return std::string(source_);
    return std::move(out_.append(source_.substr(copied_)));
  }

 private:
  using Type = Node::Type;

  template <typename Visit>
  void ForEachChild(size_t parent, const Visit& visit) const {
    for (size_t child = parent + 1; child < nodes_[parent].next; child = nodes_[child].next) {
      visit(child);
    }
  }

  // As it is written, since the keys that mean something need no escapes.
  std::string_view KeyOf(size_t node) const {
    if (nodes_[node].key == Node::kNoKey) return {};
    const text::Span literal = LiteralAt(source_, nodes_[node].key);
    return source_.substr(literal.begin + 1, literal.size() - 2);
  }

  std::optional<size_t> Member(size_t object, std::string_view key, Type type) const {
    std::optional<size_t> found;
    if (nodes_[object].type != Type::kObject) return found;
    ForEachChild(object, [&](size_t child) {
      if (nodes_[child].type == type && KeyOf(child) == key) found = child;
    });
    return found;
  }

  std::string StringOf(std::optional<size_t> node) const {
    return node ? Decoded(LiteralAt(source_, nodes_[*node].value).In(source_)) : "";
  }

  template <typename Test>
  bool EveryEntry(const Test& test) const {
    size_t entries = 0;
    bool all = true;
    ForEachChild(0, [&](size_t entry) {
      if (!all || IsMetadata(KeyOf(entry))) return;
      ++entries;
      all = test(entry);
    });
    return all && entries > 0;
  }

  bool Fits(size_t entry, const Descriptor& descriptor) const {
    if (!Member(entry, descriptor.message, Type::kString)) return false;
    bool fits = true;
    ForEachChild(entry, [&](size_t member) {
      const std::string_view key = KeyOf(member);
      fits &= key == descriptor.message || key == descriptor.description ||
              markup::IsListed(key, descriptor.others);
    });
    return fits;
  }

  // Jed keeps a catalogue's domain and plural rule under the empty key.
  bool IsJedHeader(size_t node) const {
    return nodes_[node].type == Type::kObject && nodes_[node].key != Node::kNoKey &&
           KeyOf(node).empty();
  }

  void Survey() {
    const std::string name = markup::AsciiLowerCase(segments_.settings().name);
    arb_ = name.ends_with(".arb") || Member(0, "@@locale", Type::kString);
    ForEachChild(0, [&](size_t entry) {
      const std::string_view key = KeyOf(entry);
      if (!key.starts_with('@')) return;
      if (const auto description = Member(entry, "description", Type::kString)) {
        descriptions_[key.substr(1)] = *description;
      }
    });
    const auto is_compiled = [&](size_t entry) {
      return nodes_[entry].type == Type::kArray && entry + 1 < nodes_[entry].next &&
             Member(entry + 1, "type", Type::kNumber) && Member(entry + 1, "value", Type::kString);
    };
    if (EveryEntry(is_compiled)) {
      Invalid(
          "FormatJS has compiled these messages; translate the file that it compiled them from");
    }
    for (const Descriptor& descriptor : kDescriptors) {
      if (nodes_[0].type == Type::kObject &&
          EveryEntry([&](size_t entry) { return Fits(entry, descriptor); })) {
        descriptor_ = &descriptor;
      }
    }
    if (Member(0, "translations", Type::kObject))
      angular_locale_ = Member(0, "locale", Type::kString);
    chrome_ = descriptor_ == kDescriptors.data() && name.ends_with("messages.json");
  }

  // `key` is the node's own, or its array's.
  void Walk(size_t node, std::string_view key) {
    if (nodes_[node].type == Type::kString) {
      const auto description = descriptions_.extract(key);
      const std::string context = description ? StringOf(description.mapped()) : "";
      return TranslateString(node, key, context, {.icu = arb_, .bars = !arb_});
    }
    const Descriptor* descriptor = node == 0 ? nullptr : descriptor_;
    if (Fits(node, kFormatJs)) descriptor = &kFormatJs;
    if (descriptor != nullptr) {
      return TranslateString(*Member(node, descriptor->message, Type::kString), "",
                             StringOf(Member(node, descriptor->description, Type::kString)),
                             {.icu = descriptor->icu, .bars = !descriptor->icu, .dollar = chrome_});
    }
    ForEachChild(node, [&](size_t child) {
      segments_.Check();
      const std::string_view own = KeyOf(child);
      if (own == "@@locale" && nodes_[child].type == Type::kString) {
        std::string locale = segments_.settings().target;
        std::ranges::replace(locale, '-', '_');
        Replace(child, locale);
      } else if (child == angular_locale_) {
        Replace(child, segments_.settings().target);
      } else if (!IsMetadata(own) && !IsJedHeader(child)) {
        Walk(child, nodes_[node].type == Type::kArray ? key.substr(0, kLongestTellingKey) : own);
      }
    });
  }

  void TranslateString(size_t node, std::string_view key, const std::string& description,
                       const MessageSyntax& syntax) {
    const std::string value = StringOf(node);
    if (!IsProse(value, key)) return;
    const Translated<std::string> made =
        TranslateMessage(segments_, value, {nodes_[node].value, {}, description}, syntax);
    // JSON has no mark for an unfinished string, but anyone can see that one is not translated.
    if (made.changed && made.complete) Replace(node, made.text);
  }

  void Replace(size_t node, std::string_view text) {
    const text::Span literal = LiteralAt(source_, nodes_[node].value);
    out_.append(source_.substr(copied_, literal.begin - copied_));
    out_.append(writer_.Write(text, literal.In(source_)));
    copied_ = literal.end;
  }

  // An array's key is looked at for each element, so only this much of it is.
  static constexpr size_t kLongestTellingKey = 64;

  std::string_view source_;
  Segments& segments_;
  const std::deque<Node> nodes_;
  const LiteralWriter writer_;

  bool arb_ = false;
  bool chrome_ = false;
  std::optional<size_t> angular_locale_;
  const Descriptor* descriptor_ = nullptr;           // Of every entry.
  std::map<std::string_view, size_t> descriptions_;  // ARB's, by their messages' keys.

  std::string out_;
  size_t copied_ = 0;
};

}  // namespace
}  // namespace json

std::string TranslateJson(std::string_view source, Segments& segments) {
  return json::Catalogue(source, segments).Translate();
}

}  // namespace xiyi::formats
