#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "translation/formats/segments.h"
#include "translation/formats/subtitles/parts.h"

// Shares a sentence's translation out among its cues, and lays each share out in lines.
namespace xiyi::formats::subtitles {

// A part's words in the translation.
struct Share : MarkedWords {
  // The marks are the tags that the model placed, and stand in for the part's own.
  bool has_tags = false;
};

// One for each part, and each with words and balanced tags. Nothing if the words stay the same.
std::optional<std::vector<Share>> TranslateSentence(std::span<const Part* const> parts,
                                                    Segments& segments);

// The bytes for the part's span. A long line is broken with `line_end`, unless that is empty.
std::string LayOut(const Part& part, const Share& share, CueFormat format,
                   std::string_view line_end);

}  // namespace xiyi::formats::subtitles
