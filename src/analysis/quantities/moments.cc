#include "analysis/quantities/moments.h"

#include "analysis/quantities/dates.h"
#include "analysis/quantities/numerals.h"

namespace xiyi::analysis::quantities {
namespace {

// What a Chinese date or time may begin with, besides a numeral or a festival. Trying every rule at
// every character would take ten times as long.
constexpr std::u16string_view kInitialCharacters =
    u"大前昨琴寻噚今本即明听后当同次翌第隔上这呢下过再最近未接半几数农阴旧夏公阳去来新闰正冬腊元"
    u"星礼月年季初凌午早清朝晨中晌傍黄晚夜深差";
constexpr auto kMayBeInitial = [] {
  std::array<bool, 4096> table{};
  for (const char16_t c : kInitialCharacters) table[c % table.size()] = true;
  return table;
}();

// A point as it is written.
struct Phrase {
  std::optional<Date> date{};
  std::optional<Time> time{};
  bool counted = false;
};

std::optional<Date> ReadDate(Cursor& c, const Reference& reference) {
  std::optional<Date> date = ReadNumericDate(c, reference);
  const bool latin = IsLetter(c.AfterBlanks().Peek());
  if (!date && !latin) date = ReadChineseDate(c, reference);
  if (!date) date = ReadEnglishDate(c, reference);
  return date;
}

// Reads the weekday in 10月5日(周六), which adds nothing.
bool SkipWeekday(Cursor& cursor) {
  Cursor c = cursor;
  const bool bracket = c.Eat(u"(");
  if (ReadChineseWeekday(c) == 0 && (!bracket || ReadEnglishWeekday(c) == 0)) return false;
  if (bracket && !c.Eat(u")")) return false;
  cursor = c;
  return true;
}

std::optional<Phrase> ReadPhrase(Cursor& c, const Reference& reference, const Time* start) {
  Phrase phrase;
  if (const int word = c.Pick(u"last night;tonight"); word >= 0) {
    phrase = {Date{.days = Whole(Unit::kDay, reference.today, word - 1)},
              Time{.part = DayPart::kNight}};
  } else if (c.Sees(u"this morning|this afternoon|this evening")) {
    c.Eat(u"this");
    phrase.date = Date{.days = OneDay(reference.today)};
  } else if (Cursor clock = c; start == nullptr || !ReadTime(clock, false, start)) {
    // After a time, a number is an hour if it can be one.
    phrase.date = ReadDate(c, reference);
  }
  if (!phrase.date) {
    if (ReadHoursFromNow(c)) return Phrase{.time = Time{}, .counted = true};
    phrase.time = ReadTime(c, false, start);
    if (!phrase.time) return {};
    // English puts the day after the time too.
    if (Cursor after = c; IsLetter(c.AfterBlanks().Peek()) && phrase.time->seconds) {
      after.Eat(u"on");
      const bool tonight = after.Eat(u"tonight");
      phrase.date = tonight ? Date{.days = OneDay(reference.today)} : ReadDate(after, reference);
      if (tonight && *phrase.time->seconds <= kSecondsInDay / 2)
        *phrase.time->seconds += kSecondsInDay / 2;
      if (phrase.date) c = after;
    }
    return phrase;
  }
  if (!c.Follows(u"一|二|三|四|五|六|周日|期日|期天") || c.Sees(u"("))
    phrase.date->evident |= SkipWeekday(c);
  Cursor after = c;
  const bool comma = after.Pick(u",;t|的|at|当天|那天|, at") == 0;
  auto time = ReadTime(after, true, start);
  if (time && (!comma || (!reference.chinese && time->seconds))) {
    const bool tonight = phrase.time && time->part == DayPart::kNone && time->seconds;
    if (tonight && *time->seconds <= kSecondsInDay / 2) *time->seconds += kSecondsInDay / 2;
    phrase.time = time;
    phrase.date->evident = true;
    c = after;
  }
  return phrase;
}

// Whether one of the words begins within the next few characters of the clause.
bool SeesSoon(Cursor c, Words words) {
  for (int i = 0; i < 5 && IsHan(c.Peek()); ++i, c.Advance()) {
    if (c.Sees(words)) return true;
  }
  return false;
}

// Reads the 今 of 至今 or the 现在 of 到现在.
bool ReadPresent(Cursor& c) {
  return !c.Sees(u"今天|今日|今年|今晚|今早") && c.Eat(u"今|现在|目前|如今");
}

// Whether the words around a date show that it has passed, as in 周三买的.
bool IsPast(const Cursor& begin, Cursor end) {
  if (begin.Follows(u"已于|曾于|曾在|早在|自从|已在|已经在|since|was|was on|were on")) return true;
  if (end.Sees(u"前|之前|以前")) return false;
  Cursor since = end;
  since.Eat(u"起|开始");
  since.Eat(u"一直|直");
  if (since.Sees(u"以来|迄今") || (since.Eat(kRangeMarks) && ReadPresent(since))) return true;
  for (int i = 0; i < 8 && (IsHan(end.Peek()) || end.Peek() == ' '); ++i, end.Advance()) {
    if (end.Sees(u"要|会|将|能|再|可以|请|得|准备|打算|计划|到期|截止")) return false;
    if (end.Sees(u"曾")) return true;
    // What is already planned for a day, or true of it, does not put it in the past.
    if (end.Eat(u"已经|已")) {
      return !end.Sees(u"没|无|不|有|是") &&
             !SeesSoon(end,
                       u"约|排|满|订好|订了|订完|定好|定了|预订|预定|确定|说好|来不及|放假|下班|"
                       u"关门|休息|卖完|售罄|抢光");
    }
    Cursor verb = end;
    if (verb.Eat(
            u"买|购买|下|下单|拍|付|付款|支付|交|寄|寄出|发|发货|发出|收|收到|签|签收|退|申请|提交|"
            u"办|办理|充|扣|转|投诉|反馈|反映|联系|报修|打|说") &&
        verb.Eat(u"的|了|过") && !verb.Sees(u"话|来|去|再|就|吧")) {
      // In 下了班过来 and 付了款再发货, 了 only puts one thing before another.
      if (verb.Peek(-1) != u'了') return true;
      const bool leaves = verb.Follows(u"下了") && verb.Sees(u"班|课|学|车|飞机|高铁|火车|夜班");
      if (!leaves) return !SeesSoon(verb, u"再|过来|过去") || SeesSoon(verb, u"再也|再没");
    }
  }
  return false;
}

bool NamesOneTime(const Phrase& phrase) { return phrase.time && phrase.time->seconds; }

// Whether a range starts by `end`. A start that was left open is moved back so that it does.
bool StartBy(std::optional<Day> end, const Date& date, Point& start) {
  if (!end || !start.days || start.days->first <= *end) return true;
  const Days earlier = date.select ? date.Resolve({.today = end}, true) : Days();
  if (earlier) start.days = earlier;
  return earlier.has_value();
}

// Reads the end of a range into `moment`, if there is one and it is not before the start.
void ReadRangeEnd(Cursor& cursor, const Phrase& first, Reference reference, bool between,
                  Moment& moment) {
  Cursor c = cursor;
  c.Eat(u"起");
  if (!c.Eat(kRangeMarks) && !(between && c.Eat(u"and"))) return;
  if (first.date && ReadPresent(c)) {
    if (!StartBy(reference.today, *first.date, moment.from)) return;
    moment.to = Point{.dated = true, .days = OneDay(reference.today)};
    moment.evident = true;
    cursor = c;
    return;
  }
  if (!first.date) c.Eat(u"次日|翌日|第二天");
  reference.ends_range = true;
  reference.lunar = first.date && first.date->lunar;
  if (moment.from.days) reference.start = moment.from.days->first;
  const auto second = ReadPhrase(c, reference, first.time ? &*first.time : nullptr);
  if (!second || (second->date && (!first.date || second->date->counted)) ||
      (!second->date && !first.time))
    return;
  Point to{.dated = moment.from.dated, .days = moment.from.days, .time = second->time};
  if (second->date) {
    to.days = second->date->Resolve(reference, false);
    if (to.days && !StartBy(to.days->last, *first.date, moment.from)) return;
    if (to.days && moment.from.days && NamesOneTime(first) && NamesOneTime(*second) &&
        int64_t{to.days->last - moment.from.days->first} * kSecondsInDay + *to.time->seconds <
            *first.time->seconds) {
      return;
    }
  } else if (NamesOneTime(first) && NamesOneTime(*second) &&
             *to.time->seconds < *first.time->seconds) {
    *to.time->seconds += kSecondsInDay;
  }
  moment.to = to;
  moment.evident |=
      second->date ? second->date->evident || IsHan(c.Peek(-1)) : second->time->evident;
  cursor = c;
}

// Whether a date could begin here, rather than this being the middle of a word, number or code.
bool MayBegin(const Cursor& c) {
  const char16_t here = c.Peek(), before = c.Peek(-1);
  if (IsLetter(here)) return !IsAlphanumeric(before);
  if (IsDigit(here)) {
    if (IsAmong(before, u"-/._")) return !IsAlphanumeric(c.Peek(-2));
    const bool thousands =
        before == ',' && IsDigit(c.Peek(1)) && IsDigit(c.Peek(2)) && !IsDigit(c.Peek(3));
    return before == ':' || thousands ? !IsDigit(c.Peek(-2)) : !IsAlphanumeric(before);
  }
  if (IsChineseNumeral(here)) return !IsChineseNumeral(before);
  // 一周三次 has no Wednesday.
  if (here == u'周') return !IsChineseNumeral(before) && !IsDigit(before);
  if (!IsHan(here)) return false;
  Cursor festival = c;
  return kMayBeInitial[here % kMayBeInitial.size()] || ReadFestival(festival);
}

// The days of a date that goes on from the one before it, as in 9月10号、11号 or 下周三或周四.
Days InList(const Moment& previous, const Cursor& begin, const Date& date) {
  const size_t gap = begin.position() - previous.end;
  const bool joined = (gap == 1 && (begin.Follows(u"、|和|或|及|跟") ||
                                    (date.cycle == Unit::kMonth && begin.Peek(-1) == ','))) ||
                      (gap == 2 && begin.Follows(u"或者|还是|以及"));
  if (!joined || !date.select || !previous.from.days || previous.to) return {};
  const Days days = date.select(*Whole(date.cycle, previous.from.days->first));
  return days && days->first > previous.from.days->last ? days : Days();
}

// The length of the title that begins here, or 0.
size_t TitleLength(const Cursor& c) {
  constexpr int kLongestTitle = 40;
  if (c.Peek() != u'《') return 0;
  for (int i = 1; i <= kLongestTitle && c.Peek(i) != u'《'; ++i) {
    if (c.Peek(i) == u'》') return i + 1;
  }
  return 0;
}

}  // namespace

std::vector<Moment> FindMoments(const FoldedText& text, std::optional<Day> today) {
  std::vector<Moment> moments;
  const Reference reference{.today = today, .chinese = text.has_han()};
  for (Cursor c(text); !c.done();) {
    const Cursor start = c;
    const bool adjoins = !moments.empty() && moments.back().end == c.position() && IsHan(c.Peek());
    const auto phrase = adjoins || MayBegin(c) ? ReadPhrase(c, reference, nullptr) : std::nullopt;
    if (!phrase) {
      c.Advance(std::max<size_t>(TitleLength(c), 1));
      continue;
    }
    const Days listed =
        phrase->date && !moments.empty() ? InList(moments.back(), start, *phrase->date) : Days();
    Moment& moment = moments.emplace_back();
    moment.begin = start.position();
    moment.from = {.dated = phrase->date.has_value(), .time = phrase->time};
    moment.counted = phrase->date ? phrase->date->counted : phrase->counted;
    moment.evident = phrase->date ? phrase->date->evident : phrase->time->evident;
    if (phrase->date) {
      // 每周三 is no one day.
      if (!start.Follows(u"每|每个|每年|每月|每个月|每年的|每月的|每逢|every|each")) {
        moment.from.days =
            listed ? listed
                   : phrase->date->Resolve(reference, phrase->date->select && IsPast(start, c));
      }
    }
    ReadRangeEnd(c, *phrase, reference, start.Follows(u"between"), moment);
    moment.end = c.position();
  }
  return moments;
}

}  // namespace xiyi::analysis::quantities
