#include "analysis/quantities/chinese_parts.h"

#include "analysis/quantities/numerals.h"

namespace xiyi::analysis::quantities {
namespace {

constexpr Words kWeekWords = u"周|星期|礼拜";

// 第三 is 3, and 最后一 is -1.
int ReadOrdinal(Cursor& cursor) {
  Cursor c = cursor;
  const int word = c.Pick(u"第;首|头一;最后一|最后1|最后的一");
  const auto field = word == 0 ? ReadField(c) : std::nullopt;
  const int ordinal = word == 1 ? 1 : word == 2 ? -1 : field ? field->value : 0;
  if (ordinal == 0) return 0;
  c.Eat(u"个");
  cursor = c;
  return ordinal;
}

}  // namespace

std::optional<int> ReadSuffixed(Cursor& cursor, Words suffix) {
  Cursor c = cursor;
  const auto field = ReadField(c);
  if (!field) return {};
  if (Cursor end = c;
      !c.Eat(suffix) && !(end.Eat(kRangeMarks) && ReadField(end) && end.Eat(suffix)))
    return {};
  cursor = c;
  return field->value;
}

int ReadWeekdayDigit(Cursor& cursor) {
  Cursor c = cursor;
  if (c.Peek() == ' ' || c.Sees(u"天气|天天|日程|日报|日期|日常")) return 0;
  const int weekday = c.Pick(u"一|1;二|2;三|3;四|4;五|5;六|6;日|天|七|7") + 1;
  if (weekday == 0 || c.Sees(u"次") ||
      (IsDigit(c.Peek(-1)) && (IsDigit(c.Peek()) || c.Sees(u":|月|号|个|天"))))
    return 0;
  cursor = c;
  return weekday;
}

void ReadPartOfWeek(Cursor& c, Date& week, bool from) {
  Cursor after = c;
  after.Eat(u"的");
  int weekday = ReadChineseWeekday(after);
  if (weekday > 0) {
    c = after;
  } else if (after.Eat(u"周末") || c.Sees(u"末")) {
    if (!c.Eat(u"末")) c = after;
    week.Narrow([](Period days) { return Part(days, 6, 7); });
  } else if (!c.Sees(u"一定|一直|一共|一般|一样|一些|一块|一整") && (from || !c.Sees(u"一起"))) {
    weekday = ReadWeekdayDigit(c);
  }
  if (weekday > 0) week.Narrow([weekday](Period days) { return Part(days, weekday, weekday); });
}

bool ReadPartOfPeriod(Cursor& cursor, Date& date, Unit unit) {
  Cursor c = cursor;
  c.Eat(u"的");
  if (const int n = ReadOrdinal(c); n != 0) {
    if (const int weekday = ReadChineseWeekday(c); weekday > 0) {
      date.Narrow([=](Period days) { return NthWeekday(days, n, weekday); });
    } else if (c.Eat(u"天|日")) {
      date.Narrow([n](Period days) { return n < 0 ? LastDay(days) : Part(days, n, n); });
    } else if (c.Eat(u"周末")) {
      date.Narrow([n](Period days) {
        const Days saturday = NthWeekday(days, n, 6);
        return saturday ? Days({saturday->first, saturday->first + 1}) : saturday;
      });
    } else if (c.Eat(kWeekWords)) {
      // As in ISO 8601, a week belongs where its Thursday is.
      date.Narrow([n](Period days) {
        const Days thursday = NthWeekday(days, n, 4);
        return thursday ? Whole(Unit::kWeek, thursday->first) : thursday;
      });
      ReadPartOfWeek(c, date, false);
    } else if (unit == Unit::kYear && c.Eat(u"季度")) {
      date.Narrow([n](Period days) {
        return n > 4 ? Days() : Months(YearOf(days.first), n < 0 ? 10 : 3 * n - 2, 3);
      });
    } else if (unit != Unit::kMonth && c.Eat(u"月")) {
      date.Narrow([n](Period days) {
        return n < 0 ? Whole(Unit::kMonth, days.last) : Whole(Unit::kMonth, days.first, n - 1);
      });
    } else {
      return false;
    }
    cursor = c;
    return true;
  }
  if (c.Sees(u"初步|初审|初稿|初试|中国|中心|中午|中秋|中标|中间|中的|底薪|底层|底下|终于|末尾的|"
             u"头条"))
    return false;
  const int part =
      c.Pick(u"初|月初|年初|头;底|末|尾|终|月底|月末|年底|年末;中|月中|年中;上旬;中旬;下旬");
  if (part < 0 || (part > 2 && unit != Unit::kMonth)) return false;
  date.Narrow([part, unit](Period days) {
    if (part < 2) return part == 0 ? FirstDay(days) : LastDay(days);
    if (part > 2) return Part(days, 10 * part - 29, part == 5 ? 31 : 10 * part - 20);
    if (unit == Unit::kYear) return DateOf(YearOf(days.first), 6, 30);
    return Part(Whole(Unit::kMonth, days.first, unit == Unit::kMonth ? 0 : 1), 15, 15);
  });
  cursor = c;
  return true;
}

std::optional<int> ReadDayOfMonth(Cursor& cursor, bool& lunar) {
  Cursor c = cursor;
  c.Eat(u"的");
  const bool early = c.Eat(u"初");
  const bool archaic = c.Sees(u"廿|卅");
  const bool joined = c.Peek() != ' ' && c.Peek(-1) != u'的';
  Cursor suffixed = c;
  const auto field = ReadField(c);
  if (!field || (early && field->value > 10)) return {};
  if (ReadSuffixed(suffixed, u"日|号")) {
    c = suffixed;
  } else if (!joined || (IsChineseNumeral(c.Peek()) && !early) || c.Sees(u"点|块|元|万|月|%|:") ||
             (c.Peek() == '.' && IsDigit(c.Peek(1))) ||
             (SeesMeasure(c) && !early && !c.Sees(u"晚|夜|周|星期")) ||
             (!early && field->digits == 0 && field->value < 3 && IsHan(c.Peek()))) {
    return {};
  }
  lunar = early || (archaic && !IsAmong(c.Peek(-1), u"日号"));
  cursor = c;
  return field->value;
}

Selector DayOfMonth(int day) {
  return [day](Period month) { return Part(month, day, day); };
}

int ReadChineseWeekday(Cursor& cursor) {
  Cursor c = cursor;
  if (!c.Eat(kWeekWords)) return 0;
  const int weekday = ReadWeekdayDigit(c);
  if (weekday > 0) cursor = c;
  return weekday;
}

}  // namespace xiyi::analysis::quantities
