#include "analysis/quantities/numerals.h"

#include <algorithm>

namespace xiyi::analysis::quantities {
namespace {

constexpr Decimal kLargest = kOne * kOne * 1'000'000;
constexpr int64_t kWan = 10'000;
constexpr int64_t kYi = 100'000'000;

int64_t Multiplier(char16_t c) {
  switch (c) {
    case u'十':
    case u'拾':
      return 10;
    case u'百':
    case u'佰':
      return 100;
    case u'千':
    case u'仟':
      return 1000;
    case u'万':
      return kWan;
    case u'亿':
      return kYi;
    default:
      return 0;
  }
}

int Tens(char16_t c) { return c == u'廿' ? 20 : c == u'卅' ? 30 : c == u'卌' ? 40 : 0; }

Decimal Times(Decimal value, int64_t factor, Numeral& numeral) {
  if (value <= kLargest / factor) return value * factor;
  numeral.exact = false;
  return 0;
}

int ArabicDigit(char16_t c) { return IsDigit(c) ? c - '0' : -1; }

Decimal ReadDecimalPlaces(Cursor& c, int (*digit)(char16_t), Numeral& numeral) {
  Decimal value = 0;
  for (Decimal place = kOne / 10; digit(c.Peek()) >= 0; c.Advance(), place /= 10) {
    if (place == 0 && digit(c.Peek()) != 0) numeral.exact = false;
    value += place * digit(c.Peek());
  }
  return value;
}

Decimal ReadArabic(Cursor& c, Numeral& numeral) {
  const auto at_group = [&] {
    return c.Peek() == ',' && IsDigit(c.Peek(1)) && IsDigit(c.Peek(2)) && IsDigit(c.Peek(3)) &&
           !IsDigit(c.Peek(4));
  };
  Decimal value = 0;
  for (int run = 0; IsDigit(c.Peek());) {
    value = Times(value, 10, numeral) + kOne * ArabicDigit(c.Peek());
    c.Advance();
    if (++run <= 3 && at_group()) {
      c.Advance();
      run = 0;
    }
  }
  if (c.Peek() == '.' && IsDigit(c.Peek(1))) {
    c.Advance();
    value += ReadDecimalPlaces(c, ArabicDigit, numeral);
  }
  return value;
}

// 点 and its digits, unless they are minutes, as in 三点二十.
std::optional<Decimal> ReadPoint(Cursor& cursor, Numeral& numeral) {
  if (cursor.Peek() != u'点') return {};
  Cursor c = cursor;
  c.Advance();
  const Decimal places =
      ReadDecimalPlaces(c, IsDigit(c.Peek()) ? ArabicDigit : ChineseDigit, numeral);
  if (c.position() == cursor.position() + 1 || IsAmong(c.Peek(), u"十刻")) return {};
  cursor = c;
  return places;
}

bool AreNeighbours(int a, int b) { return a > 0 && (b == a + 1 || (a == 3 && b == 5)); }

std::optional<Numeral> ReadSpelled(Cursor& cursor) {
  Cursor c = cursor;
  Numeral numeral{.spelled = true};
  for (; ChineseDigit(c.Peek()) >= 0 && !IsAmong(c.Peek(), u"两俩仨"); c.Advance()) {
    numeral.value = Times(numeral.value, 10, numeral) + kOne * ChineseDigit(c.Peek());
  }
  if (c.position() < cursor.position() + 3) return {};
  if (const auto places = ReadPoint(c, numeral)) numeral.value += *places;
  cursor = c;
  return numeral;
}

// Digits and multipliers. Of two neighbouring digits it takes the second if `upper`.
std::optional<Numeral> ReadPositional(Cursor& cursor, bool upper) {
  Cursor c = cursor;
  Numeral numeral;
  Decimal yi = 0, wan = 0, section = 0;
  int64_t last = 0;  // The multiplier before this place.
  for (bool first = true;; first = false) {
    const Cursor before = c;
    const bool zero = !first && ChineseDigit(c.Peek()) == 0;
    while (zero && ChineseDigit(c.Peek()) == 0) c.Advance();
    const size_t start = c.position();
    std::optional<Decimal> digit;
    bool single = true;
    if (IsDigit(c.Peek())) {
      digit = ReadArabic(c, numeral);
      single = c.position() == start + 1;
    } else if (Tens(c.Peek()) > 0 && first) {
      section = kOne * Tens(c.Peek());
      last = 10;
      c.Advance();
      continue;
    } else if (c.Peek() == u'几' || (first && c.Peek() == u'数' && Multiplier(c.Peek(1)) > 0)) {
      digit = kOne;
      numeral.exact = false;
      c.Advance();
    } else if (ChineseDigit(c.Peek()) >= 0 &&
               // After a number, 两 is a weight.
               (first || zero || c.Peek() != u'两' || Multiplier(c.Peek(1)) > 0)) {
      const bool pair = AreNeighbours(ChineseDigit(c.Peek()), ChineseDigit(c.Peek(1)));
      digit = kOne * ChineseDigit(c.Peek(pair && upper ? 1 : 0));
      c.Advance(pair ? 2 : 1);
    }
    if (digit && last > 0 && *digit >= kOne * last) {
      c = before;
      break;
    }
    if (digit || (last > 0 && last < kWan)) {
      if (const auto places = ReadPoint(c, numeral)) {
        digit = digit.value_or(0) + *places;
        single = false;
      }
    }
    if ((digit || !first) && IsAmong(c.Peek(), u"多余") && !c.Sees(u"多少|余额|余下|多谢")) {
      numeral.exact = false;
      c.Advance();
    }
    const Cursor after_digit = c;
    const bool arabic = IsDigit(c.Peek(-1));
    if (arabic && Multiplier(c.AfterBlanks().Peek()) >= kWan) c = c.AfterBlanks();
    if ((digit || !first) && c.Peek() == u'个' && c.Peek(1) == u'亿') c.Advance();
    int64_t unit = c.Sees(u"千克|千米|千瓦|千卡") ? 0 : Multiplier(c.Peek());
    if (arabic && !IsLetter(c.Peek(1)) && IsAmong(c.Peek(), u"kw"))
      unit = c.Peek() == 'k' ? 1000 : kWan;
    const Decimal below = section + digit.value_or(0);
    if (unit == kYi && yi == 0 && wan + below > 0) {
      yi = Times(wan + below, kYi, numeral);
      wan = section = 0;
    } else if (unit == kWan && wan == 0 && below > 0) {
      wan = Times(below, kWan, numeral);
      section = 0;
    } else if (unit > 0 && unit < kWan && (last == 0 || unit < last) && (digit || unit == 10)) {
      section += Times(digit.value_or(kOne), unit, numeral);
    } else {
      c = digit || !zero ? after_digit : before;
      if (digit) {
        // A last digit takes the next place down: 两万五 is 25,000.
        section += single && !zero && last > 10 ? *digit * (last / 10) : *digit;
        numeral.multipliers = numeral.last_multiplier = 1;
      }
      break;
    }
    c.Advance();
    numeral.multipliers = digit || unit < kWan ? unit : numeral.multipliers * unit;
    numeral.last_multiplier = last = unit;
  }
  if (c.position() == cursor.position()) return {};
  numeral.value = yi + wan + section;
  cursor = c;
  return numeral;
}

constexpr Words kEnglishScales = u"thousand;million|mn;billion|bn;trillion";
constexpr std::array<int64_t, 4> kEnglishScaleValues = {1000, 1'000'000, 1'000'000'000,
                                                        1'000'000'000'000};
constexpr Words kEnglishUnits =
    u"zero;one;two;three;four;five;six;seven;eight;nine;ten;eleven;twelve;thirteen;fourteen;"
    u"fifteen;sixteen;seventeen;eighteen;nineteen";

int ReadEnglishBelowHundred(Cursor& c) {
  const int tens = c.Pick(u"twenty;thirty;forty;fifty;sixty;seventy;eighty;ninety");
  if (tens < 0) return c.Pick(kEnglishUnits);
  Cursor after = c;
  after.Eat(u"-");
  const int units = after.Pick(kEnglishUnits);
  if (units < 1 || units > 9) return 20 + 10 * tens;
  c = after;
  return 20 + 10 * tens + units;
}

std::optional<Numeral> ReadEnglishNumeral(Cursor& cursor) {
  Numeral numeral;
  const size_t start = cursor.position();
  for (int above = std::ssize(kEnglishScaleValues);;) {
    Cursor c = cursor;
    if (c.position() > start) c.Eat(u"and");
    int group = ReadEnglishBelowHundred(c);
    if (group < 0 && c.position() == start && c.Eat(u"a") &&
        (c.Sees(u"hundred|dozen") || c.Sees(kEnglishScales))) {
      group = 1;
    }
    if (group < 0) break;
    if (c.Eat(u"dozen")) {
      group *= 12;
    } else if (c.Eat(u"hundred")) {
      Cursor after = c;
      after.Eat(u"and");
      const int rest = ReadEnglishBelowHundred(after);
      if (rest > 0) c = after;
      group = 100 * group + std::max(rest, 0);
    }
    Decimal value = kOne * group;
    if (c.Eat(u"and a half")) value += kOne / 2;
    if (Cursor after = c; after.Eat(u"point")) {
      for (Decimal place = kOne / 10; place > 0; place /= 10) {
        const int digit = after.Pick(kEnglishUnits);
        if (digit < 0 || digit > 9) break;
        value += place * digit;
        c = after;
      }
    }
    const int scale = c.Pick(kEnglishScales);
    if (scale >= above) break;
    numeral.multipliers = numeral.last_multiplier = scale < 0 ? 1 : kEnglishScaleValues[scale];
    numeral.value += value * numeral.multipliers;
    cursor = c;
    if (scale < 0) break;
    above = scale;
  }
  if (cursor.position() == start) return {};
  numeral.upper = numeral.value;
  return numeral;
}

std::optional<Numeral> ReadCardinal(Cursor& c) {
  if (IsLetter(c.Peek())) return ReadEnglishNumeral(c);
  Cursor again = c;
  std::optional<Numeral> numeral = ReadSpelled(c);
  if (!numeral) numeral = ReadPositional(c, false);
  if (!numeral) return {};
  const int scale = IsDigit(c.Peek(-1)) ? c.Pick(kEnglishScales) : -1;
  if (scale >= 0) {
    numeral->multipliers = numeral->last_multiplier = kEnglishScaleValues[scale];
    numeral->value = Times(numeral->value, numeral->multipliers, *numeral);
  }
  numeral->upper =
      numeral->spelled || scale >= 0 ? numeral->value : ReadPositional(again, true)->value;
  return numeral;
}

Numeral Divided(Numeral numeral, Decimal denominator) {
  const Decimal whole = denominator / kOne;
  numeral.ratio = true;
  if (whole == 0 || denominator % kOne != 0 || numeral.value % whole != 0 ||
      numeral.upper % whole != 0) {
    numeral.exact = false;
  } else {
    numeral.value /= whole;
    numeral.upper /= whole;
  }
  return numeral;
}

}  // namespace

std::string DecimalText(Decimal value) {
  std::string text;
  Decimal rest = value < 0 ? -value : value;
  for (int place = -15; rest > 0 || place <= 0; ++place, rest /= 10) {
    if (place == 0 && !text.empty()) text += '.';
    if (place >= 0 || rest % 10 != 0 || !text.empty()) text += static_cast<char>('0' + rest % 10);
  }
  if (value < 0) text += '-';
  return {text.rbegin(), text.rend()};
}

int ChineseDigit(char16_t c) {
  switch (c) {
    case u'零':
    case u'〇':
      return 0;
    case u'一':
    case u'壹':
    case u'幺':
      return 1;
    case u'二':
    case u'贰':
    case u'两':
    case u'俩':
      return 2;
    case u'三':
    case u'叁':
    case u'仨':
      return 3;
    case u'四':
    case u'肆':
      return 4;
    case u'五':
    case u'伍':
      return 5;
    case u'六':
    case u'陆':
      return 6;
    case u'七':
    case u'柒':
      return 7;
    case u'八':
    case u'捌':
      return 8;
    case u'九':
    case u'玖':
      return 9;
    default:
      return -1;
  }
}

bool IsChineseNumeral(char16_t c) {
  return ChineseDigit(c) >= 0 || Multiplier(c) > 0 || Tens(c) > 0;
}

std::optional<Numeral> ReadNumeral(Cursor& cursor) {
  Cursor c = cursor.AfterBlanks();
  const char16_t first = c.Peek();
  if (!IsAlphanumeric(first) && !IsChineseNumeral(first) && first != u'几' && first != u'数')
    return {};
  std::optional<Numeral> numeral;
  if (Multiplier(first) > 10 && c.Peek(1) == u'分' && c.Peek(2) == u'之') {
    numeral = Numeral{.value = kOne * Multiplier(first)};
    c.Advance();
  } else {
    numeral = ReadCardinal(c);
    if (!numeral) return {};
    cursor = c;
  }
  if (c.Eat(u"分之")) {
    std::optional<Numeral> numerator = ReadCardinal(c);
    if (!numerator && c.Eat(u"百")) numerator = Numeral{.value = kOne * 100, .upper = kOne * 100};
    if (!numerator) return c.position() > cursor.position() + 2 ? std::nullopt : numeral;
    numeral = Divided(*numerator, numeral->value);
  } else if (const int sign = c.Pick(u"%|percent|per cent;‰"); sign >= 0) {
    numeral = Divided(*numeral, kOne * (sign == 0 ? 100 : 1000));
  } else if (IsDigit(c.Peek(-1)) && c.Peek() == '/' && IsDigit(c.Peek(1))) {
    c.Advance();
    const Decimal denominator = ReadArabic(c, *numeral);
    if (denominator <= numeral->value || denominator > kOne * 100) return numeral;
    numeral = Divided(*numeral, denominator);
  }
  cursor = c;
  return numeral;
}

std::optional<Field> ReadDigits(Cursor& cursor, int most) {
  Field field;
  for (; IsDigit(cursor.Peek(field.digits)); ++field.digits) {
    if (field.digits == most) return {};
    field.value = 10 * field.value + ArabicDigit(cursor.Peek(field.digits));
  }
  if (field.digits == 0) return {};
  cursor.Advance(field.digits);
  return field;
}

std::optional<Field> ReadField(Cursor& cursor) {
  Cursor c = cursor.AfterBlanks();
  std::optional<Field> field = ReadDigits(c, 2);
  if (!field) {
    const int digit = ChineseDigit(c.Peek());
    int tens = Multiplier(c.Peek()) == 10 ? 10 : Tens(c.Peek());
    if (digit < 0 && tens == 0) return {};
    c.Advance();
    if (digit > 0 && Multiplier(c.Peek()) == 10) {
      tens = 10 * digit;
      c.Advance();
    }
    field = Field{.value = tens > 0 ? tens : digit};
    if ((tens > 0 || digit == 0) && ChineseDigit(c.Peek()) > 0) {
      field->value += ChineseDigit(c.Peek());
      c.Advance();
    }
  }
  cursor = c;
  return field;
}

bool ReadMeasure(Cursor& cursor) {
  if (cursor.Sees(u"包邮|包月|包年|封顶|成交|回扣|打底")) return false;
  return cursor.Eat(
      u"个|个人|个月|个小时|个星期|个工作日|个百分点|人|人次|位|名|口|户|家|件|箱|盒|包|袋|瓶|罐|"
      u"桶|杯|碗|盘|份|套|"
      u"台|部|辆|架|艘|张|本|册|页|篇|条|根|支|枝|只|双|对|副|把|顶|颗|粒|片|枚|朵|束|棵|株|头|匹|"
      u"间|栋|幢|层|楼|"
      u"座|桌|席|场|次|遍|趟|回|轮|期|批|笔|单|项|组|卷|捆|板|提|打|扇|面|款|种|类|门|节|章|封|首|"
      u"集|段|道|票|"
      u"股|注|倍|折|成|级|星|岁|周岁|天|晚|夜|周|星期|年|小时|钟头|分钟|分|秒|秒钟|米|厘米|毫米|"
      u"千米|"
      u"公里|公分|里|"
      u"英里|寸|英寸|尺|码|方|平|平方|平米|平方米|平方公里|立方|立方米|亩|公顷|斤|公斤|克|千克|"
      u"毫克|吨|两|磅|"
      u"升|毫升|度|摄氏度|瓦|千瓦|伏|毫安|千卡|㎡|℃|°c|kg|g|mg|km|m|cm|mm|ml|l|kw|kwh|mah|gb|mb|tb|"
      u"lb|lbs|oz|"
      u"pcs|piece|pieces|item|items|unit|units|box|boxes|people|person|persons|times|day|days|"
      u"night|nights|week|weeks|month|months|year|years|hour|hours|minute|minutes|seconds|mile|"
      u"miles");
}

}  // namespace xiyi::analysis::quantities
