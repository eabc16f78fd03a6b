#include "translation/formats/xml_file.h"

#include <algorithm>

#include "base/error.h"
#include "translation/markup/characters.h"

namespace xiyi::formats {
namespace xml_file {
namespace {

using markup::XmlEvent;

constexpr size_t kMaxEntryBytes = size_t{16} << 20;
constexpr size_t kMaxEntryNodes = 100'000;
constexpr size_t kMaxEntryDepth = 64;
constexpr size_t kLongestIndent = 256;
constexpr size_t kEventsPerCheck = 4096;

class TreeBuilder {
 public:
  bool building() const { return !open_.empty(); }

  // Returns whether the entry is whole.
  bool Add(const XmlEvent& event) {
    using enum XmlEvent::Type;
    if (!building()) bytes_ = nodes_ = 0;
    bytes_ += event.span.size();
    if (event.type == kStart) {
      Open(event);
    } else if (event.type == kEnd) {
      XmlNode element = std::move(open_.back());
      open_.pop_back();
      element.content.end = event.span.begin;
      element.span.end = event.span.end;
      (building() ? open_.back().children.emplace_back() : entry) = std::move(element);
    } else if (event.type == kEntity || event.type == kOther) {
      AddLeaf(event.type == kEntity ? XmlNode::Type::kEntity : XmlNode::Type::kComment, event.span);
    } else {
      const std::vector<XmlNode>& siblings = open_.back().children;
      if (siblings.empty() || siblings.back().type != XmlNode::Type::kText) {
        AddLeaf(XmlNode::Type::kText, event.span);
      }
      XmlNode& words = open_.back().children.back();
      words.span.end = event.span.end;
      words.cdata |= event.type == kCdataStart;
      if (event.type == kText) words.text += event.text;
    }
    return !building();
  }

  bool TooLarge() const {
    return bytes_ > kMaxEntryBytes || nodes_ > kMaxEntryNodes || open_.size() > kMaxEntryDepth;
  }

  XmlNode entry;

 private:
  void Open(const XmlEvent& start) {
    ++nodes_;
    XmlNode& element = open_.emplace_back();
    element.span = start.span;
    element.content.begin = start.span.end;
    element.text = start.name;
    // Entities and a DOCTYPE's defaults can make these longer than their tag.
    size_t decoded = 0;
    for (const char* const* pair = start.attributes; *pair != nullptr; pair += 2) {
      const auto& [name, value] = element.attributes.emplace_back(pair[0], pair[1]);
      decoded += name.size() + value.size();
    }
    bytes_ += decoded - std::min(decoded, start.span.size());
  }

  void AddLeaf(XmlNode::Type type, text::Span span) {
    ++nodes_;
    open_.back().children.push_back({.type = type, .span = span});
  }

  std::vector<XmlNode> open_;
  size_t bytes_ = 0;
  size_t nodes_ = 0;
};

bool FitsCdata(std::string_view words) {
  const auto has = [&](std::string_view part) { return words.find(part) != words.npos; };
  return !text::Trim(words).empty() && text::IsValidUtf8(words) && !has("]]>") && !has("\r") &&
         !has("\uFFFE") && !has("\uFFFF");
}

}  // namespace
}  // namespace xml_file

std::string_view XmlNode::name() const {
  return type == Type::kElement ? std::string_view(text).substr(prefix().size()) : "";
}

std::string_view XmlNode::Attribute(std::string_view qualified_name) const {
  for (const auto& [key, value] : attributes) {
    if (key == qualified_name) return value;
  }
  return {};
}

const XmlNode* XmlNode::Child(std::string_view local_name) const {
  const auto found = std::ranges::find_if(children, [&](const XmlNode& child) {
    return child.name() == local_name && child.prefix() == prefix();
  });
  return found == children.end() ? nullptr : &*found;
}

XmlFile::XmlFile(std::string_view source, const Segments& segments)
    : source_(source),
      segments_(segments),
      crlf_(source.substr(0, source.find('\n')).ends_with('\r')) {}

void XmlFile::Read(const std::function<Choice(const markup::XmlEvent&)>& choose,
                   const std::function<void(const XmlNode&)>& take) {
  using namespace xml_file;
  TreeBuilder builder;
  size_t entered = 0;  // How many of the open elements were entered.
  size_t events = 0;
  markup::XmlParser parser([&](const XmlEvent& event) {
    if (++events % kEventsPerCheck == 0) segments_.Check();
    if (!builder.building()) {
      if (event.type == XmlEvent::Type::kDeclaration && !event.text.empty()) {
        unicode_ = markup::AsciiLowerCase(event.text).starts_with("utf");
      }
      entered = std::min(entered, event.depth);
      if (event.type != XmlEvent::Type::kStart || event.depth > entered) return;
      const Choice choice = choose(event);
      if (choice == Choice::kEnter) ++entered;
      if (choice != Choice::kTake) return;
    }
    const bool whole = builder.Add(event);
    if (builder.TooLarge()) {
      Fail(ErrorCode::kLimitExceeded,
           "the entry at line {} has more than {} MiB, {} tags and texts, or {} levels",
           parser.line(), kMaxEntryBytes >> 20, kMaxEntryNodes, kMaxEntryDepth);
    }
    if (whole) take(builder.entry);
  });
  parser.Feed(source_, true);
}

std::string_view XmlFile::IndentOf(const XmlNode& element) const {
  std::string_view blank = source_.substr(0, element.span.begin);
  blank.remove_prefix(blank.find_last_not_of(kXmlSpace) + 1);
  // It may be copied many times.
  blank.remove_prefix(blank.size() - std::min(blank.size(), xml_file::kLongestIndent));
  size_t line_end = blank.find_last_of("\r\n");
  if (line_end == blank.npos) return blank;
  if (line_end > 0 && blank.substr(line_end - 1).starts_with("\r\n")) --line_end;
  return blank.substr(line_end);
}

std::string XmlFile::Write(const RichText& pieces, bool cdata) const {
  std::string out;
  std::string words;
  const auto flush = [&] {
    std::string escaped;
    if (cdata && unicode_ && xml_file::FitsCdata(words)) {
      escaped.append("<![CDATA[").append(words).append("]]>");
    } else {
      markup::AppendXmlText(words, escaped);
    }
    for (size_t at = 0; at < escaped.size();) {
      const text::Character character = text::Decode(escaped, at);
      if (character.code == '\n' && crlf_) out += '\r';
      if (character.code < 0x80 || unicode_) {
        out.append(escaped, at, character.size);
      } else {
        out.append("&#").append(std::to_string(character.code)).push_back(';');
      }
      at += character.size;
    }
    words.clear();
  };
  for (const Inline& piece : pieces) {
    if (piece.kind != Kind::kCharacter) flush();
    (piece.kind == Kind::kCharacter ? words : out) += piece.text;
  }
  flush();
  return out;
}

bool HasCdata(const XmlNode& element) {
  return element.cdata || std::ranges::any_of(element.children, HasCdata);
}

}  // namespace xiyi::formats
