#include "analysis/quantities/times.h"

#include "analysis/quantities/numerals.h"
#include "base/format.h"

namespace xiyi::analysis::quantities {
namespace {

constexpr Words kDayParts =
    u"凌晨|半夜|午夜;上午|早上|早晨|清晨|清早|一早|早间|上昼|朝早|早|晨|朝|morning;中午|晌午|午间;"
    u"下午|午后|傍晚|黄昏|下昼|afternoon;晚上|晚间|夜里|夜间|夜晚|深夜|晚|夜|evening|night";
constexpr Words kMeridiems =
    u"am|a.m.|a.m|in the morning;pm|p.m.|p.m|in the afternoon|in the evening;at night";

struct Clock {
  int hour = 0;
  int minute = 0;  // Negative for 差五分.
  int second = -1;
  bool spoken = false;  // On a dial of twelve hours, as 三点 is and 03:00 is not.
  bool bare = false;    // An hour and 点, with nothing else to show that it is a time.
};

std::optional<int> ReadMinutesTo(Cursor& cursor) {
  Cursor c = cursor;
  if (!c.Eat(u"差")) return {};
  const auto count = ReadField(c);
  if (!count) return {};
  const int unit = c.Pick(u"分|分钟;刻");
  cursor = c;
  return -count->value * (unit == 1 ? 15 : 1);
}

// What follows 三点. False if it makes a decimal of it.
bool ReadMinutes(Cursor& cursor, Clock& clock) {
  if (const int word = cursor.Sees(u"整理|整个|半价") ? -1 : cursor.Pick(u"半|半钟;整|钟|钟整");
      word >= 0) {
    clock.minute = word == 0 ? 30 : 0;
    return true;
  }
  if (const auto before = ReadMinutesTo(cursor)) {
    clock.minute = *before;
    return true;
  }
  Cursor c = cursor;
  const bool past = c.Eat(u"过");
  const bool joined = c.Peek() != ' ', zero = ChineseDigit(c.Peek()) == 0;
  const auto count = ReadField(c);
  const int unit = count && !c.Sees(u"分钟|分之") ? c.Pick(u"分;刻|刻钟") : -1;
  const bool implied = count && joined &&
                       (past || zero || count->value >= 10 || count->digits == 2) &&
                       !SeesMeasure(c) && !IsChineseNumeral(c.Peek()) && !c.Sees(u"元|块|%");
  if (unit < 0 && !implied) {
    clock.bare = true;
    return !joined || (!IsDigit(cursor.Peek()) && ChineseDigit(cursor.Peek()) < 0) ||
           cursor.Sees(u"一起|一定|一直");
  }
  clock.minute = count->value * (unit == 1 ? 15 : 1);
  cursor = c;
  if (const auto seconds = ReadField(c); seconds && c.Eat(u"秒")) {
    clock.second = seconds->value;
    cursor = c;
  }
  return true;
}

std::optional<int> ReadAfterColon(Cursor& cursor) {
  Cursor c = cursor;
  c.Advance();
  const auto field = cursor.Peek() == ':' ? ReadDigits(c, 2) : std::nullopt;
  if (!field || field->digits != 2) return {};
  cursor = c;
  return field->value;
}

// A timestamp's fraction and zone are read and left out: its time stays as it is written.
void SkipZone(Cursor& c) {
  if (c.Peek() == '.' && IsDigit(c.Peek(1))) {
    c.Advance();
    ReadDigits(c, 9);
  }
  c.Eat(u"z|utc|gmt");
  Cursor zone = c;
  const auto hours = zone.Eat(u"+|-") ? ReadDigits(zone, 4) : std::nullopt;
  if (hours && (hours->digits == 4 || (ReadAfterColon(zone) && zone.Peek() != ':'))) c = zone;
}

std::optional<int> ReadEnglishHour(Cursor& c) {
  if (const auto field = ReadField(c)) return field->value;
  const int hour = c.Pick(u"one;two;three;four;five;six;seven;eight;nine;ten;eleven;twelve");
  return hour < 0 ? std::nullopt : std::optional(hour + 1);
}

// `expected` says that a part of the day stands before it. `meridiem` is a later "pm" that it
// shares.
std::optional<Clock> ReadClock(Cursor& cursor, bool expected, int& meridiem) {
  Cursor c = cursor;
  Clock clock{.spoken = true};
  const auto minutes_to = ReadMinutesTo(c);
  const int english = c.Pick(u"half past;quarter past|a quarter past;quarter to|a quarter to");
  const bool padded = c.AfterBlanks().Peek() == '0';
  const auto hour = ReadEnglishHour(c);
  if (!hour) return {};
  clock.hour = *hour;
  if (const auto minute = ReadAfterColon(c)) {
    clock.minute = *minute;
    clock.spoken = false;
    clock.second = ReadAfterColon(c).value_or(-1);
    if (clock.second >= 0 || c.Peek() == 'z') SkipZone(c);
    if (clock.hour > 24 || clock.minute > 59) return {};
    if (c.Peek() == u'分' && !IsHan(c.Peek(1))) c.Advance();
  } else if (!c.Sees(u"时间|时候|时代|时期|点点|点赞|点击") && c.Eat(u"点|时")) {
    clock.spoken = c.Peek(-1) == u'点' && !padded;
    if (!ReadMinutes(c, clock) && !expected) return {};
    if (minutes_to) clock = {.hour = *hour, .minute = *minutes_to, .spoken = true};
  } else if (english >= 0) {
    clock.minute = std::array{30, 15, -15}[english];
  } else if (!c.Eat(u"o'clock") && !c.Sees(kMeridiems)) {
    // The 3 of 3到5点, 3-5pm or "at 3".
    Cursor end = c;
    const bool ranged = end.Eat(kRangeMarks) && ReadEnglishHour(end);
    if (ranged) {
      ReadAfterColon(end);
      meridiem = end.Pick(kMeridiems);
    }
    const bool at = cursor.Follows(u"at") && !SeesMeasure(c) && !IsAlphanumeric(c.Peek()) &&
                    !IsDigit(c.Peek(1)) && c.Peek() != '%';
    if (!at && (!ranged || (meridiem < 0 && !end.Eat(u"点|时")))) return {};
    clock.bare = at && !ranged;
  }
  if (const int own = c.Pick(kMeridiems); own >= 0) meridiem = own;
  cursor = c;
  return clock;
}

int HourOfDay(const Clock& clock, DayPart part) {
  const int hour = clock.hour;
  if (hour > 12) return hour;
  switch (part) {
    case DayPart::kNone:
      return clock.spoken && hour >= 1 && hour <= 6 ? hour + 12 : hour;
    case DayPart::kSmallHours:
      return hour % 12;
    case DayPart::kMorning:
      return hour;
    case DayPart::kNoon:
      return hour <= 5 ? hour + 12 : hour;
    case DayPart::kAfternoon:
      return hour % 12 + 12;
    case DayPart::kNight:
      return hour % 12 + (hour % 12 <= 4 ? 24 : 12);
  }
  return hour;
}

}  // namespace

std::optional<Time> ReadTime(Cursor& cursor, bool dated, const Time* start) {
  Cursor c = cursor;
  if (const int word = c.Pick(u"noon|midday|12 noon;midnight"); word >= 0) {
    cursor = c;
    return Time{.seconds = word == 0 ? kSecondsInDay / 2 : kSecondsInDay};
  }
  Time time;
  if (dated && IsAmong(c.Peek(-1), u"今明昨") &&
      c.Sees(u"早上线|早上班|早上门|晚上线|晚上班|晚上门")) {
    cursor.Advance();
    return Time{.part = cursor.Peek(-1) == u'早' ? DayPart::kMorning : DayPart::kNight};
  }
  const bool midnight = c.Sees(u"半夜|午夜");
  time.part = static_cast<DayPart>(c.Eat(u"正午") ? 3 : c.Pick(kDayParts) + 1);
  const bool has_part = time.part != DayPart::kNone;
  // A lone 早 or 晚 needs a clock, or the 今 or 明 before it.
  const bool lone = has_part && c.position() == cursor.AfterBlanks().position() + 1 &&
                    !(dated && IsAmong(cursor.Peek(-1), u"前昨琴寻今明听后当"));
  if (lone && c.Sees(u"一点|1点点")) return {};
  const Cursor after_part = c;
  if (has_part) c.Eat(u"的|at|上");
  int meridiem = -1;
  const Cursor at_clock = c;
  const auto clock = ReadClock(c, has_part, meridiem);
  const bool little = clock && clock->bare && clock->hour == 1 && c.Peek(-2) == u'一' &&
                      ((!has_part && !dated && start == nullptr) || c.Sees(u"都|也|儿|事"));
  if (!clock || little) {
    if (!has_part || (lone && (!dated || IsHan(after_part.Peek())))) return {};
    cursor = after_part;
    time.evident = dated;
    return time;
  }
  if (clock->bare && !has_part && start == nullptr) {
    if (cursor.Follows(u"第|以下|这|有|几") || c.Sees(u"建议|意见|要求|原因|问题|理由|内容|看法") ||
        clock->hour > 24)
      return {};
    time.evident = dated || IsDigit(at_clock.AfterBlanks().Peek()) ||
                   c.Sees(u"前|之前|以前|后|以后|之后|左右|到|至|多");
  }
  if (meridiem >= 0)
    time.part = std::array{DayPart::kSmallHours, DayPart::kAfternoon, DayPart::kNight}[meridiem];
  if (midnight && clock->hour >= 9) time.part = DayPart::kNight;
  const bool inherits = start != nullptr && start->seconds && time.part == DayPart::kNone && !dated;
  const int rest = 60 * clock->minute + std::max(clock->second, 0);
  int seconds = 3600 * (inherits ? clock->hour : HourOfDay(*clock, time.part)) + rest;
  // The end of a range is the first such time after its start.
  const bool dial =
      clock->hour <= 12 && (clock->spoken || (start != nullptr && start->part != DayPart::kNone));
  while (inherits && seconds <= *start->seconds)
    seconds += dial ? kSecondsInDay / 2 : kSecondsInDay;
  time.impossible =
      clock->hour > 24 || std::abs(clock->minute) > 59 || clock->second > 59 || seconds < 0;
  if (!time.impossible) time.seconds = seconds;
  time.has_seconds = clock->second >= 0;
  cursor = c;
  return time;
}

bool ReadHoursFromNow(Cursor& cursor) {
  Cursor c = cursor;
  if (!ReadNumeral(c) && !c.Sees(u"半")) return false;
  c.Eat(u"个|个半|半|半个|个多");
  if (!c.Eat(u"小时|钟头|分钟|刻钟|hour|hours|minute|minutes") ||
      !c.Eat(u"前|后|内|之前|之后|之内|以前|以后|以内|ago|later"))
    return false;
  cursor = c;
  return true;
}

std::string IsoTime(const Time& time) {
  const int seconds = *time.seconds % kSecondsInDay;
  std::string text =
      Formatted("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (!time.has_seconds) text.resize(5);
  return text;
}

}  // namespace xiyi::analysis::quantities
