#include "translation/loop_guard.h"

#include <unicode/uchar.h>

#include <algorithm>

#include "base/text/unicode.h"
#include "translation/folding.h"

namespace xiyi::translation {
namespace {

// In characters. A whole passage's translation may be what is repeated.
constexpr size_t kLongestPeriod = 2048;
// Enough for "---", "very, very, very" and the zeros of a large number.
constexpr size_t kLeastRun = 48;
constexpr size_t kLeastRunAtCap = 12;
// How many characters one of the source's may become, as from Chinese into English.
constexpr size_t kGrowth = 8;

}  // namespace

void LoopGuard::Echoes::Add(char32_t character) {
  runs_.resize(std::min(characters_.size(), kLongestPeriod));
  auto earlier = characters_.rbegin();
  for (uint32_t& run : runs_) run = *earlier++ == character ? run + 1 : 0;
  characters_ += character;
}

bool LoopGuard::Add(std::string_view piece) {
  for (size_t at = 0; at < piece.size() && !looped_;) {
    const text::Character character = text::Decode(piece, at);
    at += character.size;
    text::AppendUtf8(character.code, text_);
    echoes_.Add(character.code);
    LookForLoop(2, kLeastRun);
  }
  return !looped_;
}

void LoopGuard::EndAtCap() { LookForLoop(1, kLeastRunAtCap); }

std::string_view LoopGuard::Settled() const {
  if (looped_) return text_;
  size_t longest = 0;
  for (size_t period = 1; period <= echoes_.periods(); ++period) {
    longest = std::max(longest, echoes_.Run(period));
  }
  return std::string_view(text_).substr(0, BytesOf(echoes_.characters().size() - longest));
}

void LoopGuard::LookForLoop(size_t least_repeats, size_t least_run) {
  for (size_t period = 1; period <= echoes_.periods() && !looped_; ++period) {
    const size_t run = echoes_.Run(period);
    if (run < std::max(least_run, least_repeats * period)) continue;
    if (!SourceRepeatsLike(period, run)) CutAt(period);
    // Longer periods that have got this far are its multiples.
    return;
  }
}

// Whether the source says something about as many times, at a length that could become this.
bool LoopGuard::SourceRepeatsLike(size_t period, size_t run) {
  if (source_runs_.empty()) {
    source_runs_.resize(kLongestPeriod + 1);
    Echoes echoes;
    for (size_t at = 0; at < source_.size();) {
      const text::Character character = text::Decode(source_, at);
      at += character.size;
      echoes.Add(character.code);
      for (size_t other = 1; other <= echoes.periods(); ++other) {
        source_runs_[other] = std::max(source_runs_[other], echoes.Run(other));
      }
    }
  }
  // A row of dashes also repeats every 2, 3 or 14 characters, but accounts only for short repeats.
  const auto is_multiple = [&](size_t other) {
    for (size_t part = 1; part <= other / 2; ++part) {
      if (other % part == 0 && source_runs_[part] + part >= source_runs_[other] + other)
        return true;
    }
    return false;
  };
  for (size_t other = 1; other < source_runs_.size(); ++other) {
    const size_t other_run = source_runs_[other];
    if (other_run >= other && period <= kGrowth * other &&
        run / period <= 2 * (other_run / other) + 2 && run <= kGrowth * (other_run + other) &&
        !is_multiple(other)) {
      return true;
    }
  }
  return false;
}

// Keeps the first repeat, to the end of its last word and the marks after that.
void LoopGuard::CutAt(size_t period) {
  const std::u32string& characters = echoes_.characters();
  const size_t repeats_begin = characters.size() - echoes_.Run(period);
  size_t end = repeats_begin;
  while (end + 1 < repeats_begin + period && (AreJoined(characters[end - 1], characters[end]) ||
                                              u_ispunct(static_cast<UChar32>(characters[end])))) {
    ++end;
  }
  text_.resize(BytesOf(end));
  looped_ = true;
}

size_t LoopGuard::BytesOf(size_t characters) const {
  size_t bytes = text_.size();
  for (size_t left = echoes_.characters().size() - characters; left > 0; --left) {
    do {
      --bytes;
    } while ((text_[bytes] & 0xC0) == 0x80);
  }
  return bytes;
}

}  // namespace xiyi::translation
