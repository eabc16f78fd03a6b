#include "analysis/quantities/dates.h"
#include "analysis/quantities/lunar.h"
#include "analysis/quantities/numerals.h"

namespace xiyi::analysis::quantities {
namespace {

constexpr Words kWeekWords = u"周|星期|礼拜";
constexpr Words kLunarWords = u"农历|阴历|旧历|夏历";

// Words whose last character only looks like the start of 前天, 上周 and their like.
constexpr Words kOverlaps =
    u"目前|之前|以前|提前|当前|从前|此前|以后|之后|然后|最后|今后|随后|售后|证明|声明|表明|注明|"
    u"聪明|文明|透明|"
    u"如今|一下|以下|线下|剩下|马上|晚上|早上|以上|线上|网上|加上|日本|基本|成本|版本|过去|失去|"
    u"未来|近来|多年|"
    u"说明日期|通过年|超过年|不过年|经过年";

// Reads a number and its suffix. The start of a range, as in 3到5号, may leave the suffix to the
// end.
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

// The 三 of 周三.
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

// Narrows a week by the 三, 的周三 or 末 that follows it.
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

// Narrows a month, a quarter or a year by the 底, 第二个周三 or 最后一天 that follows it.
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

// 初三, 十五 or 廿八. Without 初 or 廿, a number must not count something.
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

// 这, 上, 下下 and their like before a week, month, quarter or year.
std::optional<int> ReadShift(Cursor& cursor) {
  Cursor c = cursor;
  const int shift = c.Pick(u"上上上;上上|大上;上|前一;这|本|今|呢|当;下|后一;下下|大下;下下下");
  if (shift < 0 || cursor.Splits(kOverlaps)) return {};
  c.Eat(u"个|一个|一");
  cursor = c;
  return shift - 3;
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
    if (cursor.Splits(kOverlaps)) return {};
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

std::optional<Date> ReadShifted(Cursor& cursor, const Reference& reference) {
  Cursor c = cursor;
  // 次月 counts from a date that only a range can give.
  const bool from_start = c.Sees(u"同月|次月");
  const auto shift = from_start ? c.Pick(u"同;次") : ReadShift(c);
  if (!shift || c.Sees(u"周期|周围|周边|周年|月饼|月亮")) return {};
  const int word = c.Pick(u"周|星期|礼拜;月|月份;季度|季");
  if (word < 0) return {};
  const Unit unit = std::array{Unit::kWeek, Unit::kMonth, Unit::kQuarter}[word];
  Date date{.days = Whole(unit, from_start ? reference.start : reference.today, *shift)};
  bool lunar = false;
  if (unit == Unit::kWeek) {
    ReadPartOfWeek(c, date, cursor.Follows(u"从|自"));
  } else if (Cursor after = c;
             const auto day = unit == Unit::kMonth ? ReadDayOfMonth(after, lunar) : std::nullopt) {
    date.Narrow(DayOfMonth(*day));
    if (lunar && !IsAmong(after.Peek(-1), u"日号")) date.days.reset();
    c = after;
  } else {
    ReadPartOfPeriod(c, date, unit);
  }
  cursor = c;
  return date;
}

struct Duration {
  Unit unit = Unit::kDay;
  int halves = 0;
  int upper_halves = 0;
  bool exact = true;
};

std::optional<Duration> ReadDuration(Cursor& cursor) {
  Cursor c = cursor;
  Duration duration;
  if (auto count = ReadNumeral(c)) {
    if (Cursor end = c; end.Eat(kRangeMarks)) {
      const auto high = ReadNumeral(end);
      if (!high || high->upper <= count->value) return {};
      count->upper = high->upper;
      c = end;
    }
    if (count->ratio || count->spelled || count->upper >= kOne * 1001) return {};
    duration.halves = static_cast<int>(2 * count->value / kOne);
    duration.upper_halves = static_cast<int>(2 * count->upper / kOne);
    duration.exact = count->exact && 2 * count->value % kOne == 0;
  } else if (!c.Sees(u"半")) {
    return {};
  }
  const bool classifier = c.Eat(u"个|个多") || c.Sees(u"半");
  if (c.Peek(-1) == u'多') duration.exact = false;
  bool half = c.Eat(u"半|半个");
  const int word = c.Pick(u"天|日|自然日;周|星期|礼拜;月;季度;年;工作日");
  if (word < 0 || ((word == 2 || word == 3) && !classifier && cursor.Peek() != u'两')) return {};
  half |= c.Eat(u"半");
  duration.halves += half ? 1 : 0;
  duration.upper_halves += half ? 1 : 0;
  // Which days are working days is decreed each year.
  if (word == 5 || c.Eat(u"多")) duration.exact = false;
  duration.unit = static_cast<Unit>(word % 5);
  cursor = c;
  return duration;
}

// 三天后, 过两周, 最近一个月.
std::optional<Date> ReadCounted(Cursor& cursor, const Reference& reference) {
  Cursor c = cursor;
  const int before = c.Pick(u"过|再过;最近|近|过去|过去的|前;未来|未来的|今后|接下来|接下来的");
  if (before == 0 && cursor.Splits(u"超过|不过|经过|通过|用过|去过|住过|错过")) return {};
  if (before == 1 && cursor.Splits(u"提前|将近|接近|目前|之前|以前")) return {};
  const auto duration = ReadDuration(c);
  if (!duration) return {};
  const bool day_number = c.Peek(-1) == u'日' && c.Peek(-2) != u'作';
  const int after = c.Pick(u"前|之前|以前;后|之后|以后|内|之内|以内");
  // 15日前 is a deadline.
  if (before < 0 && (after < 0 || (after == 0 && day_number))) return {};
  const int sign = before == 1 || (before < 0 && after == 0) ? -1 : 1;
  const Days near = Offset(reference, duration->unit, sign * duration->halves);
  const Days far = before > 0 ? OneDay(reference.today)
                              : Offset(reference, duration->unit, sign * duration->upper_halves);
  Date date{.counted = true};
  // 签收后三天内 does not count from today, and 前两天 and 过两天 are loosely meant.
  const bool unknown = cursor.Follows(u"后|起|后的") || cursor.Sees(u"前两天|过两天|前一天") ||
                       (before > 0 && duration->upper_halves > duration->halves);
  if (near && far && duration->exact && !unknown) {
    date.days = {std::min(near->first, far->first), std::max(near->first, far->first)};
  }
  cursor = c;
  return date;
}

std::optional<Date> ReadRelativeDay(Cursor& cursor, const Reference& reference) {
  if (const int first = cursor.Pick(u"今明两天|今明天|今明两日;明后天|明后两天|明后两日");
      first >= 0) {
    if (!reference.today) return Date{};
    return Date{.days = Period{*reference.today + first, *reference.today + first + 1}};
  }
  Cursor c = cursor;
  int day = c.Pick(
      u"大大前天;大前天|大前日;前天|前日;昨天|昨日|昨儿|昨儿个|琴日|寻日|噚日;"
      u"今天|今日|今儿|今儿个|本日|即日;明天|明日|明儿|明儿个|听日;后天|后日|后儿;大后天|大后日;"
      u"大大后天");
  if (day >= 0) {
    // Names are made with the written forms.
    if (c.Peek(-1) == u'日' && !c.Sees(u"之前|之后|之内") && c.Sees(u"之|头条|方舟|说法|黄花|期"))
      return {};
    if (c.Sees(u"性")) return {};
  } else if (c.Sees(u"前晚|昨晚|昨夜|昨早|琴晚|寻晚|今晚|今夜|今早|今晨|今朝|明晚|明早|明晨|听晚|"
                    u"听朝|后晚")) {
    // The second character is left to be read as a time of day.
    day = c.Pick(u"前;昨|琴|寻;今;明|听;后") + 2;
  } else if (c.Sees(u"当晚|当夜")) {
    cursor.Eat(u"当");
    return Date{.days = OneDay(reference.start), .evident = false};
  } else if (const int other = c.Pick(u"当天|当日|同日;次日|翌日|第二天|隔天"); other >= 0) {
    cursor = c;
    return Date{.days = Whole(Unit::kDay, reference.start, other), .evident = false};
  }
  if (day < 0 || cursor.Splits(kOverlaps)) return {};
  cursor = c;
  return Date{.days = Whole(Unit::kDay, reference.today, day - 4)};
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

// Moves a day by the 前一天 or 后第三天 after it.
void ReadOffsetAfter(Cursor& cursor, Date& date) {
  Cursor c = cursor;
  c.Eat(u"的");
  const int side = c.Pick(u"前|之前;后|之后");
  if (side < 0) return;
  c.Eat(u"的");
  c.Eat(u"第");
  const auto duration = ReadDuration(c);
  if (!duration) return;
  c.Eat(u"内");
  const int count = (side == 0 ? -1 : 1) * duration->halves / 2;
  date.Narrow([count, duration](Period days) {
    const bool exact =
        duration->exact && duration->halves % 2 == 0 && duration->halves == duration->upper_halves;
    return exact && days.first == days.last ? OneDay(Later(days.first, duration->unit, count))
                                            : Days();
  });
  cursor = c;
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

int ReadChineseWeekday(Cursor& cursor) {
  Cursor c = cursor;
  if (!c.Eat(kWeekWords)) return 0;
  const int weekday = ReadWeekdayDigit(c);
  if (weekday > 0) cursor = c;
  return weekday;
}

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
