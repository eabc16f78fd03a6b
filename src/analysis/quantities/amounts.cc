#include "analysis/quantities/amounts.h"

#include <algorithm>
#include <utility>

#include "analysis/quantities/moments.h"
#include "analysis/quantities/numerals.h"

namespace xiyi::analysis::quantities {
namespace {

struct Currency {
  Words words;
  std::string_view code;
};

// Those that stand before or after a number.
constexpr Currency kCurrencies[] = {
    {u"¥|rmb|rmb¥|cny|人民币|yuan", "CNY"},
    {u"$|us$|usd|美元|美金|美刀|dollar|dollars|us dollars|buck|bucks", "USD"},
    {u"€|eur|欧元|euro|euros", "EUR"},
    {u"£|gbp|英镑|镑|pounds sterling|quid", "GBP"},
    {u"jpy|jp¥|日元|日圆|日币|円|yen", "JPY"},
    {u"hk$|hkd|港币|港元|港纸|hong kong dollars", "HKD"},
    {u"nt$|ntd|twd|台币|新台币", "TWD"},
    {u"mop$|澳门元|澳门币|葡币", "MOP"},
    {u"₩|krw|韩元|韩币|韩圆", "KRW"},
    {u"s$|sgd|新加坡元|新币|singapore dollars", "SGD"},
    {u"a$|au$|aud|澳元|澳币|澳大利亚元|australian dollars", "AUD"},
    {u"c$|ca$|cad|加元|加币|加拿大元|canadian dollars", "CAD"},
    {u"nz$|nzd|纽币|新西兰元", "NZD"},
    {u"chf|瑞士法郎|瑞郎|swiss francs", "CHF"},
    {u"₽|卢布|rubles|roubles", "RUB"},
    {u"₹|inr|印度卢比", "INR"},
    {u"฿|thb|泰铢|baht", "THB"},
    {u"₫|vnd|越南盾", "VND"},
    {u"myr|林吉特|令吉|马币|ringgit", "MYR"},
    {u"idr|印尼盾|印尼卢比", "IDR"},
    {u"aed|迪拉姆", "AED"},
    {u"r$|brl|雷亚尔", "BRL"},
};

// A number with what stands around it.
struct Term {
  Numeral numeral;
  std::string_view currency{};
  bool named = false;  // The currency is stated, rather than taken from 元 or 块.
  bool measured = false;
  bool doubtful = false;

  bool bare() const { return currency.empty() && !measured; }
  void Add(Decimal more) {
    numeral.value += more;
    numeral.upper += more;
  }
};

// Reads 角, 分 and their like after a whole unit. `place` is the worth of a digit with no unit.
void ReadChange(Cursor& cursor, Term& term, Decimal place) {
  for (Decimal above = place * 10; above > kOne / 100;) {
    Cursor c = cursor;
    if (c.Peek() == u'又') c.Advance();
    const bool zero = ChineseDigit(c.Peek()) == 0 && !IsAmong(c.Peek(1), u"角分");
    if (zero) c.Advance();
    const bool joined = c.Peek() != ' ';
    const auto field = ReadField(c);
    if (!field) return;
    const int unit = c.Sees(u"分钟|分之") ? -1 : c.Pick(u"角|毛;分|美分|便士|cents");
    Decimal worth = unit == 0 ? kOne / 10 : kOne / 100;
    if (unit < 0) {
      // In 五块一斤 and 十块三个 the digit counts goods.
      if (!joined || SeesMeasure(c) || IsChineseNumeral(c.Peek()) ||
          (c.Peek() == '.' && IsDigit(c.Peek(1))) || c.Sees(u"块|元|点|号|月|日|%") ||
          (c.Peek(-1) == u'一' && c.Sees(u"起|共|直|定|般|样|下|些|小|大"))) {
        // But 三块五一斤 has both.
        if (!joined || field->digits == 2 || field->value > 9 || ChineseDigit(c.Peek()) < 1) return;
        Cursor goods = c;
        goods.Advance();
        if (!SeesMeasure(goods)) return;
      }
      if (field->digits < 2 && field->value < 10 && !zero) worth = above / 10;
    }
    if (worth * field->value >= above) return;
    term.Add(worth * field->value);
    cursor = c;
    if (unit < 0) return;
    above = worth;
  }
}

void ReadCurrencyAfter(Cursor& c, Term& term) {
  const bool lone_one = c.Peek(-1) == u'一' && term.numeral.value == kOne;
  const size_t start = c.position();
  Cursor after = c;
  const int unit = c.Sees(u"元旦|元宵|毛巾|毛衣|角度|角色")
                       ? -1
                       : after.Pick(u"元|圆|块|蚊;角|毛;分;美分|cent|cents;便士|pence");
  if (unit == 0) {
    c = after;
    if (c.Eat(u"半")) {
      term.Add(kOne / 2);
    } else if (!c.Sees(u"多少") && c.Eat(u"多|几")) {
      term.numeral.exact = false;
    } else {
      ReadChange(c, term, kOne / 10);
    }
    // 一块 also means "together".
    term.doubtful = lone_one && c.Peek(-1) == u'块' && c.Peek() != u'钱';
  } else if (unit > 0) {
    Term change = term;
    change.numeral.value /= unit == 1 ? 10 : 100;
    change.numeral.upper /= unit == 1 ? 10 : 100;
    if (unit == 1) ReadChange(after, change, kOne / 100);
    // 三角形 and 十分 are no money.
    const bool unsure = unit == 2 || (after.Peek(-1) == u'角' && IsHan(after.Peek()));
    if (unsure && !term.named && !after.Sees(u"钱|整|人民币")) return;
    term = change;
    c = after;
    if (unit >= 3) term.currency = unit == 3 ? "USD" : "GBP";
  }
  if (unit >= 0) {
    c.Eat(u"钱");
    if (term.currency.empty()) term.currency = "CNY";
  }
  after = c;
  const Currency* currency = after.Lookup<kCurrencies>();
  // A sign before digits belongs to them.
  if (currency != nullptr && (!IsDigit(after.Peek()) || IsHan(after.Peek(-1)))) {
    c = after;
    if (!term.named || term.currency == "USD" || term.currency == "CNY")
      term.currency = currency->code;
    term.named = true;
    after.Eat(u"and");
    if (Cursor cents = after; unit < 0) {
      const auto count = ReadNumeral(cents);
      if (count && count->value < kOne * 100 && cents.Eat(u"cent|cents|美分|便士|pence")) {
        term.Add(count->value / 100);
        c = cents;
      }
    }
  }
  if (c.position() > start && IsAmong(c.Peek(), u"整正") &&
      (!IsHan(c.Peek(1)) || (c.Peek() == u'整' && !c.Sees(u"整个|整体|整理|整箱|整套")))) {
    c.Advance();
  }
}

bool ReadMinus(Cursor& c) {
  if (c.Peek() == '-' && (IsAlphanumeric(c.Peek(-1)) || c.Peek(-1) == '-' || c.Peek(1) == ' '))
    return false;
  // There 负 means to bear, or ends another word.
  if (c.Splits(
          u"自负|担负|肩负|背负|身负|各负|应负|需负|须负|要负|共负|方负|人负|税负|胜负|欺负|正负"))
    return false;
  return c.Peek() != ' ' && c.Eat(u"-|负|零下|minus|negative");
}

std::optional<Term> ReadTerm(Cursor& cursor) {
  Cursor c = cursor.AfterBlanks();
  Term term;
  bool negative = ReadMinus(c);
  if (const Currency* currency = c.Lookup<kCurrencies>()) {
    term.currency = currency->code;
    term.named = true;
    c.Eat(u"¥|$");
    if (!negative) negative = ReadMinus(c);
  }
  if (const auto numeral = ReadNumeral(c)) {
    term.numeral = *numeral;
  } else if (c.Eat(u"半|half a|half an") && (SeesMeasure(c) || c.Sees(u"块钱|dollar"))) {
    term.numeral = {.value = kOne / 2, .upper = kOne / 2};
  } else {
    return {};
  }
  Numeral& numeral = term.numeral;
  if (term.named && c.Peek() == 'm' && numeral.value < kOne * 10'000 && c.Eat(u"m")) {
    numeral.upper = numeral.value *= 1'000'000;
    numeral.multipliers = numeral.last_multiplier = 1'000'000;
  }
  if (Cursor after = c; after.Eat(u"来") && (after.Sees(u"块|元") || SeesMeasure(after))) {
    numeral.exact = false;
    c = after;
  }
  if (!numeral.ratio) ReadCurrencyAfter(c, term);
  if (numeral.ratio && term.named) return {};
  if (term.currency.empty()) {
    if (c.Peek(-1) == u'一' && numeral.value == kOne && c.Eat(u"半")) {
      numeral = {.value = kOne / 2, .upper = kOne / 2, .ratio = true};
    } else if (!numeral.ratio && ReadMeasure(c)) {
      term.measured = true;
      if (!c.Sees(u"半价|半夜") && c.Peek() == u'半') {
        c.Advance();
        term.Add(kOne / 2);
        if (c.Peek(-2) == u'个') ReadMeasure(c);
      }
    }
    term.measured |= numeral.ratio;
  }
  if (negative) numeral.upper = numeral.value = -numeral.value;
  cursor = c;
  return term;
}

// How many characters from here are a code or a phone number: a word, a long run of digits, or
// groups of digits that are no range.
size_t CodeLength(const Cursor& c) {
  ptrdiff_t size = 0;
  int groups = 1, digits = 0, points = 0, run = 0, longest = 0;
  bool letters = false, spaced = false;
  for (;; ++size) {
    const char16_t here = c.Peek(size);
    if (IsDigit(here)) {
      ++digits;
      longest = std::max(longest, ++run);
    } else if (IsLetter(here) || here == '*') {
      letters |= IsDigit(c.Peek(size + 1)) &&
                 (IsLetter(c.Peek(size - 1)) || size == 0 || !IsAmong(here, u"kw*"));
      if (here == '*' && c.Peek(size + 1) != '*' && c.Peek(size - 1) != '*') break;
      letters |= here == '*' && digits > 0;
    } else if (IsAmong(here, u"-_/:.@") && size > 0 && IsAlphanumeric(c.Peek(size + 1))) {
      if (here == '.') {
        ++points;
      } else {
        ++groups;
      }
      letters |= here == '_' || here == '@';
      run = here == '.' ? -100 : 0;
    } else if (here == ' ' && run >= 3 && run <= 6 && IsDigit(c.Peek(size + 1)) &&
               IsDigit(c.Peek(size + 2)) && IsDigit(c.Peek(size + 3)) && size < 32) {
      spaced = true;
      ++groups;
      run = 0;
    } else {
      break;
    }
  }
  const bool zero = c.Peek() == '0' && IsDigit(c.Peek(1));
  const bool grouped = groups > 2 && (!spaced || digits >= 10);
  return letters || zero || grouped || points > groups || longest >= 9 || size > 48 ? size : 0;
}

// Whether the bare number in [begin, end) is where money goes, as in 退100元到8888的卡.
bool IsDestination(const Cursor& start, const Term& low, const Cursor& begin, Cursor end) {
  if (!begin.Follows(u"到|至|to")) return false;
  if (CodeLength(begin.AfterBlanks()) > 0) return true;
  if (end.Sees(u"之间|不等|左右|以内")) return false;
  end.Eat(u"的|这个|那个|这张|那张");
  if (end.Sees(u"卡|银行|储蓄卡|信用卡|账|帐|号|尾号|结尾|手机|支付宝|微信")) return true;
  return !low.currency.empty() &&
         start.Follows(
             u"退|退款|退回|退还|转|转账|充|充值|打|打款|汇|汇款|存|付|提现|退了|转了|充了|"
             u"打了|汇了|存了|付了|send|sent|transfer|transferred|refund|pay|paid");
}

// Makes `low`, which began at `start`, the range from it to what follows, if that is one.
void ReadUpperEnd(Cursor& cursor, Term& low, const Cursor& start) {
  Cursor c = cursor;
  c.Eat(u"(含)|(不含)");
  if (!c.Eat(kRangeMarks) && !(start.Follows(u"between") && c.Eat(u"and"))) return;
  const Cursor begin = c;
  const auto high = ReadTerm(c);
  if (!high || (!low.currency.empty() && high->measured) || (low.measured && !high->measured) ||
      (low.named && high->named && low.currency != high->currency)) {
    return;
  }
  if (high->bare() && IsDestination(start, low, begin, c)) return;
  Decimal from = low.numeral.value;
  if (!low.measured && low.numeral.last_multiplier < high->numeral.last_multiplier &&
      high->numeral.last_multiplier > 10 && !IsAmong(cursor.Peek(-1), u"元块钱")) {
    for (const int64_t shared : {high->numeral.multipliers, high->numeral.last_multiplier}) {
      if (from > 0 && from < high->numeral.value / shared) {
        from *= shared;
        break;
      }
    }
  }
  if (high->numeral.ratio && !low.numeral.ratio) from /= 100;
  if (low.bare() && IsAmong(c.Peek(-1), u"毛角") && high->numeral.value < kOne) from /= 10;
  if (from >= high->numeral.upper) return;
  low.numeral.value = from;
  low.numeral.upper = high->numeral.upper;
  low.numeral.exact &= high->numeral.exact;
  if (!low.named && !high->currency.empty()) low.currency = high->currency;
  low.measured = high->measured;
  low.doubtful = false;
  cursor = c;
}

// Whether a numeral with no unit is part of a word, as in 一起, 统一, 张三 or 陆续.
bool IsPartOfWord(const Cursor& start, const Cursor& end, const Term& term) {
  if (IsLetter(end.Peek()) || start.Peek(-1) == '#') return true;
  if (!IsChineseNumeral(start.Peek()) && !IsAmong(start.Peek(), u"几数")) return false;
  const size_t size = end.position() - start.position();
  if (size == 1 && IsAmong(start.Peek(), u"俩仨")) return start.Follows(u"我|你|他|她|咱|们|伎");
  if (term.numeral.spelled) return size > 4 || start.Peek() == u'幺';
  if (size > 2 || (size == 2 && term.numeral.value >= kOne * 10)) return false;
  return !term.numeral.exact || IsHan(end.Peek()) ||
         (IsHan(start.Peek(-1)) && !start.Follows(u"是|为|共|要|有|到|于|成|剩|加|减"));
}

// Tells which places are in dates and times, which it finds only when first asked.
class MomentMask {
 public:
  MomentMask(const FoldedText& text, ValueType type) : text_(text), type_(type) {}

  // The end of the date or time that holds all of [begin, end), or 0. Asked in the text's order.
  size_t EndOf(size_t begin, size_t end) {
    if (!std::exchange(searched_, true)) moments_ = FindMoments(text_, {});
    while (next_ < moments_.size() && moments_[next_].end <= begin) ++next_;
    if (next_ == moments_.size()) return 0;
    const Moment& moment = moments_[next_];
    const bool counts = type_ == ValueType::kNumber && moment.counted;
    return moment.evident && !counts && moment.begin <= begin && end <= moment.end ? moment.end : 0;
  }

 private:
  const FoldedText& text_;
  ValueType type_;
  bool searched_ = false;
  std::vector<Moment> moments_;
  size_t next_ = 0;
};

}  // namespace

std::vector<Quantity> FindNumbers(ValueType type, const FoldedText& text) {
  std::vector<Quantity> found;
  MomentMask mask(text, type);
  for (Cursor c(text); !c.done();) {
    const Cursor start = c;
    const size_t begin = c.position();
    std::optional<Term> term = c.Peek() == ' ' ? std::nullopt : ReadTerm(c);
    const size_t first_end = c.position();
    if (term) ReadUpperEnd(c, *term, start);
    if (!term || term->currency.empty()) {
      // The digits of a date may run on into what looks like a unit or a range.
      const size_t moment = term ? mask.EndOf(begin, std::min(first_end, begin + 2)) : 0;
      const size_t code = moment == 0 && IsAlphanumeric(start.Peek()) ? CodeLength(start) : 0;
      if (!term || moment > 0 || code > 0) {
        c = start;
        c.Advance(moment > 0 ? moment - begin : std::max<size_t>(code, 1));
        while (IsLetter(c.Peek()) && IsLetter(c.Peek(-1))) c.Advance();
        continue;
      }
    } else if (const size_t moment = mask.EndOf(begin, begin + 1);
               moment > begin && moment < c.position()) {
      // In 周五一百块 the amount begins after the date.
      c = start;
      c.Advance(moment - begin);
      continue;
    }
    const Numeral& numeral = term->numeral;
    if (term->bare() && IsPartOfWord(start, c, *term)) continue;
    if (type == ValueType::kAmount && term->measured) continue;
    if (type == ValueType::kAmount && term->bare() && (start.Peek(-1) == u'第' || c.Sees(u"号")))
      continue;
    Value value;
    if (numeral.exact) {
      value = {.text = DecimalText(numeral.value),
               .end = numeral.upper > numeral.value ? DecimalText(numeral.upper) : "",
               .currency = std::string(type == ValueType::kAmount ? term->currency : ""),
               .numeric = true};
    }
    const bool evident = !term->doubtful && (type == ValueType::kNumber || !term->currency.empty());
    found.push_back({text.Bytes(begin, c.position()), std::move(value), evident});
  }
  return found;
}

}  // namespace xiyi::analysis::quantities
