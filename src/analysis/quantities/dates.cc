#include "analysis/quantities/dates.h"

namespace xiyi::analysis::quantities {

Date Date::Yearly(const std::function<Days(int year)>& select, bool nearest) {
  return Open(Unit::kYear, [select](Period year) { return select(YearOf(year.first)); }, nearest);
}

Date& Date::Narrow(const Selector& part) {
  if (select) {
    select = [whole = select, part](Period period) {
      const Days outer = whole(period);
      return outer ? part(*outer) : outer;
    };
  } else if (days) {
    days = part(*days);
  }
  return *this;
}

Date& Date::Within(Days period) {
  if (select && period) days = select(*period);
  select = nullptr;
  evident = true;
  return *this;
}

Days Date::Resolve(const Reference& reference, bool past) const {
  if (!select) return days;
  const std::optional<Day> base = reference.ends_range ? reference.start : reference.today;
  if (!base) return {};
  // Far enough for 29 February. A lunar year's last months fall in the next solar year.
  constexpr int kReach = 8;
  Days next, previous;
  for (int shift = -1; shift <= kReach && !next; ++shift) {
    next = select(*Whole(cycle, base, shift));
    if (next && next->last < *base) next.reset();
  }
  if (reference.ends_range || (!past && !nearest)) return next;
  for (int shift = 0; shift >= -kReach && !previous; --shift) {
    previous = select(*Whole(cycle, base, shift));
    if (previous && previous->first > *base) previous.reset();
  }
  if (past || !next) return previous;
  return previous && *base - previous->last < next->first - *base ? previous : next;
}

int FullYear(int year, const Reference& reference) {
  if (year >= 100) return year;
  const int latest = reference.today ? YearOf(*reference.today) + 20 : 2049;
  return latest - (latest + 100 - year) % 100;
}

Days Offset(const Reference& reference, Unit unit, int halves) {
  if (!reference.today) return {};
  const Day today = *reference.today;
  if (unit == Unit::kYear) return OneDay(Later(today, Unit::kMonth, 6 * halves));
  if (halves % 2 != 0 && unit != Unit::kMonth) return {};
  return OneDay(Later(today, unit, halves / 2) + 15 * (halves % 2));
}

}  // namespace xiyi::analysis::quantities
