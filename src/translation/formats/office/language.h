#pragma once

#include <string>
#include <string_view>
#include <vector>

// What Office must be told of a translation's language, so that it chooses the right font, checks
// the right spelling and lays the words out in the right direction.
namespace xiyi::formats::office {

struct Language {
  // A run has a font, a size and a language for each of these.
  enum class Script { kLatin, kEastAsian, kComplex };

  // From a tag of BCP 47.
  explicit Language(const std::string& target);

  std::string tag;  // With a region, as in zh-CN. Empty if the language is not known.
  Script script = Script::kLatin;
  bool right_to_left = false;
};

bool HasRightToLeft(std::string_view words);

struct DirectedWords {
  std::string_view words;
  bool right_to_left = false;
};

// Cuts words where their direction changes. What has none takes that of the letters on both sides,
// or else the paragraph's.
std::vector<DirectedWords> SplitByDirection(std::string_view words, bool paragraph_right_to_left);

}  // namespace xiyi::formats::office
