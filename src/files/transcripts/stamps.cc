#include "files/transcripts/stamps.h"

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

std::optional<text::Span> ReadTiming(std::string_view transcript, text::Span line) {
  Cursor c(transcript, line);
  // Teams leaves out leading zeros.
  const auto take_clock = [&] {
    if (!c.TakeDigits(1, 4) || !c.Take({":"}) || !c.TakeDigits(1, 2)) return false;
    c.Try([&] { return c.Take({":"}) && c.TakeDigits(1, 2); });
    c.Try([&] { return c.Take({".", ","}) && c.TakeDigits(1, 9); });
    return true;
  };
  if (!take_clock()) return std::nullopt;
  const text::Span start{line.begin, c.at()};
  c.TakeSpaces();
  if (!c.Take({"-->"})) return std::nullopt;
  c.TakeSpaces();
  return take_clock() ? std::optional(start) : std::nullopt;
}

}  // namespace xiyi::transcripts
