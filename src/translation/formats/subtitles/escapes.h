#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "files/transcripts/cues.h"

// How the characters of a cue's words are spelt.
namespace xiyi::formats::subtitles {

using transcripts::CueFormat;

// Invisible. It keeps words from being read as a cue's number or times.
inline constexpr std::string_view kZeroWidthSpace = "\u200B";

struct Reference {
  size_t size;
  std::string decoded;
};

// The character reference that `rest` starts with, if any.
std::optional<Reference> ReadReference(std::string_view rest);

// Writes words so that none of them becomes structure. WebVTT has references for that. Elsewhere a
// sign gets its full-width form, unless the source's words have it too and it begins no tag.
class Escaper {
 public:
  // `references` says whether the source has any, as SRT that was converted from WebVTT may.
  Escaper(CueFormat format, std::string_view source_words, bool references);

  // Appends a span of `words`. What follows the span is taken into account.
  void Append(std::string_view words, text::Span span, std::string& out);

 private:
  std::string_view Replacement(std::string_view rest, std::string_view out) const;

  CueFormat format_;
  bool references_;
  std::string signs_;  // Those that the source has.
  size_t clocks_ = 0;
};

}  // namespace xiyi::formats::subtitles
