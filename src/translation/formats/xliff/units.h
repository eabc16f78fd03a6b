#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "translation/formats/xliff/content.h"
#include "translation/formats/xml_file.h"

// The units of XLIFF 1 and 2, in one shape.
namespace xiyi::formats::xliff {

// A source and its target.
struct Pair {
  const XmlNode* node;  // A <trans-unit>, a <segment> or an <ignorable>.
  const XmlNode* source;
  const XmlNode* target;  // Null if it is missing.
  std::string_view state;
};

struct Unit {
  const XmlNode& node;
  std::string_view version;
  bool version2;
  Scope scope;
  std::string context{};  // What its author says that it means.
  std::vector<Pair> pairs{};
};

// The start tag that may name the target language of the units after it: a <file>'s, or in XLIFF 2
// the root's.
struct Heading {
  text::Span tag;
  std::string_view attribute;
  std::string_view language;  // Empty if it names none.
  std::string_view source_language;
};

// Throws Error(kInvalidArgument) for other XML and for unknown versions.
void ReadUnits(XmlFile& xml, const std::function<void(const Heading& heading)>& on_heading,
               const std::function<void(const Unit& unit)>& on_unit);

}  // namespace xiyi::formats::xliff
