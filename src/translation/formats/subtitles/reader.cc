#include <algorithm>
#include <deque>
#include <memory>

#include "base/error.h"
#include "translation/formats/readers.h"
#include "translation/formats/subtitles/layout.h"
#include "translation/formats/subtitles/sentences.h"

namespace xiyi::formats {
namespace subtitles {
namespace {

using transcripts::Cue;
using transcripts::Line;

// Roll-up captions have at most four rows.
constexpr size_t kMostRepeatedLines = 4;
// Cues that only repeat a line could otherwise keep a sentence open without end.
constexpr size_t kMostWaitingBlocks = 64;
constexpr size_t kMostWaitingPartsOfBlock = 16;

std::string_view LineEndOf(std::string_view file) {
  const std::string_view rest = file.substr(std::min(file.find_first_of("\r\n"), file.size()));
  for (const std::string_view end : {"\r\r\n", "\r\n", "\r"}) {
    if (rest.starts_with(end)) return end;
  }
  return "\n";
}

// Such as "00: 00: 01,000 -> 00: 00: 02,000", which some players still read.
bool IsDamagedTiming(std::string_view line) {
  const size_t arrow = line.find('>');
  if (arrow == line.npos || arrow == 0 || !transcripts::HoldsAny(line, {"->", "- >", "—>", "–>"})) {
    return false;
  }
  const auto is_time = [](std::string_view side) {
    return transcripts::HoldsAny(side, {":", "："}) &&
           std::ranges::count_if(side, transcripts::IsDigit) >= 5;
  };
  return std::ranges::none_of(line.substr(0, arrow), transcripts::IsLatin) &&
         is_time(line.substr(0, arrow)) && is_time(line.substr(arrow));
}

// How many lines at the top of a cue are those at the bottom of the one before.
size_t CountRepeated(std::span<const std::string_view> before,
                     std::span<const std::string_view> after) {
  if (std::ranges::equal(before, after)) return after.size();
  size_t count = std::min({before.size(), after.size(), kMostRepeatedLines});
  while (count > 0 && !std::ranges::equal(before.last(count), after.first(count))) --count;
  return count;
}

struct Result {
  bool settled = false;
  std::optional<Share> share{};  // None if the source stands.
};

// A cue's text up to a blank line, or stray text.
struct Block {
  struct Entry {
    Part part;
    std::shared_ptr<Result> result;
    bool repeat = false;  // The result is that of an earlier cue's line.
  };

  Cue cue;
  text::Span span;
  bool rolling = false;
  size_t repeated_lines = 0;
  std::vector<Entry> entries{};
  std::string second_language{};
};

// Takes the cues in order, and writes each as soon as its sentences are translated.
class Rewriter {
 public:
  Rewriter(std::string_view file, CueFormat format, Segments& segments)
      : file_(file),
        format_(format),
        segments_(segments),
        rules_(file, format),
        line_end_(format == CueFormat::kAss ? "\\N" : LineEndOf(file)) {}

  void Add(const Cue& cue, std::span<const text::Span> lines) {
    segments_.Check();
    Block block{cue, {lines.front().begin, lines.back().end}};
    CueText text(file_, format_, lines);
    if (text.has_ruby()) segments_.Warn("the readings of ruby (<rt>) are left out of translations");
    // Only the next cue shows whether a cue's lines roll.
    if (held_) {
      const std::optional<int64_t> pause = PauseBetween(held_->first.cue, cue);
      const std::vector<std::string_view> before = held_->second.LineWords();
      const std::vector<std::string_view> after = text.LineWords();
      if (pause && *pause <= kLongPauseMs) block.repeated_lines = CountRepeated(before, after);
      if (block.repeated_lines > 0) {
        held_->first.rolling |= before != after;
        block.rolling = held_->first.rolling;
      }
      Take(std::move(held_->first), held_->second);
    }
    held_.emplace(std::move(block), std::move(text));
  }

  std::string Finish() && {
    if (held_) Take(std::move(held_->first), held_->second);
    EndSentence(sentence_.size());
    WriteSettled();
    return std::move(out_.append(file_.substr(copied_)));
  }

 private:
  // None if they have no times, or differ in style, layer, speaker or effect.
  std::optional<int64_t> PauseBetween(const Cue& before, const Cue& after) const {
    for (const auto field : {&Cue::speaker, &Cue::style, &Cue::layer, &Cue::effect}) {
      if ((before.*field).In(file_) != (after.*field).In(file_)) return std::nullopt;
    }
    if (!before.timing || !after.timing) return std::nullopt;
    return after.timing->start_ms - before.timing->end_ms;
  }

  void Take(Block taken, const CueText& text) {
    Block& block = waiting_.emplace_back(std::move(taken));
    if (segments_.settings().bilingual) block.second_language = text.SecondLanguage(line_end_);
    for (Part& part : text.Parts(block.rolling)) {
      block.entries.push_back({std::move(part), std::make_shared<Result>()});
    }
    FindRepeats(block);

    std::optional<int64_t> pause = last_cue_ ? PauseBetween(*last_cue_, block.cue) : std::nullopt;
    if (block.entries.empty() || block.entries.size() > kMostWaitingPartsOfBlock ||
        waiting_.size() > kMostWaitingBlocks) {
      EndSentence(sentence_.size());
    }
    for (Block::Entry& entry : block.entries) {
      if (entry.repeat) continue;
      const Part& part = entry.part;
      if (!pause || sentence_.empty() || !rules_.Continues(sentence_.back()->part, part, *pause)) {
        EndSentence(sentence_.size());
      } else if (sentence_.size() >= rules_.MostParts(part)) {
        size_t count = sentence_.size();
        while (count > 0 && !EndsWithComma(sentence_[count - 1]->part)) --count;
        EndSentence(count > 0 ? count : sentence_.size());
      }
      sentence_.push_back(&entry);
      pause = 0;
    }
    last_cue_ = block.cue;
    WriteSettled();
  }

  // A line that is shown again keeps its translation.
  void FindRepeats(Block& block) {
    const size_t count = block.rolling ? block.repeated_lines : block.entries.size();
    if (block.repeated_lines > 0 && count <= std::min(shown_.size(), block.entries.size())) {
      for (size_t i = 0; i < count; ++i) {
        Block::Entry& entry = block.entries[i];
        const auto& [words, result] = shown_[shown_.size() - count + i];
        if (words != entry.part.words) break;
        entry.result = result;
        entry.repeat = true;
      }
    }
    shown_.clear();
    for (const Block::Entry& entry : block.entries) {
      shown_.emplace_back(entry.part.words, entry.result);
    }
  }

  // Translates the first `count` parts that are waiting.
  void EndSentence(size_t count) {
    if (count == 0) return;
    std::vector<const Part*> parts;
    parts.reserve(count);
    for (size_t i = 0; i < count; ++i) parts.push_back(&sentence_[i]->part);
    std::optional<std::vector<Share>> shares = TranslateSentence(parts, segments_);
    for (size_t i = 0; i < count; ++i) {
      Result& result = *sentence_[i]->result;
      result.settled = true;
      if (shares) result.share = std::move((*shares)[i]);
    }
    sentence_.erase(sentence_.begin(), sentence_.begin() + static_cast<ptrdiff_t>(count));
  }

  void WriteSettled() {
    const auto settled = [](const Block::Entry& entry) { return entry.result->settled; };
    while (!waiting_.empty() && std::ranges::all_of(waiting_.front().entries, settled)) {
      Write(waiting_.front());
      waiting_.pop_front();
    }
  }

  void Write(const Block& block) {
    // ASS's players wrap lines themselves, and the others here have no room for one more.
    const bool may_wrap = format_ != CueFormat::kAss && block.entries.size() == 1 &&
                          !block.entries[0].part.automatic && !segments_.settings().bilingual;
    std::string text;
    size_t at = block.span.begin;
    for (const Block::Entry& entry : block.entries) {
      const std::optional<Share>& share = entry.result->share;
      if (!share) continue;
      text += file_.substr(at, entry.part.span.begin - at);
      text += LayOut(entry.part, entry.repeat ? Share{{share->words, {}}} : *share, format_,
                     may_wrap ? line_end_ : "");
      at = entry.part.span.end;
    }
    if (text.empty()) return;
    text.append(file_.substr(at, block.span.end - at)).append(block.second_language);
    out_ += file_.substr(copied_, block.span.begin - copied_);
    copied_ = block.span.end;
    if (format_ == CueFormat::kAss) {
      out_ += text;
    } else {
      AppendLines(text, block.span.In(file_));
    }
  }

  // Keeps a line of digits from being read as a cue's number, unless the source ends with it too.
  void AppendLines(std::string_view text, std::string_view source) {
    const std::string_view last_line = source.substr(source.find_last_of("\r\n") + 1);
    size_t at = 0;
    transcripts::LineReader lines(text);
    while (const std::optional<Line> line = lines.Next()) {
      const std::string_view words = line->span.In(text);
      if (words == last_line || !std::ranges::all_of(words, transcripts::IsDigit)) continue;
      out_.append(text.substr(at, line->span.end - at)).append(kZeroWidthSpace);
      at = line->span.end;
    }
    out_ += text.substr(at);
  }

  const std::string_view file_;
  const CueFormat format_;
  Segments& segments_;
  const SentenceRules rules_;
  const std::string_view line_end_;

  std::optional<std::pair<Block, CueText>> held_;
  std::deque<Block> waiting_;
  std::vector<Block::Entry*> sentence_;  // In `waiting_`.
  std::optional<Cue> last_cue_;
  std::vector<std::pair<std::string, std::shared_ptr<Result>>> shown_;  // The last cue's parts.
  std::string out_;
  size_t copied_ = 0;
};

// `stray` is where the first text outside any cue is.
void CheckWithoutCues(std::string_view file, CueFormat format, std::optional<size_t> stray) {
  if (format != CueFormat::kAss) {
    if (!stray) return;
    Invalid(
        "line {}: this text is in no cue, and the file has no timing such as {}",
        LineNumberAt(file, *stray),
        format == CueFormat::kVtt ? "00:01.000 --> 00:02.000" : "00:00:01,000 --> 00:00:02,000");
  }
  if (text::Trim(file).empty() || transcripts::DeclaredCueFormat(file) == format) return;
  Invalid("it has no cue: no line begins with Dialogue:, and the first is not [Script Info]");
}

std::string Translate(std::string_view file, CueFormat format, Segments& segments) {
  // Downloaders save WebVTT under SRT's extension.
  if (format == CueFormat::kSrt && transcripts::DeclaredCueFormat(file) == CueFormat::kVtt) {
    format = CueFormat::kVtt;
  }
  Rewriter rewriter(file, format, segments);
  std::optional<Cue> cue;
  std::vector<text::Span> lines;
  std::optional<size_t> stray;
  bool stray_has_words = false;
  std::optional<size_t> short_event;
  const auto end_block = [&] {
    if (lines.empty()) return;
    rewriter.Add(*cue, lines);
    lines.clear();
    cue->timing.reset();  // What follows a blank line is joined to nothing.
  };
  const auto on_cue = [&](const Cue& next) {
    end_block();
    cue = next;
    if (next.lacks_text && !short_event) short_event = next.line.begin;
  };
  const auto on_text = [&](const Line& line) {
    if (format != CueFormat::kAss && IsDamagedTiming(line.span.In(file))) {
      // The cue's number or identifier is above it.
      if (line.after_blank) end_block();
      const bool number =
          !lines.empty() && std::ranges::all_of(lines.back().In(file), transcripts::IsDigit);
      if (number || (format == CueFormat::kVtt && lines.size() == 1 && !cue->timing))
        lines.pop_back();
      return on_cue({line.span, {}});
    }
    if (!cue) {
      stray = stray.value_or(line.span.begin);
      stray_has_words |= !std::ranges::all_of(line.span.In(file), transcripts::IsDigit);
      return;
    }
    if (line.after_blank) end_block();
    if (lines.size() == CueText::kMostLines) FailTooLong(file, lines[0].begin);
    lines.push_back(line.span);
  };
  ReadCues(file, format, on_cue, on_text);
  end_block();

  if (!cue) CheckWithoutCues(file, format, stray);
  // A number with a blank line under it is no loss.
  if (stray && stray_has_words) {
    segments.Warn(Formatted("line {}: text before the first cue is left as it is",
                            LineNumberAt(file, *stray)));
  }
  if (short_event) {
    segments.Warn(
        Formatted("line {}: an event with too few fields is left as it is, as is any later",
                  LineNumberAt(file, *short_event)));
  }
  return std::move(rewriter).Finish();
}

}  // namespace
}  // namespace subtitles

std::string TranslateSrt(std::string_view source, Segments& segments) {
  return subtitles::Translate(source, transcripts::CueFormat::kSrt, segments);
}

std::string TranslateVtt(std::string_view source, Segments& segments) {
  return subtitles::Translate(source, transcripts::CueFormat::kVtt, segments);
}

std::string TranslateAss(std::string_view source, Segments& segments) {
  return subtitles::Translate(source, transcripts::CueFormat::kAss, segments);
}

}  // namespace xiyi::formats
