#include "analysis/quantities/chinese_offsets.h"

#include "analysis/quantities/chinese_parts.h"
#include "analysis/quantities/numerals.h"

namespace xiyi::analysis::quantities {
namespace {

// Words whose last character only looks like the start of 前天, 上周 and their like.
constexpr Words kOverlaps =
    u"目前|之前|以前|提前|当前|从前|此前|以后|之后|然后|最后|今后|随后|售后|证明|声明|表明|注明|"
    u"聪明|文明|透明|如今|一下|以下|线下|剩下|楼下|马上|晚上|早上|以上|线上|网上|加上|楼上|路上|"
    u"日本|基本|成本|版本|过去|失去|未来|近来|多年|说明日期|通过年|超过年|不过年|经过年";
constexpr Words kLongOverlaps =
    u"基本上|原则上|理论上|实际上|事实上|大体上|大致上|总体上|整体上|名义上|表面上|习惯上|传统上|"
    u"历史上|程度上|情况下|条件下|前提下|状态下";
// Words that take the first character of an overlap for themselves, as 可以 does in 可以下周.
constexpr Words kWordsBeforeOverlaps =
    u"可以|所以|予以|得以|难以|足以|参加|增加|添加|追加|项目|题目|节目|科目|账目|总之|反之|前提|"
    u"自提|应当|相当|自从|因此|为此|如此|虽然|既然|果然|居然|竟然|当然|突然|不然|仍然|依然|销售|"
    u"出售|预售|发售|开售|保证|验证|认证|签证|凭证|份证|一声|代表|报表|发表|关注|备注|论文|比如|"
    u"例如|假如|不如|统一|万一|上线|在线|热线|专线|号线|最早|最晚|官网|大楼|生日|节日|完成|改成|"
    u"换成|变成|调成|新版|不过|通过|经过|超过|损失|丢失|附近|差不多|最多";
// What a period such as 7天内 may count from.
constexpr Words kEvents =
    u"签收|收货|收到|收到货|到货|到手|送达|发货|寄出|购买|购机|下单|付款|支付|成交|激活|开通|注册|"
    u"办理|安装|开票|开封|拆封|签约|生效|到期|过期|逾期|入住|入职|离职|入院|出院|出生|提交|通过|"
    u"成功|完成|结束|之日";

bool Overlaps(const Cursor& cursor, Words words) {
  return cursor.Splits(words) && !cursor.Follows(kWordsBeforeOverlaps);
}

// 这, 上, 下下 and their like before a week, month, quarter or year.
std::optional<int> ReadShift(Cursor& cursor) {
  Cursor c = cursor;
  const int shift = c.Pick(u"上上上;上上|大上;上|前一;这|本|今|呢|当;下|后一;下下|大下;下下下");
  if (shift < 0 || BeginsInsideAWord(cursor)) return {};
  c.Eat(u"个|一个|一");
  cursor = c;
  return shift - 3;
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

}  // namespace

bool BeginsInsideAWord(const Cursor& cursor) {
  Cursor next = cursor;
  next.Advance();
  return Overlaps(cursor, kOverlaps) || next.Follows(kLongOverlaps);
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

std::optional<Date> ReadCounted(Cursor& cursor, const Reference& reference) {
  Cursor c = cursor;
  const int before = c.Pick(u"过|再过;最近|近|过去|过去的|前;未来|未来的|今后|接下来|接下来的");
  if (before == 0 && Overlaps(cursor, u"超过|不过|经过|通过|用过|去过|住过|错过")) return {};
  if (before == 1 && Overlaps(cursor, u"提前|将近|接近|目前|之前|以前")) return {};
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
  // 签收三天内 does not count from today, and 前两天 and 过两天 are loosely meant.
  const bool from_event =
      cursor.Follows(u"后|起|后的") || (before < 0 && after == 1 && cursor.Follows(kEvents));
  const bool unknown = from_event || cursor.Sees(u"前两天|过两天|前一天") ||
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
  if (day < 0 || BeginsInsideAWord(cursor)) return {};
  cursor = c;
  return Date{.days = Whole(Unit::kDay, reference.today, day - 4)};
}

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

}  // namespace xiyi::analysis::quantities
