#include "analysis/quantities/quantities.h"

#include <ctime>

#include "analysis/quantities/amounts.h"
#include "analysis/quantities/moments.h"
#include "base/error.h"

namespace xiyi::analysis::quantities {
namespace {

// One end of a point in ISO 8601, or nothing if it is not known.
std::string PointText(const Point& point, bool last, bool with_time) {
  if (point.dated && !point.days) return {};
  const Day day = !point.dated ? 0 : last ? point.days->last : point.days->first;
  if (with_time && point.time && point.time->impossible) return {};
  if (!with_time || !point.time || !point.time->seconds) return point.dated ? IsoDate(day) : "";
  if (!point.dated) return IsoTime(*point.time);
  const std::string date = IsoDate(day + *point.time->seconds / kSecondsInDay);
  return date.empty() ? date : date + 'T' + IsoTime(*point.time);
}

Value MomentValue(const Moment& moment, bool with_time) {
  Value value{.text = PointText(moment.from, false, with_time),
              .end = PointText(moment.to.value_or(moment.from), true, with_time)};
  if (value.text.empty() || value.end.empty()) return {};
  if (value.text.starts_with(value.end)) value.end.clear();
  return value;
}

std::chrono::year_month_day LocalDate() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return std::chrono::year(local.tm_year + 1900) / (local.tm_mon + 1) / local.tm_mday;
}

}  // namespace

Today ReadToday(std::string_view text) {
  text = text::Trim(text);
  if (text.empty()) return {};
  const FoldedText folded(text);
  if (folded.characters() == u"now") return LocalDate();
  const std::vector<Moment> moments = FindMoments(folded, {});
  if (moments.size() == 1) {
    const Moment& moment = moments[0];
    const Days days = moment.from.days;
    if (moment.begin == 0 && moment.end == folded.characters().size() && !moment.to && days &&
        days->first == days->last) {
      return Civil(days->first);
    }
  }
  Invalid("today must be one date with its year, such as 2025-03-18, or \"now\", not \"{}\"",
          text::ToValidUtf8(text.substr(0, text::SkipCodePoints(text, 0, 40))));
}

std::vector<Quantity> Find(ValueType type, std::string_view text, const Today& today) {
  const FoldedText folded(text);
  if (type == ValueType::kAmount || type == ValueType::kNumber) return FindNumbers(type, folded);
  std::optional<Day> day;
  if (today && today->ok()) {
    day = static_cast<Day>(std::chrono::sys_days(*today).time_since_epoch().count());
  }
  std::vector<Quantity> found;
  for (const Moment& moment : FindMoments(folded, day)) {
    if (type == ValueType::kDate && !moment.from.dated) continue;
    found.push_back({folded.Bytes(moment.begin, moment.end),
                     MomentValue(moment, type == ValueType::kTime), moment.evident});
  }
  return found;
}

}  // namespace xiyi::analysis::quantities
