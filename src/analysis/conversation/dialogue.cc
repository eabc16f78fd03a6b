#include "analysis/conversation/dialogue.h"

#include <algorithm>

#include "base/text/windows.h"

namespace xiyi::analysis::conversation {
namespace {

// The last place near the window's end that is in no number, date or Latin word. The next window's
// overlap covers what follows it.
size_t OutsideValues(std::string_view text, Span window) {
  constexpr std::u32string_view kOfValues =
      U"零〇幺一二两三四五六七八九十百千万亿半年月日号周星期礼拜上下本这今明后天点分午晚早元块";
  size_t cut = window.end;
  for (size_t at = window.begin; at < window.end;) {
    const text::Character character = text::Decode(text, at);
    at += character.size;
    const bool is_latin =
        character.code < 0x80 || (character.code >= U'０' && character.code <= U'ｚ');
    if (!is_latin && kOfValues.find(character.code) == std::u32string_view::npos &&
        window.end - at < window.size() / 5) {
      cut = at;
    }
  }
  return cut;
}

// The parts of a turn's words, none longer than `longest`.
std::vector<Span> PartsOf(std::string_view transcript, const transcripts::Turn& turn,
                          size_t longest) {
  std::vector<Span> parts;
  for (const Span line : turn.lines) {
    text::WindowCutter cutter(transcript, line, longest);
    size_t end = line.begin;
    while (const std::optional<text::Window> window = cutter.Next()) {
      // Windows may overlap, and these must not.
      const size_t begin = std::max(end, window->span.begin);
      end = std::max(
          begin, window->cut_after ? OutsideValues(transcript, window->span) : window->span.end);
      const Span part = text::Trim(transcript, {begin, end});
      if (!part.empty()) parts.push_back(part);
    }
  }
  return parts;
}

}  // namespace

Dialogue::Dialogue(std::string_view transcript, std::span<const transcripts::Turn> turns,
                   size_t longest)
    : transcript_(transcript) {
  for (const transcripts::Turn& turn : turns) {
    for (const Span part : PartsOf(transcript, turn, longest)) {
      if (!lines_.empty() && lines_.back().turn == &turn &&
          lines_.back().words.size() + part.size() < longest) {
        if (copies_.back().source.end != part.begin) text_ += ' ';
      } else {
        if (!lines_.empty()) text_ += '\n';
        const size_t begin = text_.size();
        if (!turn.speaker.empty()) {
          Append(turn.speaker);
          text_ += "：";
        }
        lines_.push_back({{begin, begin}, {text_.size(), text_.size()}, &turn});
      }
      Append(part);
      lines_.back().whole.end = text_.size();
      lines_.back().words.end = text_.size();
    }
  }
}

void Dialogue::Append(Span source) {
  copies_.push_back({text_.size(), source});
  text_ += source.In(transcript_);
}

size_t Dialogue::LineOf(Span span) const {
  const auto line = std::ranges::partition_point(
      lines_, [&](const Line& one) { return one.whole.end <= span.begin; });
  return std::min<size_t>(line - lines_.begin(), lines_.size() - 1);
}

std::string_view Dialogue::SpeakerOf(size_t line) const {
  return lines_[line].turn->speaker.In(transcript_);
}

Span Dialogue::Clipped(Span span) const {
  const Line& line = lines_[LineOf(span)];
  if (span.end <= line.words.begin) {
    return {line.whole.begin, line.whole.begin + line.turn->speaker.size()};
  }
  return text::Trim(text_,
                    {std::max(span.begin, line.words.begin), std::min(span.end, line.words.end)});
}

Span Dialogue::InTranscript(Span span) const {
  const auto offset = [&](size_t at) {
    const Copy& copy = *std::prev(std::ranges::upper_bound(copies_, at, {}, &Copy::begin));
    return copy.source.begin + std::min(at - copy.begin, copy.source.size());
  };
  return {offset(span.begin), offset(span.end)};
}

}  // namespace xiyi::analysis::conversation
