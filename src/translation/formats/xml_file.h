#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "translation/formats/segments.h"
#include "translation/markup/xml_events.h"

// A file of XML that is read an entry at a time, each as a small tree.
namespace xiyi::formats {

struct XmlNode {
  enum class Type : uint8_t {
    kElement,
    kText,  // All that lies between two other nodes, with any CDATA sections.
    kEntity,
    kComment,  // Or a processing instruction.
  };

  Type type = Type::kElement;
  bool cdata = false;  // Whether a text has such a section.
  text::Span span{};
  text::Span content{};  // Between an element's tags. That of <this/> is empty, at its end.
  std::string text{};    // An element's name, or a decoded text.
  std::vector<std::pair<std::string, std::string>> attributes{};
  std::vector<XmlNode> children{};

  text::Span start_tag() const { return {span.begin, content.begin}; }
  text::Span end_tag() const { return {content.end, span.end}; }
  // Without any prefix, and empty unless it is an element.
  std::string_view name() const;
  // With its colon, or empty.
  std::string_view prefix() const { return std::string_view(text).substr(0, text.find(':') + 1); }
  // Empty if it is missing.
  std::string_view Attribute(std::string_view qualified_name) const;
  // The first that has this name and the same prefix, or null.
  const XmlNode* Child(std::string_view local_name) const;
};

class XmlFile {
 public:
  // What becomes of an element that is in no entry.
  enum class Choice : uint8_t { kSkip, kEnter, kTake };

  // Borrows both.
  XmlFile(std::string_view source, const Segments& segments);

  // Asks `choose` about the root, and about each child of an element that was entered. Throws
  // Error(kLimitExceeded) for an entry that is too large or too deep.
  void Read(const std::function<Choice(const markup::XmlEvent& start)>& choose,
            const std::function<void(const XmlNode& entry)>& take);

  std::string_view source() const { return source_; }
  std::string_view Bytes(text::Span span) const { return span.In(source_); }
  // The white space before an element, from the last line end among it.
  std::string_view IndentOf(const XmlNode& element) const;

  // Writes tags as they are, and words with the file's line ends. With `cdata`, words go into such
  // sections where those can hold them.
  std::string Write(const RichText& pieces, bool cdata) const;

 private:
  std::string_view source_;
  const Segments& segments_;
  bool crlf_;
  bool unicode_ = true;  // In another encoding, only ASCII is sure to be right.
};

// Whether any text within the element has a CDATA section.
bool HasCdata(const XmlNode& element);

// XML's own white space.
inline constexpr std::string_view kXmlSpace = " \t\r\n";

}  // namespace xiyi::formats
