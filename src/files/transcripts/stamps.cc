#include "files/transcripts/stamps.h"

#include <charconv>

namespace xiyi::transcripts {
namespace {

bool TakeDate(Cursor& c) {
  const auto in_figures = [&] {
    if (!c.TakeDigits(1, 4) || !c.Take({"-", "/", "."}) || !c.TakeDigits(1, 2)) return false;
    c.Try([&] { return c.Take({"-", "/", "."}) && c.TakeDigits(1, 4); });
    return true;
  };
  const auto in_chinese = [&] {
    c.Try([&] { return c.TakeDigits(2, 4) && c.Take({"年"}); });
    return c.TakeDigits(1, 2) && c.Take({"月"}) && c.TakeDigits(1, 2) && c.Take({"日", "号"});
  };
  return c.Try(in_figures) || c.Try(in_chinese);
}

bool TakeDayName(Cursor& c) {
  return c.Take({"今天", "昨天", "前天", "Today", "Yesterday"}) || c.Try([&] {
    return c.Take({"星期", "周"}) && c.Take({"一", "二", "三", "四", "五", "六", "日", "天"});
  });
}

std::optional<Stamp> TakeBareStamp(Cursor& cursor) {
  Cursor c = cursor;
  const bool dated = TakeDate(c);
  if (dated) c.Take({",", "T"});
  if (dated) c.TakeSpaces();
  if (TakeDayName(c)) c.TakeSpaces();
  if (c.Take({"上午", "下午", "中午", "晚上", "凌晨", "早上", "傍晚", "清晨"})) c.TakeSpaces();
  if (!c.TakeDigits(1, 3) || !c.Take({":"}) || !c.TakeDigits(2, 2)) return std::nullopt;
  const bool seconds = c.Try([&] { return c.Take({":"}) && c.TakeDigits(2, 2); });
  const bool fraction = c.Try([&] { return c.Take({".", ","}) && c.TakeDigits(1, 9); });
  if (dated && !c.Take({"Z"})) {
    c.Try([&] {
      return c.Take({"+", "-"}) && c.TakeDigits(2, 2) && c.Take({":"}) && c.TakeDigits(2, 2);
    });
  }
  c.Try([&] {
    c.TakeSpaces();
    return c.Take({"AM", "PM", "am", "pm", "a.m.", "p.m."}) && (c.ended() || !IsLatin(c.rest()[0]));
  });
  const Stamp stamp{.span = {cursor.at(), c.at()}, .exact = dated || seconds || fraction};
  cursor = c;
  return stamp;
}

}  // namespace

std::optional<Stamp> TakeStamp(Cursor& cursor) {
  Cursor c = cursor;
  if (!c.Take({"[", "(", "（", "【"})) return TakeBareStamp(cursor);
  c.TakeSpaces();
  std::optional<Stamp> stamp = TakeBareStamp(c);
  if (!stamp) return std::nullopt;
  c.TakeSpaces();
  if (c.Take({"-->", "->", "-", "–", "~"})) {
    c.TakeSpaces();
    if (!TakeBareStamp(c)) return std::nullopt;
    c.TakeSpaces();
  }
  if (!c.Take({"]", ")", "）", "】"})) return std::nullopt;
  stamp->bracketed = true;
  cursor = c;
  return stamp;
}

std::optional<int64_t> TakeClock(Cursor& cursor) {
  Cursor c = cursor;
  int64_t seconds = 0;
  // Teams leaves out leading zeros.
  const auto take_field = [&](size_t most_digits) {
    const std::string_view rest = c.rest();
    if (!c.TakeDigits(1, most_digits)) return false;
    int field = 0;
    std::from_chars(rest.data(), rest.data() + (rest.size() - c.rest().size()), field);
    seconds = seconds * 60 + field;
    return true;
  };
  if (!take_field(4) || !c.Take({":"}) || !take_field(2)) return std::nullopt;
  c.Try([&] { return c.Take({":"}) && take_field(2); });
  int64_t milliseconds = seconds * 1000;
  const std::string_view rest = c.rest();
  if (c.Try([&] { return c.Take({".", ","}) && c.TakeDigits(1, 9); })) {
    int64_t weight = 100;
    for (const char digit : rest.substr(1, rest.size() - c.rest().size() - 1)) {
      milliseconds += (digit - '0') * weight;
      weight /= 10;
    }
  }
  cursor = c;
  return milliseconds;
}

std::optional<Timing> ReadTiming(std::string_view transcript, text::Span line) {
  Cursor c(transcript, line);
  const std::optional<int64_t> start_ms = TakeClock(c);
  if (!start_ms) return std::nullopt;
  const text::Span start{line.begin, c.at()};
  c.TakeSpaces();
  if (!c.Take({"-->"})) return std::nullopt;
  c.TakeSpaces();
  const std::optional<int64_t> end_ms = TakeClock(c);
  return end_ms ? std::optional(Timing{start, *start_ms, *end_ms}) : std::nullopt;
}

}  // namespace xiyi::transcripts
