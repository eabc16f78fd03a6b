#pragma once

#include <string>
#include <string_view>

#include "translation/formats/segments.h"
#include "translation/formats/xml_file.h"

// The notation of a string in Android's resources: its escapes, quotes and white space.
namespace xiyi::formats::android {

struct Text {
  text::Span span;  // The element's content, without the white space around it.
  RichText pieces;  // Its words are decoded.
  bool cdata = false;
  bool item = false;           // Its element is an <item>.
  bool reference = false;      // Such as @string/name.
  bool formatted = false;      // It has a directive of String.format, perhaps within a tag.
  bool stray_percent = false;  // It has a % that begins none.
};

// Follows aapt2, but takes an apostrophe without a backslash as it was meant.
Text ReadText(const XmlFile& file, const XmlNode& element);

// The bytes for the source's span.
std::string WriteText(const XmlFile& file, const Text& source, RichText pieces);

// Whether aapt takes these bytes for several directives without positions, which it refuses unless
// the string says formatted="false".
bool HasUnnumberedDirectives(std::string_view bytes);

}  // namespace xiyi::formats::android
