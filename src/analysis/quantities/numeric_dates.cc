#include "analysis/quantities/dates.h"
#include "analysis/quantities/numerals.h"

namespace xiyi::analysis::quantities {
namespace {

bool IsUsualYear(Field field) {
  return field.digits == 4 && field.value >= 1000 && field.value < 2200;
}

// Three fields, in the one order that makes a date of them.
std::optional<Date> ThreeFields(Field a, Field b, Field c, const Reference& reference) {
  if (b.digits > 2) return {};
  if (IsUsualYear(a) && c.digits <= 2) return Date{.days = DateOf(a.value, b.value, c.value)};
  if (a.digits > 2 || (c.digits > 2 && !IsUsualYear(c))) return {};
  const Days year_first = a.digits == 2 && c.digits <= 2
                              ? DateOf(FullYear(a.value, reference), b.value, c.value)
                              : Days();
  Date date{.days = year_first, .evident = c.digits == 4 || a.digits + b.digits + c.digits == 6};
  if (year_first && reference.chinese) return date;
  if (c.digits >= 2) {
    const int year = FullYear(c.value, reference);
    for (const Days days : {DateOf(year, a.value, b.value), DateOf(year, b.value, a.value)}) {
      if (days && date.days && days->first != date.days->first)
        return Date{.evident = date.evident};
      if (days) date.days = days;
    }
  }
  if (!date.days && c.digits < 4) return {};
  return date;
}

std::optional<Date> TwoFields(Field a, Field b, char16_t separator, const Reference& reference) {
  if (b.digits == 4) std::swap(a, b);
  if (a.digits == 4) {
    if (!IsUsualYear(a) || a.value < 1900 || b.digits > 2 || b.value < 1 || b.value > 12) return {};
    return Date{.days = Months(a.value, b.value), .evident = separator != '.' && b.digits == 2};
  }
  if (a.digits > 2 || b.digits > 2) return {};
  if (a.value > 12 && separator == '/') std::swap(a, b);
  if (!DateOf(2000, a.value, b.value)) return {};
  // Outside Chinese, 3/4 is in March to some and in April to others.
  if (!reference.chinese && a.value != b.value && b.value <= 12) return Date{.evident = false};
  Date date = Date::Yearly([a, b](int year) { return DateOf(year, a.value, b.value); }, true);
  date.evident = false;
  return date;
}

}  // namespace

std::optional<Date> ReadNumericDate(Cursor& cursor, const Reference& reference) {
  Cursor c = cursor.AfterBlanks();
  const auto first = ReadDigits(c, 8);
  if (!first) return {};
  const char16_t separator = c.Peek();
  const auto next = [&]() -> std::optional<Field> {
    Cursor after = c;
    after.Advance();
    const auto field = c.Peek() == separator && IsAmong(separator, u"-/.·\\ ")
                           ? ReadDigits(after, 4)
                           : std::nullopt;
    if (field) c = after;
    return field;
  };
  std::optional<Date> date;
  bool whole = false;
  if (first->digits == 8) {
    const int year = first->value / 10000;
    const Days days = DateOf(year, first->value / 100 % 100, first->value % 100);
    if (days && year >= 1900 && year < 2100) date = Date{.days = days, .evident = false};
  } else if (const auto second = next()) {
    const auto third = next();
    whole = third.has_value();
    // Blanks only part a date that is written out in full, as 2024 03 05.
    if (separator == ' ' &&
        (!third || first->digits != 4 || second->digits != 2 || third->digits != 2 ||
         !DateOf(first->value, second->value, third->value)))
      return {};
    date = third ? ThreeFields(*first, *second, *third, reference)
                 : TwoFields(*first, *second, separator, reference);
  }
  if (!date) return {};
  if (c.Peek() == separator && IsDigit(c.Peek(1)) && c.Peek(3) != ':' &&
      (!whole || separator != '-' || !IsUsualYear(*first)))
    return {};
  if (c.Sees(u"日|号")) {
    // 3-5号 is a range of days.
    if (!whole && separator == '-' && first->digits < 4 && cursor.AfterBlanks().Peek() != '0')
      return {};
    c.Eat(u"日|号");
    date->evident = true;
  } else if (Cursor after = c;
             (IsLetter(c.Peek()) && (c.Peek() != 't' || !IsDigit(c.Peek(1)))) ||
             (!whole && ReadChineseWeekday(after) == 0 && !c.Sees(u"晚上") &&
              (SeesMeasure(c) || c.Sees(u"元|块|万|亿|千|%|月|点|时|am|pm|美元|:") ||
               cursor.Follows(u"¥|$|€|£")))) {
    return {};
  }
  cursor = c;
  return date;
}

}  // namespace xiyi::analysis::quantities
