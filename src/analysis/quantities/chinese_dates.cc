#include "analysis/quantities/chinese_offsets.h"
#include "analysis/quantities/chinese_parts.h"
#include "analysis/quantities/dates.h"
#include "analysis/quantities/lunar.h"
#include "analysis/quantities/numerals.h"

namespace xiyi::analysis::quantities {
namespace {

constexpr Words kLunarWords = u"农历|阴历|旧历|夏历";

// A month by its name or number, and what follows it. The year is open.
std::optional<Date> ReadNamedMonth(Cursor& cursor, bool lunar) {
  Cursor c = cursor;
  const bool leap = c.Eat(u"闰");
  const int name = c.Pick(u"正月|大年;冬月;腊月;元月");
  const std::optional<int> month =
      name < 0 ? ReadSuffixed(c, u"月|月份") : std::array{1, 11, 12, 1}[name];
  if (!month) return {};
  const bool new_year = c.Peek(-1) == u'年';
  lunar |= leap || (name >= 0 && name < 3);
  bool lunar_day = false;
  Cursor with_day = c;
  auto day = ReadDayOfMonth(with_day, lunar_day);
  // 3月初5号 is a day early in March.
  if (IsAmong(with_day.Peek(-1), u"日号") && IsDigit(with_day.Peek(-2))) lunar_day = false;
  if (new_year && (!day || *day > 15)) return {};
  if (!day && (*month < 1 || *month > 12)) return {};
  lunar |= lunar_day;
  Date date = Date::Yearly(
      [=](int year) {
        if (lunar) return LunarMonth(year, *month, leap);
        return *month >= 1 && *month <= 12 ? Months(year, *month) : Days();
      },
      !new_year);
  date.lunar = lunar;
  if (day) {
    c = with_day;
    // 腊月三十 is said of the year's last day even when the month is short.
    date.Narrow(lunar && *month == 12 && *day == 30 ? Selector(LastDay) : DayOfMonth(*day));
  } else {
    ReadPartOfPeriod(c, date, Unit::kMonth);
  }
  cursor = c;
  return date;
}

// What may follow a year or stand without one: a month, a festival, a quarter or a half.
std::optional<Date> ReadWithinYear(Cursor& cursor, bool lunar) {
  Cursor c = cursor;
  if (c.Eat(u"公历|阳历|新历")) lunar = false;
  lunar |= c.Eat(kLunarWords);
  if (c.position() > cursor.position()) c.Eat(u"的");
  Cursor as_festival = c;
  std::optional<Date> date = ReadNamedMonth(c, lunar);
  if (auto festival = ReadFestival(as_festival);
      festival && as_festival.position() > c.position()) {
    c = as_festival;
    date = std::move(festival);
  } else if (const int half = date ? -1 : c.Pick(u"上半年;下半年"); half >= 0) {
    date = Date::Yearly([half](int year) { return Months(year, 1 + 6 * half, 6); }, true);
  } else if (!date) {
    const bool letter = c.Eat(u"q");
    if (!letter) c.Eat(u"第");
    const auto field = ReadField(c);
    if (!field || field->value < 1 || field->value > 4 ||
        (letter ? IsLetter(c.Peek()) : !c.Eat(u"季度")))
      return {};
    date = Date::Yearly([field](int year) { return Months(year, 3 * field->value - 2, 3); }, true);
    date->evident = !letter;
    ReadPartOfPeriod(c, *date, Unit::kQuarter);
  }
  cursor = c;
  return date;
}

// 2024, 二〇二四, 24 or 两千零八, with its 年. `sure` is false if it may be a count of years.
std::optional<int> ReadYearNumber(Cursor& cursor, const Reference& reference, bool& sure) {
  Cursor c = cursor.AfterBlanks();
  const Cursor start = c;
  int year = 0, digits = 0;
  for (; digits < 5 && (IsDigit(c.Peek()) || ChineseDigit(c.Peek()) >= 0); ++digits, c.Advance()) {
    year = 10 * year + (IsDigit(c.Peek()) ? c.Peek() - '0' : ChineseDigit(c.Peek()));
  }
  sure = digits == 4
             ? year >= 1000 && year < 2200
             : year < 10 || (!IsDigit(start.Peek()) && year % 10 != year / 10 + 1 && year != 35);
  if (digits == 1 && c.Peek() == u'千') {
    c = start;
    year = static_cast<int>(std::min<Decimal>(ReadNumeral(c)->value / kOne, 9999));
    if (year < 1900 || year >= 2200) return {};
    sure = year != 2000;
  } else if (digits != 2 && digits != 4) {
    return {};
  }
  if (!c.Eat(u"年|年度")) {
    Cursor end = c;
    if (digits != 4 || !sure) return {};
    if (!c.Sees(u"q") && !(end.Eat(kRangeMarks) && ReadNumeral(end) && end.Eat(u"年"))) return {};
  }
  cursor = c;
  return FullYear(year, reference);
}

// Narrows a year by the 前三季度 or 最后两个月 that follows it.
bool ReadEndOfYear(Cursor& cursor, Date& year) {
  Cursor c = cursor;
  c.Eat(u"的");
  const int side = c.Pick(u"前|头;后|最后");
  const auto count = side < 0 ? std::nullopt : ReadField(c);
  if (!count) return false;
  c.Eat(u"个");
  const int unit = c.Pick(u"月;季度");
  const int months = count->value * (unit == 1 ? 3 : 1);
  if (unit < 0 || months < 1 || months > 12) return false;
  year.Narrow(
      [=](Period days) { return Months(YearOf(days.first), side == 0 ? 1 : 13 - months, months); });
  cursor = c;
  return true;
}

std::optional<Date> ReadWithYear(Cursor& cursor, const Reference& reference) {
  Cursor c = cursor;
  const bool lunar = c.Eat(kLunarWords);
  if (!lunar) c.Eat(u"公元|公历|阳历");
  bool sure = true;
  Date year;
  if (const int named = c.Pick(u"大前年;前年;去年|上年|上一年|旧年|上年度;今年|本年|本年度|这一年;"
                               u"明年|来年|下年|下一年|下年度;后年;大后年");
      named >= 0) {
    if (BeginsInsideAWord(cursor)) return {};
    year.days = Whole(Unit::kYear, reference.today, named - 3);
  } else if (const int other = c.Pick(u"同年|当年;次年|翌年"); other >= 0) {
    year.days = Whole(Unit::kYear, reference.start, other);
    sure = false;
  } else if (const auto number = ReadYearNumber(c, reference, sure)) {
    year.days = Months(*number, 1, 12);
  } else {
    return {};
  }
  Cursor inner = c;
  inner.Eat(u"的");
  if (auto date = ReadWithinYear(inner, lunar); date && (sure || date->evident)) {
    cursor = inner;
    return date->Within(year.days);
  }
  if (c.Eat(u"本月|这个月|同月")) {
    const int month = reference.today ? MonthOf(*reference.today) : 0;
    year.Narrow(
        [month](Period days) { return month > 0 ? Months(YearOf(days.first), month) : Days(); });
    bool lunar_day = false;
    if (const auto day = ReadDayOfMonth(c, lunar_day)) year.Narrow(DayOfMonth(*day));
  } else if (!ReadPartOfPeriod(c, year, Unit::kYear) && !ReadEndOfYear(c, year) && !sure) {
    return {};
  }
  cursor = c;
  return year;
}

Date LunarDayOfAnyMonth(int day) {
  // A week holds such a day at most once, where a month may hold two.
  Date date{.cycle = Unit::kWeek};
  date.select = [day](Period week) -> Days {
    for (const int year : {YearOf(week.first) - 1, YearOf(week.last)}) {
      for (int month = 2; month < 26; ++month) {
        const Days found = Part(LunarMonth(year, month / 2, month % 2 == 1), day, day);
        if (found && found->first >= week.first && found->first <= week.last) return found;
      }
    }
    return {};
  };
  date.lunar = true;
  return date;
}

// A weekday, a day or the end of a period, with nothing to say which.
std::optional<Date> ReadBare(Cursor& cursor, const Reference& reference) {
  Cursor c = cursor;
  Date date;
  int weekday = ReadChineseWeekday(c);
  if (Cursor digit = c; weekday == 0 && reference.ends_range && !IsDigit(c.Peek())) {
    // The 五 of 周一至五.
    const bool after_weekday = IsAmong(c.Peek(-3), u"周期拜");
    weekday = after_weekday ? ReadWeekdayDigit(digit) : 0;
    if (weekday > 0 && (SeesMeasure(digit) || digit.Sees(u"号|月|十|点"))) weekday = 0;
    if (weekday > 0) c = digit;
  }
  if (weekday > 0) {
    date = Date::Open(Unit::kWeek, DayOfMonth(weekday));
  } else if (c.Eat(u"周末")) {
    date = Date::Open(Unit::kWeek, [](Period week) { return Part(week, 6, 7); });
  } else if (c.Sees(u"月底|月末|月尾|月初|月中|年底|年末|年尾|年终|年初|年中|季度末|季度初|季度底|"
                    u"季末")) {
    const Unit unit =
        std::array{Unit::kMonth, Unit::kQuarter, Unit::kYear}[c.Pick(u"月;季度|季;年")];
    date = Date::Open(
        unit, [](Period days) { return Days(days); }, c.Peek() == u'初' && unit == Unit::kYear);
    if (c.Sees(u"终奖") || !ReadPartOfPeriod(c, date, unit)) return {};
  } else {
    const bool named_lunar = c.Eat(kLunarWords);

    bool lunar = false;
    const auto day = c.Peek() == u'的' ? std::nullopt : ReadDayOfMonth(c, lunar);
    const bool suffixed = IsAmong(c.Peek(-1), u"日号");
    lunar |= named_lunar || (reference.lunar && !suffixed);
    if (!day || *day < 1 || *day > 31) return {};
    if (Cursor again = cursor;
        !lunar && !ReadSuffixed(again, u"日|号") && (!reference.ends_range || *day <= 9))
      return {};
    if (c.Sees(u"线|楼|门|房|院|馆|厅|桌|床|位|车|机|口|窗|柜|仓|店|店铺|电池|会议室|文|码|球|选手|"
               u"游|年级|学生") ||
        cursor.Follows(u"路|街|巷|弄|道|第|编|型|工|尾")) {
      return {};
    }
    date = lunar ? LunarDayOfAnyMonth(*day) : Date::Open(Unit::kMonth, DayOfMonth(*day));
    date.evident =
        named_lunar ||
        (suffixed && (c.Peek(-1) == u'日' || c.Sees(u"前|之前|以前|之后|以后|那天|当天")));
  }
  cursor = c;
  return date;
}

// 年初三, as the south says 大年初三.
std::optional<Date> ReadNewYearDay(Cursor& cursor) {
  Cursor c = cursor;
  bool lunar = false;
  if (!c.Sees(u"年初") || !c.Eat(u"年") ||
      ChineseDigit(c.Peek(1)) + (c.Peek(1) == u'十' ? 2 : 0) < 1)
    return {};
  const auto day = ReadDayOfMonth(c, lunar);
  if (!day || SeesMeasure(c)) return {};
  Date date =
      Date::Yearly([day](int year) { return Part(LunarMonth(year, 1), *day, *day); }, false);
  date.lunar = true;
  cursor = c;
  return date;
}

}  // namespace

std::optional<Date> ReadChineseDate(Cursor& cursor, const Reference& reference) {
  std::optional<Date> date = ReadRelativeDay(cursor, reference);
  if (!date) date = ReadShifted(cursor, reference);
  if (!date) date = ReadCounted(cursor, reference);
  if (!date) date = ReadWithYear(cursor, reference);
  if (!date) date = ReadWithinYear(cursor, reference.lunar && !IsDigit(cursor.Peek()));
  if (!date) date = ReadNewYearDay(cursor);
  if (!date) date = ReadBare(cursor, reference);
  if (!date) return {};
  // 两周后的周三, 去年的今天.
  if (Cursor c = cursor; date->counted && c.Eat(u"的")) {
    if (const int weekday = ReadChineseWeekday(c); weekday > 0) {
      date->Narrow([weekday](Period days) {
        return Part(Whole(Unit::kWeek, days.first), weekday, weekday);
      });
      cursor = c;
    } else if (c.Eat(u"今天|今日")) {
      cursor = c;
    }
  } else if (Cursor today = cursor;
             IsAmong(cursor.Peek(-1), u"年月") && today.Eat(u"的今天|今天|的今日|今日")) {
    const Unit unit = cursor.Peek(-1) == u'年' ? Unit::kYear : Unit::kMonth;
    date->Narrow([unit, now = reference.today](Period days) {
      if (!now) return Days();
      return DateOf(YearOf(days.first), MonthOf(unit == Unit::kYear ? *now : days.first),
                    static_cast<int>(unsigned{Civil(*now).day()}));
    });
    cursor = today;
  }
  ReadOffsetAfter(cursor, *date);
  return date;
}

}  // namespace xiyi::analysis::quantities
