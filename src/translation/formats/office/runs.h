#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "translation/formats/office/part.h"
#include "translation/formats/segments.h"

// Word, drawings and cells all store text as runs, each with all of its formatting. This turns runs
// into rich text with as few tags as will do, and the translation into runs again.
namespace xiyi::formats::office {

// Of the words of one paragraph or string.
inline constexpr size_t kMaxParagraphBytes = size_t{4} << 20;

struct Piece {
  Kind kind = Kind::kAtom;
  std::string text;  // Words are decoded. Anything else is XML that is copied.
  markup::Traits traits = {};
  bool boundary = false;  // An atom that no word may cross.

  // Of words.
  const Element* run = nullptr;
  size_t format = 0;          // Equal for runs that look alike.
  bool shows_spaces = false;  // As an underline does.
};

// Words with the run whose formatting they take, and other pieces as they came. Pairs must be
// balanced. Nothing is returned if the translation is the source.
std::optional<std::vector<Piece>> TranslateRuns(const std::vector<Piece>& pieces,
                                                Segments& segments, const Origin& origin);

std::string WordsOf(const std::vector<Piece>& pieces);

// Nothing is returned if the translation is the source, or if the text is a code.
std::optional<std::string> TranslatePlain(std::string_view text, Segments& segments,
                                          const Origin& origin);

// Whether a whole text is a number, an identifier, a file's name or the like, and not prose.
bool IsCode(std::string_view text);

}  // namespace xiyi::formats::office
