#include "files/transcripts/headings.h"

#include "files/transcripts/stamps.h"

namespace xiyi::transcripts {
namespace {

using text::Span;

// Only this much of a line is searched for the end of a name.
constexpr size_t kMaxNameBytes = 120;
constexpr size_t kMaxCharactersOfUncertainName = 32;

// Without Markdown's emphasis, brackets around it, or a QQ number or an address after it.
Span BareName(std::string_view transcript, Span span) {
  span = text::Trim(transcript, span);
  while (!span.empty() && transcript[span.begin] == '*') ++span.begin;
  while (!span.empty() && transcript[span.end - 1] == '*') --span.end;
  const std::string_view name = span.In(transcript);
  if (name.size() > 2 && name.starts_with('[') && name.find(']') == name.size() - 1) {
    return text::Trim(transcript, {span.begin + 1, span.end - 1});
  }
  if (name.size() > 6 && name.starts_with("【") && name.find("】") == name.size() - 3) {
    return text::Trim(transcript, {span.begin + 3, span.end - 3});
  }
  const size_t open = name.find_last_of("(<");
  if (open == name.npos || open == 0) return span;
  Cursor c(transcript, {span.begin + open + 1, span.end});
  const bool account = (c.rest().ends_with('>') && HoldsAny(c.rest(), {"@"})) ||
                       (c.TakeDigits(5, 12) && c.rest() == ")");
  return account ? text::Trim(transcript, {span.begin, span.begin + open}) : span;
}

// A nickname can be anything, so little is asked of one whose heading is certain.
bool MayBeName(std::string_view name, bool certain) {
  if (name.empty() || name.size() > kMaxNameBytes || HoldsAny(name, {"，", "。", "："})) {
    return false;
  }
  if (certain) return true;
  return text::CountCodePoints(name) <= kMaxCharactersOfUncertainName &&
         std::ranges::count(name, ' ') < 4 &&
         !HoldsAny(name, {"！", "？", "；", "、", "“", "!", "?", ";", "\"", "=", "{", ":"});
}

// Or the tab between a table's cells.
struct Colon {
  size_t begin;
  size_t end;
};

std::optional<Colon> FindColon(std::string_view transcript, Span span) {
  const std::string_view start = span.In(transcript).substr(0, kMaxNameBytes + 3);
  const size_t narrow = start.find_first_of(":\t");
  const size_t at = std::min(narrow, start.find("："));
  if (at == start.npos) return std::nullopt;
  return Colon{span.begin + at, span.begin + at + (at == narrow ? 1 : 3)};
}

// Zoom's chat has "From Ann to Everyone".
Span SenderOf(std::string_view transcript, Span name) {
  Cursor c(transcript, name);
  if (!c.Take({"From ", "从 ", "来自 ", "发件人 "})) return name;
  name.begin = c.at();
  for (const std::string_view to : {" to ", " To ", " 至 ", " 到 ", " 发给 ", " 对 "}) {
    name.end = name.begin + std::min(name.size(), name.In(transcript).find(to));
  }
  return text::Trim(transcript, name);
}

std::optional<Heading> ReadTimeFirst(std::string_view transcript, Span line) {
  Cursor c(transcript, line);
  const std::optional<Stamp> stamp = TakeStamp(c);
  if (!stamp || (!c.TakeSpaces() && !stamp->bracketed) || c.ended()) return std::nullopt;
  const bool dashed = c.Take({"- ", "– ", "| "});
  const Span rest = c.TrimmedRest();
  Heading heading{.layout = stamp->bracketed ? Layout::kBracketedTime : Layout::kTimeName,
                  .time = stamp->span,
                  .certain = stamp->exact || stamp->bracketed};
  if (const auto colon = FindColon(transcript, rest)) {
    const Span name = SenderOf(transcript, BareName(transcript, {rest.begin, colon->begin}));
    const Span words = text::Trim(transcript, {colon->end, rest.end});
    const bool within = colon->end - colon->begin == 1 && !words.empty() &&
                        words.begin == colon->end && IsDigit(transcript[words.begin]) &&
                        IsDigit(transcript[colon->begin - 1]);
    if (MayBeName(name.In(transcript), heading.certain) &&
        !words.In(transcript).starts_with("//")) {
      heading.speaker = name;
      heading.words = words;
      heading.doubtful = within;
      return heading;
    }
  }
  const std::optional<Heading> named = ReadUntimedHeading(transcript, rest);
  if (named && named->layout == Layout::kBracketedName && !named->words.empty() &&
      !rest.In(transcript).ends_with(')')) {
    heading.speaker = named->speaker;
    heading.words = named->words;
    return heading;
  }
  // A recogniser's segment, or a notice of WhatsApp's.
  if (stamp->bracketed || (dashed && stamp->exact)) {
    heading.words = rest;
    return heading;
  }
  heading.layout = Layout::kTimeNameAbove;
  heading.speaker = BareName(transcript, rest);
  if (!MayBeName(heading.speaker.In(transcript), heading.certain)) return std::nullopt;
  return heading;
}

std::optional<Heading> ReadNameFirst(std::string_view transcript, Span line) {
  const size_t last = std::min(line.end, line.begin + kMaxNameBytes);
  bool after_space = false;
  for (size_t at = line.begin; at < last;) {
    const text::Character next = text::Decode(transcript, at);
    Cursor c(transcript, {at, line.end});
    const bool may_start = after_space || Cursor(c).Take({"[", "(", "（", "【"});
    if (const auto stamp = may_start ? TakeStamp(c) : std::nullopt) {
      Heading heading{.speaker = BareName(transcript, {line.begin, at}), .time = stamp->span};
      c.Take({"**"});
      const bool tab = c.Take({"\t"});
      c.TakeSpaces();
      const bool colon = tab || c.Take({":", "："});
      if (!colon) c.Take({"已读", "未读"});
      if (!colon && !c.ended()) return std::nullopt;
      heading.layout = colon ? Layout::kNameTime : Layout::kNameTimeAbove;
      heading.words = c.TrimmedRest();
      heading.certain = stamp->exact || (colon && stamp->bracketed);
      // Qianniu names an agent as shop:agent, but "Ann: at 10:02:11" is a message.
      const std::string_view name = heading.speaker.In(transcript);
      if (!MayBeName(name, heading.certain) || HoldsAny(name, {": "}) || name.ends_with(':')) break;
      // So is "【客服】at 10:02".
      if (!heading.certain && Cursor(transcript, heading.speaker).Take({"【", "["})) break;
      return heading;
    }
    after_space = text::IsSpace(next.code);
    at += next.size;
  }
  return std::nullopt;
}

// A name with a QQ number, or with a date and time on the next line.
std::optional<Heading> ReadLoneName(std::string_view transcript, std::span<const Line> lines) {
  const Span line = lines[0].span;
  if (line.size() > kMaxNameBytes) return std::nullopt;
  const Span name = BareName(transcript, line);
  if (!MayBeName(name.In(transcript), /*certain=*/false)) return std::nullopt;
  if (lines.size() > 2 && !lines[1].after_blank) {
    Cursor c(transcript, lines[1].span);
    const std::optional<Stamp> stamp = TakeStamp(c);
    if (stamp && c.ended()) {
      return Heading{.layout = Layout::kNameAboveTime, .speaker = name, .time = stamp->span};
    }
  }
  if (name.end == line.end || !line.In(transcript).ends_with(')')) return std::nullopt;
  return Heading{.layout = Layout::kNameTimeAbove, .speaker = name};
}

}  // namespace

std::optional<Heading> ReadUntimedHeading(std::string_view transcript, Span line) {
  const std::string_view start = line.In(transcript).substr(0, kMaxNameBytes);
  for (const auto& [open, close] :
       {std::pair<std::string_view, std::string_view>{"【", "】"}, {"[", "]"}, {"〖", "〗"}}) {
    const size_t end = start.starts_with(open) ? start.find(close) : start.npos;
    if (end == start.npos) continue;
    const Span name = text::Trim(transcript, {line.begin + open.size(), line.begin + end});
    if (!MayBeName(name.In(transcript), /*certain=*/false)) return std::nullopt;
    Cursor c(transcript, {line.begin + end + close.size(), line.end});
    c.Take({":", "："});
    return Heading{.layout = Layout::kBracketedName, .speaker = name, .words = c.TrimmedRest()};
  }
  const std::optional<Colon> colon = FindColon(transcript, line);
  if (!colon) return std::nullopt;
  const Span name = BareName(transcript, {line.begin, colon->begin});
  Cursor c(transcript, {colon->end, line.end});
  if (start.starts_with("**")) c.Take({"**"});
  if (!MayBeName(name.In(transcript), /*certain=*/false) || Cursor(c).Take({"//", "\\"})) {
    return std::nullopt;
  }
  return Heading{
      .speaker = name,
      .words = c.TrimmedRest(),
      .doubtful = IsDigit(transcript[colon->begin - 1]) && !c.ended() && IsDigit(c.rest()[0])};
}

std::optional<Heading> ReadHeading(std::string_view transcript, std::span<const Line> lines) {
  const Span line = lines[0].span;
  if (auto heading = ReadTimeFirst(transcript, line)) return heading;
  if (Cursor c(transcript, line); TakeStamp(c)) return std::nullopt;
  if (auto heading = ReadNameFirst(transcript, line)) return heading;
  if (auto heading = ReadUntimedHeading(transcript, line)) return heading;
  return ReadLoneName(transcript, lines);
}

}  // namespace xiyi::transcripts
