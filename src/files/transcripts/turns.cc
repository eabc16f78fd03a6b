#include "files/transcripts/turns.h"

#include <map>
#include <unordered_set>

#include "base/error.h"
#include "files/transcripts/cue_turns.h"
#include "files/transcripts/headings.h"
#include "files/transcripts/speakers.h"

namespace xiyi::transcripts {
namespace {

using Headings = std::vector<std::optional<Heading>>;

std::vector<Line> SplitLines(std::string_view transcript) {
  std::vector<Line> lines;
  LineReader reader(transcript);
  while (const std::optional<Line> line = reader.Next()) lines.push_back(*line);
  return lines;
}

// AppendTurn's layout: ⟦speaker⟧⟦time⟧：words, with every further line indented.
std::optional<Heading> ReadAppendedHeading(std::string_view transcript, const Line& line) {
  Cursor c(transcript, line.span);
  if (line.indent > 0 || !c.Take({"⟦"})) return std::nullopt;
  const size_t name_size = std::min(c.rest().find("⟧："), c.rest().find("⟧⟦"));
  if (name_size == std::string_view::npos) return std::nullopt;
  Heading heading{.speaker = {c.at(), c.at() + name_size}};
  c.Skip(name_size);
  if (c.Take({"⟧⟦"})) {
    const size_t time_size = c.rest().find("⟧：");
    if (time_size == std::string_view::npos) return std::nullopt;
    heading.time = {c.at(), c.at() + time_size};
    c.Skip(time_size);
  }
  c.Take({"⟧："});
  heading.words = c.TrimmedRest();
  return heading;
}

void StartTurn(const Heading& heading, std::vector<Turn>& turns) {
  turns.push_back({heading.speaker, heading.time, {}});
  if (!heading.words.empty()) turns.back().lines.push_back(heading.words);
}

std::vector<Turn> ReadAppended(std::string_view transcript, std::span<const Line> lines) {
  std::vector<Turn> turns;
  for (const Line& line : lines) {
    if (const auto heading = ReadAppendedHeading(transcript, line)) {
      StartTurn(*heading, turns);
    } else {
      turns.back().lines.push_back(line.span);
    }
  }
  return turns;
}

// The first layout that shows itself for sure, so that more turns do not change it: by a certain
// heading before any other, by several timed ones, by a name that recurs, or by two roles.
std::optional<Layout> ChooseLayout(std::string_view transcript, const Headings& headings) {
  struct Evidence {
    size_t headings = 0;
    size_t roles = 0;
    std::unordered_set<std::string_view> names;
  };
  std::map<Layout, Evidence> seen;
  std::optional<Layout> likeliest;
  NameKind likeliest_kind = NameKind::kNoName;
  for (const std::optional<Heading>& heading : headings) {
    if (!heading) continue;
    const std::string_view name = heading->speaker.In(transcript);
    const NameKind kind = name.empty() ? NameKind::kOther : KindOfName(name);
    if (kind == NameKind::kNoName || (heading->doubtful && kind != NameKind::kRole)) continue;
    // An untimed or uncertain line may be part of a title, unless it names a role or a person.
    const bool first = likeliest_kind > NameKind::kPerson;
    if (first && heading->certain && kind != NameKind::kOther) return heading->layout;
    if (first && heading->timed() && kind <= NameKind::kPerson) return heading->layout;
    Evidence& evidence = seen[heading->layout];
    const bool recurs = !evidence.names.insert(name).second;
    ++evidence.headings;
    evidence.roles += kind == NameKind::kRole;
    const bool contested = !first && likeliest != heading->layout;
    if (heading->timed() && evidence.headings > (heading->certain ? 1 : 2)) return heading->layout;
    if (recurs && (!contested || kind <= NameKind::kPerson)) return heading->layout;
    if (evidence.roles > 1) return heading->layout;
    if (first && (kind < likeliest_kind || heading->certain)) {
      likeliest = heading->layout;
      likeliest_kind = kind;
    }
  }
  return likeliest;
}

class LayoutReader {
 public:
  LayoutReader(std::string_view transcript, std::span<const Line> lines)
      : transcript_(transcript), lines_(lines), headings_(lines.size()) {
    for (size_t index = 0; index < lines.size(); ++index) {
      headings_[index] = ReadHeading(transcript, lines.subspan(index));
    }
    layout_ = ChooseLayout(transcript, headings_);
    for (size_t index = 0; index < lines.size(); ++index) {
      std::optional<Heading>& heading = headings_[index];
      // "Ann:see you 10:30:00" also has the form of a name and a time.
      if (heading && heading->above() && layout_ <= Layout::kBracketedName) {
        heading = ReadUntimedHeading(transcript, lines[index].span);
      }
      if (heading && heading->layout == layout_) speakers_.Count(heading->speaker.In(transcript));
    }
  }

  std::vector<Turn> Read() {
    for (size_t index = 0; index < lines_.size(); ++index) {
      const text::Span line = lines_[index].span;
      if (headings_[index] && StartsTurn(index)) {
        const Heading& heading = *headings_[index];
        speakers_.Add(heading.speaker.In(transcript_));
        StartTurn(heading, turns_);
        last_ = index;
        if (heading.layout == Layout::kNameAboveTime) ++index;
      } else if (line.size() < 4 || line.In(transcript_).find_first_not_of("-=_*") != kNowhere) {
        if (!last_) turns_.emplace_back();
        turns_.back().lines.push_back(line);
      }
    }
    return std::move(turns_);
  }

 private:
  static constexpr size_t kNowhere = std::string_view::npos;

  bool StartsTurn(size_t index) const {
    const Heading& heading = *headings_[index];
    const std::string_view name = heading.speaker.In(transcript_);
    if (!layout_) return false;
    if (heading.layout != layout_) {
      // Under a heading of its own line, "张三：…" is a quotation.
      if (!last_ || heading.above() != headings_[*last_]->above()) return false;
      return speakers_.Has(name) || (heading.certain && !heading.above() && !name.empty() &&
                                     KindOfName(name) <= NameKind::kPerson);
    }
    if (name.empty() || speakers_.Has(name)) return true;
    const NameKind kind = KindOfName(name);
    if (heading.certain && !heading.doubtful) {
      // A title or a message may have a line such as "会议时间 2025-01-02 10:00".
      return kind != NameKind::kNoName ||
             (last_ && (!heading.above() || lines_[index].after_blank));
    }
    if (last_ && kind != NameKind::kRole) {
      if (turns_.back().lines.empty() && (heading.above() || kind != NameKind::kPerson))
        return false;
      if (lines_[index].indent > lines_[*last_].indent + 1) return false;
      if (headings_[*last_]->certain && kind == NameKind::kOther) return false;
    }
    if (heading.words.empty() && index + 1 == lines_.size()) return kind == NameKind::kRole;
    return speakers_.Admits(name, heading.doubtful);
  }

  std::string_view transcript_;
  std::span<const Line> lines_;
  Headings headings_;
  std::optional<Layout> layout_;
  Speakers speakers_;
  std::vector<Turn> turns_;
  std::optional<size_t> last_;  // The line on which the last turn with a heading started.
};

}  // namespace

std::vector<Turn> ReadTurns(std::string_view transcript) {
  const std::vector<Line> lines = SplitLines(transcript);
  if (lines.empty()) return {};
  std::vector<Turn> turns;
  if (ReadAppendedHeading(transcript, lines[0])) {
    turns = ReadAppended(transcript, lines);
  } else if (HasCues(transcript, lines)) {
    turns = ReadCueTurns(transcript);
  } else {
    turns = LayoutReader(transcript, lines).Read();
  }
  std::erase_if(turns, [](const Turn& turn) { return turn.lines.empty(); });
  return turns;
}

bool HasAppendedTurns(std::string_view transcript) {
  if (!transcript.starts_with("⟦")) return false;
  const Line first{{0, std::min(transcript.size(), transcript.find_first_of("\r\n"))}};
  return ReadAppendedHeading(transcript, first).has_value();
}

void AppendTurn(std::string_view speaker, std::string_view time, std::string_view words,
                std::string& transcript) {
  speaker = text::Trim(speaker);
  time = text::Trim(time);
  words = text::Trim(words);
  if (HoldsAny(speaker, {"\n", "\r", "⟧：", "⟧⟦"})) {
    Invalid("a turn's speaker cannot hold a line break, ⟧： or ⟧⟦");
  }
  if (HoldsAny(time, {"\n", "\r", "⟧："})) Invalid("a turn's time cannot hold a line break or ⟧：");
  if (words.empty()) return;
  if (!transcript.empty()) transcript += '\n';
  transcript.append("⟦").append(speaker).append("⟧");
  if (!time.empty()) transcript.append("⟦").append(time).append("⟧");
  transcript += "：";
  for (size_t at = 0; at < words.size(); ++at) {
    transcript += words[at];
    // The words are trimmed, so something follows a line break.
    if (words[at] == '\n' || (words[at] == '\r' && words[at + 1] != '\n')) transcript += "  ";
  }
}

}  // namespace xiyi::transcripts
