#include "analysis/quantities/dates.h"
#include "analysis/quantities/numerals.h"

namespace xiyi::analysis::quantities {
namespace {

constexpr Words kEnglishMonths =
    u"january|jan;february|feb;march|mar;april|apr;may;june|jun;july|jul;august|aug;"
    u"september|sept|sep;october|oct;november|nov;december|dec";
// In the order of Unit.
constexpr Words kEnglishPeriods = u"day|days;week|weeks;month|months;quarter|quarters;year|years";
constexpr Words kEnglishShifts = u"last|previous;this|current;next|coming|this coming";

// 3, 3rd or third, or else 0.
int ReadEnglishDay(Cursor& cursor) {
  Cursor c = cursor.AfterBlanks();
  int day = 0;
  if (const auto field = ReadDigits(c, 2)) {
    if (!c.Eat(u"st|nd|rd|th") && (IsLetter(c.Peek()) || SeesMeasure(c) || c.Sees(u"am|pm") ||
                                   (IsAmong(c.Peek(), u":.") && IsDigit(c.Peek(1))))) {
      return 0;
    }
    day = field->value;
  } else {
    const int tens = c.Pick(u"twenty|twenty-;thirty|thirty-") + 2;
    day = c.Pick(
              u"first;second;third;fourth;fifth;sixth;seventh;eighth;ninth;tenth;eleventh;twelfth;"
              u"thirteenth;fourteenth;fifteenth;sixteenth;seventeenth;eighteenth;nineteenth;"
              u"twentieth") +
          1;
    if (day > 0 && tens > 1) day += 10 * tens;
    if (day == 0 && c.Eat(u"thirtieth")) day = 30;
  }
  if (day > 0) cursor = c;
  return day;
}

// Closes an open year by the 2024 or "next year" that follows.
bool ReadEnglishYear(Cursor& cursor, Date& date, const Reference& reference) {
  Cursor c = cursor;
  c.Eat(u",|of|-");
  c = c.AfterBlanks();
  if (const int shift = c.Pick(kEnglishShifts); shift >= 0) {
    if (!c.Eat(u"year")) return false;
    date.Within(Whole(Unit::kYear, reference.today, shift - 1));
  } else {
    const auto year = ReadDigits(c, 4);
    if (!year || year->value < 1000 || year->value >= 2200 || SeesMeasure(c)) return false;
    date.Within(Months(year->value, 1, 12));
  }
  cursor = c;
  return true;
}

std::optional<Date> ReadEnglishMonth(Cursor& cursor, const Reference& reference) {
  Cursor c = cursor;
  int day = ReadEnglishDay(c);
  if (Cursor end = c;
      day > 0 && end.Eat(kRangeMarks) && ReadEnglishDay(end) > day && end.Sees(kEnglishMonths)) {
    // In "3-5 March" the month comes last, so the range is read here.
    c.Eat(kRangeMarks);
    const int last = ReadEnglishDay(c), month = c.Pick(kEnglishMonths) + 1;
    Date date = Date::Yearly(
        [=](int year) {
          return DateOf(year, month, last) ? Part(Months(year, month), day, last) : Days();
        },
        true);
    ReadEnglishYear(c, date, reference);
    cursor = c;
    return date;
  }
  if (day > 0) c.Eat(u"of|-");
  const bool verb = c.Sees(u"may|march|mar|jan|sep|dec|august|april|june");
  const int month = c.Pick(kEnglishMonths) + 1;
  if (month == 0) return {};
  if (Cursor after = c; day == 0) {
    after.Eat(u".|the");
    day = ReadEnglishDay(after);
    if (day > 0) c = after;
  }
  Date date = Date::Yearly(
      [=](int year) { return day > 0 ? DateOf(year, month, day) : Months(year, month); }, true);
  if (!ReadEnglishYear(c, date, reference) && day == 0 && verb && !reference.ends_range &&
      !cursor.Follows(u"in|of|by|since|until|from|before|after|during")) {
    return {};
  }
  cursor = c;
  return date;
}

// "next week", "the month" after "end of", or a month by name.
std::optional<Date> ReadEnglishPeriod(Cursor& cursor, const Reference& reference, bool after_of) {
  Cursor c = cursor;
  if (after_of) c.Eat(u"the");
  const int shift = c.Pick(kEnglishShifts);
  if (shift < 0 && !after_of) return {};
  if (const int unit = c.Pick(u"day;week;month;quarter;year");
      unit > 0 || (unit == 0 && shift < 0)) {
    cursor = c;
    return Date{.days = Whole(static_cast<Unit>(unit), reference.today, shift < 0 ? 0 : shift - 1)};
  }
  return after_of ? ReadEnglishMonth(cursor, reference) : std::nullopt;
}

// "end of the month", "second Tuesday of March", "15th of next month".
std::optional<Date> ReadEnglishPart(Cursor& cursor, const Reference& reference) {
  Cursor c = cursor;
  Selector part;
  if (const int edge = c.Pick(u"start|beginning|first day;end|last day"); edge >= 0) {
    part = edge == 0 ? FirstDay : LastDay;
  } else {
    const int n = c.Eat(u"last") ? -1 : ReadEnglishDay(c);
    const int weekday = n == 0 ? 0 : ReadEnglishWeekday(c);
    if (weekday == 0 && (n <= 0 || !IsLetter(c.Peek(-1)))) return {};
    part = [=](Period days) {
      return weekday > 0 ? NthWeekday(days, n, weekday) : Part(days, n, n);
    };
  }
  auto date = c.Eat(u"of|in") ? ReadEnglishPeriod(c, reference, true) : std::nullopt;
  if (!date) return {};
  cursor = c;
  return date->Narrow(part);
}

std::optional<Date> ReadEnglishWeekPart(Cursor& cursor, const Reference& reference) {
  Cursor c = cursor;
  const bool coming = c.Sees(u"coming|this coming");
  int shift = c.Pick(kEnglishShifts);
  if (shift >= 0 && c.Eat(u"week")) c.Eat(u"on");
  const bool of_week = c.Follows(u"week|on");
  const bool short_form = c.Sees(u"sat|sun|wed|mon");
  const int weekday = ReadEnglishWeekday(c);
  if (weekday == 0 && !c.Eat(u"weekend")) return {};
  if (Cursor after = c; shift < 0) {
    // In "Tue, 5 March" the date says it all.
    after.Eat(u",");
    if (auto date = ReadEnglishMonth(after, reference)) {
      cursor = after;
      return date;
    }
    after = c;
    after.Eat(u"of");
    const int week = after.Pick(kEnglishShifts);
    if (week >= 0 && after.Eat(u"week")) {
      shift = week;
      c = after;
    }
  }
  Date date = Date::Open(Unit::kWeek, [weekday](Period week) {
    return weekday > 0 ? Part(week, weekday, weekday) : Part(week, 6, 7);
  });
  date.evident = !short_form || shift >= 0;
  if (shift == 0 && weekday > 0 && !of_week && !c.Follows(u"week")) {
    // "Last Monday" is the latest one before today.
    date.Within({});
    if (reference.today)
      date.days = NthWeekday(Period{*reference.today - 7, *reference.today - 1}, 1, weekday);
  } else if (shift >= 0 && !coming) {
    date.Within(Whole(Unit::kWeek, reference.today, shift - 1));
  }
  cursor = c;
  return date;
}

// "in three days", "two weeks ago".
std::optional<Date> ReadEnglishCounted(Cursor& cursor, const Reference& reference) {
  Cursor c = cursor;
  const int before = c.Pick(u"in|within;past|last;next");
  auto count = ReadNumeral(c);
  if (!count && c.Eat(u"a")) count = Numeral{.value = kOne};
  if (!count || count->value > kOne * 1000) return {};
  const bool working = c.Eat(u"business|working");
  const int unit = c.Pick(kEnglishPeriods);
  if (unit < 0) return {};
  const int after = c.Pick(u"ago;later|from now|from today");
  if (before < 0 && after < 0) return {};
  Date date{.counted = true};
  if (!working && count->exact && 2 * count->value % kOne == 0) {
    const int halves = static_cast<int>(2 * count->value / kOne);
    date.days =
        Offset(reference, static_cast<Unit>(unit), before == 1 || after == 0 ? -halves : halves);
  }
  if (date.days && before > 0)
    (before == 1 ? date.days->last : date.days->first) = *reference.today;
  cursor = c;
  return date;
}

}  // namespace

int ReadEnglishWeekday(Cursor& cursor) {
  return cursor.Pick(
             u"monday|mon;tuesday|tue|tues;wednesday|wed;thursday|thu|thur|thurs;friday|fri;"
             u"saturday|sat;sunday|sun") +
         1;
}

std::optional<Date> ReadEnglishDate(Cursor& cursor, const Reference& reference) {
  if (!IsAlphanumeric(cursor.AfterBlanks().Peek())) return {};
  if (const int day = cursor.Pick(u"day before yesterday|the day before "
                                  u"yesterday;yesterday;today|eod|cob|close of business;"
                                  u"tomorrow|tmr|tmrw;day after tomorrow|the day after tomorrow");
      day >= 0) {
    // "EOD Friday" is on Friday.
    if (day == 2 && !cursor.Follows(u"today")) {
      Cursor c = cursor;
      auto date = c.Sees(u"eod|cob|close") ? std::nullopt : ReadEnglishDate(c, reference);
      if (date) {
        cursor = c;
        return date;
      }
    }
    cursor.Eat(u"eod|cob");
    return Date{.days = Whole(Unit::kDay, reference.today, day - 2)};
  }
  if (const int unit = cursor.Pick(u"eow;eom;eoq;eoy"); unit >= 0) {
    return Date{.days = LastDay(Whole(static_cast<Unit>(unit + 1), reference.today))};
  }
  std::optional<Date> date = ReadEnglishPart(cursor, reference);
  if (!date) date = ReadEnglishWeekPart(cursor, reference);
  if (!date) date = ReadEnglishPeriod(cursor, reference, false);
  if (!date) date = ReadEnglishCounted(cursor, reference);
  if (!date) date = ReadEnglishMonth(cursor, reference);
  if (date) return date;
  Cursor c = cursor;
  if (IsLetter(c.AfterBlanks().Peek())) {
    // A festival or a quarter.
    date = ReadChineseDate(c, reference);
    if (date && date->select) ReadEnglishYear(c, *date, reference);
  } else if (const int day = ReadEnglishDay(c);
             day > 0 && !IsHan(c.Peek()) &&
             (reference.ends_range ? !reference.chinese && !IsAmong(c.Peek(), u"/-")
                                   : IsLetter(c.Peek(-1)) && cursor.Follows(u"the"))) {
    date = Date::Open(Unit::kMonth, [day](Period month) { return Part(month, day, day); });
    date->evident = false;
  }
  if (date) cursor = c;
  return date;
}

}  // namespace xiyi::analysis::quantities
