#pragma once

#include <cstdint>
#include <string_view>

#include "translation/formats/subtitles/parts.h"

// Tells where a sentence goes on from one cue to the next.
namespace xiyi::formats::subtitles {

// A longer pause ends a sentence. So does the shorter where nothing else would show its end.
inline constexpr int64_t kLongPauseMs = 1500;
inline constexpr int64_t kShortPauseMs = 500;

bool EndsWithComma(const Part& part);

class SentenceRules {
 public:
  // Reads through the file, to see whether it marks the ends of its sentences.
  SentenceRules(std::string_view file, CueFormat format);

  // `pause_ms` is negative if they overlap.
  bool Continues(const Part& last, const Part& next, int64_t pause_ms) const;

  // The most parts that are translated as one. The longer a sentence, the further its words may
  // stray from their time.
  size_t MostParts(const Part& part) const { return HasStops(part) ? 5 : 3; }

 private:
  struct Count {
    size_t lines = 0;
    size_t stops = 0;
  };

  bool HasStops(const Part& part) const;

  // A file in two languages may have full stops in only one.
  Count spaced_;
  Count spaceless_;
};

}  // namespace xiyi::formats::subtitles
