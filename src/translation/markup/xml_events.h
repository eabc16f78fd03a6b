#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/text/unicode.h"

struct XML_ParserStruct;

// XML as a stream of events that know their bytes, so that a reader can replace some and copy the
// rest. Namespaces are not resolved.
namespace xiyi::markup {

// Its views last only as long as the handler's call.
struct XmlEvent {
  enum class Type : uint8_t {
    kStart,
    kEnd,   // That of <this/> has an empty span, at the end of the start tag.
    kText,  // Any part of a text. A character reference or a line end is always an event by itself.
    kCdataStart,
    kCdataEnd,
    kEntity,       // A reference to an entity other than XML's five.
    kDeclaration,  // Its text is the encoding that it names, if any.
    kDoctype,      // Only the keyword. The rest comes as kOther.
    kOther,        // A comment, a processing instruction, or anything else outside the root.
  };

  Type type;
  text::Span span;  // Counted from the first byte that was fed.
  // How many elements are around it. An element is not around its own tags.
  size_t depth = 0;
  std::string_view name{};  // An element's, with any prefix.
  // Decoded for kText, where each line end is \n. Otherwise the bytes, except for tags.
  std::string_view text{};
  const char* const* attributes = nullptr;  // Of a kStart: names and values by turns, then null.

  std::string_view local_name() const { return name.substr(name.find(':') + 1); }
  // With its colon, or empty.
  std::string_view prefix() const { return name.substr(0, name.find(':') + 1); }
  // The decoded value of the attribute that has exactly this name, such as "xml:space".
  std::optional<std::string_view> Attribute(std::string_view qualified_name) const;
  // The same for the first that has this name after any prefix.
  std::optional<std::string_view> LocalAttribute(std::string_view local) const;
};

// Reads UTF-8, whatever the text declares. It fetches nothing, and expands no entity among text.
// Entities in an attribute's value are decoded, within expat's limit on amplification.
class XmlParser {
 public:
  using Handler = std::function<void(const XmlEvent& event)>;

  explicit XmlParser(Handler handler);
  XmlParser(const XmlParser&) = delete;
  XmlParser& operator=(const XmlParser&) = delete;

  // A piece may end anywhere, and its last events may come only with a later piece. Throws what the
  // handler throws, Error(kInvalidArgument) with the line if the XML is not well formed, and
  // Error(kLimitExceeded) past kMaxDepth. The parser is then spent.
  void Feed(std::string_view piece, bool last);

  // Of the current event, from 1.
  size_t line() const;

 private:
  // No exception may pass through expat.
  static void Send(void* parser, XmlEvent event) noexcept;

  Handler handler_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> expat_;
  size_t fed_ = 0;
  size_t depth_ = 0;
  std::exception_ptr failure_;
};

inline void ParseXml(std::string_view whole, XmlParser::Handler handler) {
  XmlParser(std::move(handler)).Feed(whole, true);
}

// Each appends what a parser reads as `text`. Characters that XML forbids are left out, and bytes
// that are not UTF-8 become U+FFFD.
void AppendXmlText(std::string_view text, std::string& out);
// For either kind of quotes, which it does not add.
void AppendXmlAttribute(std::string_view text, std::string& out);

// A well-formed start tag, with one attribute changed or added at its end.
std::string WithXmlAttribute(std::string_view tag, std::string_view name, std::string_view value);

}  // namespace xiyi::markup
