#pragma once

#include <map>
#include <string>
#include <string_view>

#include "translation/formats/segments.h"
#include "translation/formats/xml_file.h"

// What XLIFF's sources and targets hold: text and inline codes.
namespace xiyi::formats::xliff {

// What a unit has from its own attributes and from the elements around it.
struct Scope {
  bool translate = true;
  bool preserve_space = false;
  bool html = false;   // By its datatype.
  bool apple = false;  // Its original is one of Xcode's.
};

// Without codes, and with single spaces between words.
std::string WordsOf(const XmlNode& holder);

// Whether a marker within it says translate="yes".
bool AsksForTranslation(const XmlNode& holder);

// Takes the sources of one unit in their order, since a marker may end in a later one.
class ContentTranslator {
 public:
  // Borrows the first two, and the context.
  ContentTranslator(const XmlFile& file, Segments& segments, Scope scope, std::string_view context)
      : file_(file), segments_(segments), scope_(scope), context_(context) {}

  // The XML that stands between a target's tags.
  Translated<std::string> Translate(const XmlNode& holder);
  void Skip(const XmlNode& holder);

 private:
  struct Content;

  void ReadChildren(const XmlNode& parent, bool translating, Content& content);
  Inline ReadCode(const XmlNode& code, Content& content);
  void FollowMarker(const XmlNode& node);

  const XmlFile& file_;
  Segments& segments_;
  Scope scope_;
  std::string_view context_;
  // The open <sm/> that have a translate attribute: their offsets by id, and what each says.
  std::map<std::string, size_t, std::less<>> marker_offsets_;
  std::map<size_t, bool> markers_;
};

}  // namespace xiyi::formats::xliff
