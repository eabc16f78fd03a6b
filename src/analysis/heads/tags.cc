#include "analysis/heads/tags.h"

#include <algorithm>
#include <string_view>

namespace xiyi::analysis::heads {
namespace {

constexpr std::string_view kPlaces = "BIMELSU";

bool IsOneOf(char letter, std::string_view letters) { return letters.find(letter) != letters.npos; }

// Only then is the E of "E-MAIL" a word's place in its entity.
bool UsesPrefixes(std::span<const std::string> labels, char separator) {
  return std::ranges::any_of(labels, [&](const std::string& label) {
    return label.size() > 2 && IsOneOf(label[0], "BI") && label[1] == separator;
  });
}

// As those of a model with one type of entity may be: B, I and O.
bool AreOnlyPlaces(std::span<const std::string> labels) {
  return std::ranges::count(labels, "B") > 0 &&
         std::ranges::all_of(labels, [](const std::string& label) {
           return label == "O" || (label.size() == 1 && IsOneOf(label[0], kPlaces));
         });
}

}  // namespace

std::vector<Tag> ReadTags(std::span<const std::string> labels) {
  const bool only_places = AreOnlyPlaces(labels);
  const bool hyphens = UsesPrefixes(labels, '-');
  const bool underscores = UsesPrefixes(labels, '_');
  std::vector<Tag> tags;
  tags.reserve(labels.size());
  for (const std::string& label : labels) {
    Tag& tag = tags.emplace_back(label);
    const bool prefixed =
        label.size() > 2 && ((hyphens && label[1] == '-') || (underscores && label[1] == '_'));
    if ((prefixed || only_places) && IsOneOf(label[0], kPlaces)) {
      tag = {prefixed ? label.substr(2) : "ENTITY", IsOneOf(label[0], "BSU"),
             IsOneOf(label[0], "ELSU")};
    }
    if (tag.type == "O") tag = {};
  }
  return tags;
}

}  // namespace xiyi::analysis::heads
