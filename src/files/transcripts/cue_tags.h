#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "files/transcripts/cues.h"

// Tells a cue's words from its tags and codes.
namespace xiyi::transcripts {

// Which tags of SRT and WebVTT count. ASS's codes always do.
enum class Tags {
  kCertain,  // The formats' own, in small letters. Whatever may have been said stays words.
  kAll,      // Whatever a player may act on.
};

struct CuePiece {
  enum Kind {
    kWords,      // References are not decoded.
    kOpen,       // <i>, <v Ann>, or {\i1} by itself.
    kClose,      // </i>, or {\i0} by itself.
    kCodes,      // Anything else in braces, such as {\an8}.
    kStamp,      // <00:01.000>
    kBreak,      // \N, \n or <br>
    kHardSpace,  // \h
    kDrawing,    // What follows {\p1}.
  };

  Kind kind = kWords;
  text::Span span;
  std::string_view name{};  // What pairs a kOpen with its kClose, in any letter case.
  std::optional<text::Span> voice{};
};

// The tag or code that starts at `rest.begin`, if any.
std::optional<CuePiece> ReadCueTag(std::string_view file, text::Span rest, CueFormat format,
                                   Tags tags);

// The pieces cover the line. Returns whether it ends within a drawing.
bool SplitCueLine(std::string_view file, text::Span line, CueFormat format, Tags tags,
                  const std::function<void(const CuePiece&)>& on_piece);

}  // namespace xiyi::transcripts
