#include "analysis/quantities/dates.h"
#include "analysis/quantities/lunar.h"
#include "analysis/quantities/numerals.h"

namespace xiyi::analysis::quantities {
namespace {

enum class Rule { kSolar, kLunar, kLunarEve, kTerm, kWeekday, kEaster };

// Words in a second group are often something else.
struct Festival {
  Words words;
  Rule rule;
  int month = 0;  // Or the solar term.
  int day = 0;    // Or which of the weekdays it is.
  int weekday = 0;
  int days_after = 0;
};

using enum Rule;

constexpr Festival kFestivals[] = {
    {u"元旦|元旦节|new year's day|new years day;新年|new year", kSolar, 1, 1},
    {u"情人节|valentine's day|valentines day", kSolar, 2, 14},
    {u"妇女节|三八节|三八妇女节|国际妇女节|女神节|women's day", kSolar, 3, 8},
    {u"女生节", kSolar, 3, 7},
    {u"植树节", kSolar, 3, 12},
    {u"消费者权益日", kSolar, 3, 15},
    {u"愚人节|april fools' day|april fool's day", kSolar, 4, 1},
    {u"劳动节|五一节|五一劳动节|国际劳动节|五一国际劳动节|五一|may day", kSolar, 5, 1},
    {u"青年节|五四青年节", kSolar, 5, 4},
    {u"护士节", kSolar, 5, 12},
    {u"儿童节|六一节|六一儿童节|国际儿童节|children's day;六一", kSolar, 6, 1},
    {u"618大促|618购物节|六一八;618", kSolar, 6, 18},
    {u"建党节|七一建党节", kSolar, 7, 1},
    {u"建军节|八一建军节", kSolar, 8, 1},
    {u"教师节", kSolar, 9, 10},
    {u"国庆|国庆节|十一国庆节|十一国庆;十一", kSolar, 10, 1},
    {u"万圣夜|万圣节|万圣节前夜|halloween", kSolar, 10, 31},
    {u"双十一|双11|光棍节|singles' day|singles day", kSolar, 11, 11},
    {u"双十二|双12", kSolar, 12, 12},
    {u"平安夜|圣诞夜|christmas eve", kSolar, 12, 24},
    {u"圣诞节|圣诞|耶诞节|christmas|christmas day|xmas", kSolar, 12, 25},
    {u"boxing day", kSolar, 12, 26},
    {u"跨年夜|new year's eve|new years eve", kSolar, 12, 31},
    {u"春节|农历新年|chinese new year|lunar new year|spring festival;过年|新春", kLunar, 1, 1},
    {u"元宵节|上元节|lantern festival;元宵", kLunar, 1, 15},
    {u"龙抬头|春龙节", kLunar, 2, 2},
    {u"上巳节", kLunar, 3, 3},
    {u"端午|端午节|端阳节|dragon boat festival", kLunar, 5, 5},
    {u"七夕|七夕节|七夕情人节|乞巧节", kLunar, 7, 7},
    {u"中元节|盂兰盆节|七月半|鬼节", kLunar, 7, 15},
    {u"中秋|中秋节|mid-autumn festival", kLunar, 8, 15},
    {u"重阳节;重阳", kLunar, 9, 9},
    {u"寒衣节", kLunar, 10, 1},
    {u"下元节", kLunar, 10, 15},
    {u"腊八节|腊八", kLunar, 12, 8},
    {u"北方小年|小年夜;小年", kLunar, 12, 23},
    {u"南方小年", kLunar, 12, 24},
    {u"除夕|除夕夜|大年三十|年三十|大年夜", kLunarEve, 1, 1},
    {u"母亲节|mother's day|mothers day", kWeekday, 5, 2, 7},
    {u"父亲节|father's day|fathers day", kWeekday, 6, 3, 7},
    {u"感恩节|thanksgiving|thanksgiving day", kWeekday, 11, 4, 4},
    {u"黑色星期五|black friday;黑五", kWeekday, 11, 4, 4, 1},
    {u"网络星期一|cyber monday", kWeekday, 11, 4, 4, 4},
    {u"memorial day", kWeekday, 5, -1, 1},
    {u"labor day", kWeekday, 9, 1, 1},
    {u"复活节|easter|easter sunday", kEaster},
    {u"耶稣受难日|good friday", kEaster, 0, 0, 0, -2},
    {u"寒食节", kTerm, 6, 0, 0, -1},
    {u"小寒", kTerm, 0},
    {u"大寒", kTerm, 1},
    {u"立春", kTerm, 2},
    {u"雨水节气;雨水", kTerm, 3},
    {u"惊蛰", kTerm, 4},
    {u"春分", kTerm, 5},
    {u"清明节|清明", kTerm, 6},
    {u"谷雨", kTerm, 7},
    {u"立夏", kTerm, 8},
    {u"小满节气;小满", kTerm, 9},
    {u"芒种", kTerm, 10},
    {u"夏至", kTerm, 11},
    {u"小暑", kTerm, 12},
    {u"大暑", kTerm, 13},
    {u"立秋", kTerm, 14},
    {u"处暑", kTerm, 15},
    {u"白露节气;白露", kTerm, 16},
    {u"秋分", kTerm, 17},
    {u"寒露", kTerm, 18},
    {u"霜降", kTerm, 19},
    {u"立冬", kTerm, 20},
    {u"小雪节气;小雪", kTerm, 21},
    {u"大雪节气;大雪", kTerm, 22},
    {u"冬至|冬至节", kTerm, 23},
};

// The Gregorian computus.
Day Easter(int year) {
  const int golden = year % 19, century = year / 100;
  const int epact = (century - century / 4 - (8 * century + 13) / 25 + 19 * golden + 15) % 30;
  const int full_moon = epact - (epact == 29 || (epact == 28 && golden > 10) ? 1 : 0);
  const Day day = DateOf(year, 3, 21)->first + full_moon;
  return day + 7 - WeekdayOf(day) % 7;
}

Days FestivalDay(const Festival& festival, int year) {
  switch (festival.rule) {
    case kSolar:
      return DateOf(year, festival.month, festival.day);
    case kLunar:
      return Part(LunarMonth(year, festival.month), festival.day, festival.day);
    // A year's 除夕 is the eve of that year's 春节.
    case kLunarEve:
      return LastDay(LunarMonth(year - 1, 12));
    case kTerm:
      return SolarTerm(year, festival.month);
    case kWeekday:
      return NthWeekday(Months(year, festival.month), festival.day, festival.weekday);
    case kEaster:
      return OneDay(Easter(year));
  }
  return {};
}

}  // namespace

std::optional<Date> ReadFestival(Cursor& cursor) {
  Cursor c = cursor;
  const Festival* festival = c.Lookup<kFestivals>();
  if (festival == nullptr) return {};
  // Streets, schools and goods are named after festivals.
  if (c.Sees(u"路|街|大道|广场|公园|小区|中学|小学|村|粥|蒜|树|老人|快乐|上河图")) return {};
  const bool sure =
      c.Sees(u"假期|长假|小长假|放假|期间|当天|那天|节气|黄金周|之前|以前|之后|以后|前后");
  if ((IsChineseNumeral(c.Peek(-1)) || IsDigit(c.Peek(-1))) && !sure &&
      (SeesMeasure(c) || IsChineseNumeral(c.Peek()) || IsAlphanumeric(c.Peek()) ||
       c.Sees(u"块|元|点|月|号|日|.") || cursor.Peek(-1) == u'第')) {
    return {};
  }
  Date date = Date::Yearly(
      [festival](int year) {
        const Days day = FestivalDay(*festival, year);
        return day ? OneDay(day->first + festival->days_after) : day;
      },
      false);
  date.evident = cursor.Pick(festival->words) == 0 || sure;
  date.lunar = festival->rule == kLunar || festival->rule == kLunarEve;
  cursor.Eat(u"节气");
  return date;
}

}  // namespace xiyi::analysis::quantities
