#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/unicode.h"
#include "files/transcripts/turns.h"

namespace xiyi::analysis::conversation {

using text::Span;

// A transcript in the one layout that the model reads, whichever it came in: a line of
// "speaker：words" for each turn, or for each part of a long one.
class Dialogue {
 public:
  // Spans of text().
  struct Line {
    Span whole;
    Span words;
    const transcripts::Turn* turn;
  };

  // Borrows the transcript and its turns. A line's words have at most `longest` bytes.
  Dialogue(std::string_view transcript, std::span<const transcripts::Turn> turns, size_t longest);

  const std::string& text() const { return text_; }
  const std::vector<Line>& lines() const { return lines_; }

  // The index of the line in which a span of text() begins.
  size_t LineOf(Span span) const;
  std::string_view SpeakerOf(size_t line) const;

  // A span of text() that is within one line's words, or else its speaker, made from any.
  Span Clipped(Span span) const;
  // Where a clipped span is in the transcript.
  Span InTranscript(Span span) const;

 private:
  // A stretch that text() and the transcript have in common.
  struct Copy {
    size_t begin;
    Span source;
  };

  void Append(Span source);

  std::string_view transcript_;
  std::string text_;
  std::vector<Line> lines_;
  std::vector<Copy> copies_;
};

}  // namespace xiyi::analysis::conversation
