#include "analysis/quantities/lunar.h"

#include <array>
#include <cmath>
#include <mutex>
#include <numbers>

// The series are those of Jean Meeus, Astronomical Algorithms, chapters 25, 32 and 49, without
// their smallest terms. Times are days from noon on 1 January 2000, in terrestrial time.
namespace xiyi::analysis::quantities {
namespace {

constexpr int kFirstLunarYear = 1929;  // Earlier calendars used Beijing's local time.
constexpr int kLastLunarYear = 2099;
constexpr double kDegree = std::numbers::pi / 180;
constexpr double kTropicalYear = 365.2422;
constexpr double kSynodicMonth = 29.530588861;

double Sine(double degrees) { return std::sin(degrees * kDegree); }

Day BeijingDay(double time) {
  // How far terrestrial time is ahead of civil time, in seconds.
  const double years = time / kTropicalYear;
  const double ahead =
      years < 0 ? std::max(24.0, 64 + 0.68 * years) : 64 + 0.2 * years + 0.008 * years * years;
  return static_cast<Day>(std::floor(time + 10957.5 + (8 * 3600 - ahead) / 86400));
}

// The sun's apparent longitude in degrees, not reduced to a circle.
double SolarLongitude(double time) {
  struct Wave {
    int power;
    double amplitude, phase, frequency;
  };
  static constexpr Wave kEarth[] = {{0, 175347046, 0, 0},
                                    {0, 3341656, 4.6692568, 6283.07585},
                                    {0, 34894, 4.6261, 12566.1517},
                                    {0, 3497, 2.7441, 5753.3849},
                                    {0, 3418, 2.8289, 3.5231},
                                    {0, 3136, 3.6277, 77713.7715},
                                    {0, 2676, 4.4181, 7860.4194},
                                    {0, 2343, 6.1352, 3930.2097},
                                    {0, 1324, 0.7425, 11506.7698},
                                    {0, 1273, 2.0371, 529.691},
                                    {0, 1199, 1.1096, 1577.3435},
                                    {0, 990, 5.233, 5884.927},
                                    {0, 902, 2.045, 26.298},
                                    {0, 857, 3.508, 398.149},
                                    {0, 780, 1.179, 5223.694},
                                    {0, 753, 2.533, 5507.553},
                                    {0, 505, 4.583, 18849.228},
                                    {0, 492, 4.205, 775.523},
                                    {0, 357, 2.92, 0.067},
                                    {0, 317, 5.849, 11790.629},
                                    {0, 284, 1.899, 796.298},
                                    {0, 271, 0.315, 10977.079},
                                    {0, 243, 0.345, 5486.778},
                                    {0, 206, 4.806, 2544.314},
                                    {0, 205, 1.869, 5573.143},
                                    {0, 202, 2.458, 6069.777},
                                    {0, 156, 0.833, 213.299},
                                    {0, 132, 3.411, 2942.463},
                                    {0, 126, 1.083, 20.775},
                                    {0, 115, 0.645, 0.98},
                                    {0, 103, 0.636, 4694.003},
                                    {0, 102, 0.976, 15720.839},
                                    {0, 102, 4.267, 7.114},
                                    {1, 628331966747, 0, 0},
                                    {1, 206059, 2.678235, 6283.07585},
                                    {1, 4303, 2.6351, 12566.1517},
                                    {1, 425, 1.59, 3.523},
                                    {2, 52919, 0, 0},
                                    {2, 8720, 1.0721, 6283.0758}};
  const double millennia = time / 365250, centuries = time / 36525;
  const std::array powers = {1.0, millennia, millennia * millennia};
  double earth = 0;
  for (const Wave& wave : kEarth) {
    earth +=
        wave.amplitude * std::cos(wave.phase + wave.frequency * millennia) * powers[wave.power];
  }
  const double node = 125.04452 - 1934.136261 * centuries;
  const double nutation = -17.2 * Sine(node) + 0.21 * Sine(2 * node) -
                          1.32 * Sine(2 * (280.4665 + 36000.7698 * centuries)) -
                          0.23 * Sine(2 * (218.3165 + 481267.8813 * centuries));
  const double aberration = -20.58 - 0.34 * Sine(447.529 + 35999.05 * centuries);
  return earth * 1e-8 / kDegree + 180 + (nutation + aberration) / 3600;
}

Day TermDay(int year, int term) {
  const double longitude = 360.0 * (year - 2000) + 285 + 15 * term;
  double time = (longitude - 280.46) / 360 * kTropicalYear;
  for (int step = 0; step < 4; ++step)
    time += (longitude - SolarLongitude(time)) / 360 * kTropicalYear;
  return BeijingDay(time);
}

// Lunation 0 is the first new moon of 2000.
Day NewMoon(int lunation) {
  struct Wave {
    double days;
    int sun, moon, latitude;
  };
  static constexpr Wave kPhase[] = {
      {-0.4072, 0, 1, 0},  {0.17241, 1, 0, 0},    {0.01608, 0, 2, 0},  {0.01039, 0, 0, 2},
      {0.00739, -1, 1, 0}, {-0.00514, 1, 1, 0},   {0.00208, 2, 0, 0},  {-0.00111, 0, 1, -2},
      {-0.00057, 0, 1, 2}, {0.00056, 1, 2, 0},    {-0.00042, 0, 3, 0}, {0.00042, 1, 0, 2},
      {0.00038, 1, 0, -2}, {-0.00024, -1, 2, 0},  {-0.00007, 2, 1, 0}, {0.00004, 0, 2, -2},
      {0.00004, 3, 0, 0},  {0.00003, 1, 1, -2},   {0.00003, 0, 2, 2},  {-0.00003, 1, 1, 2},
      {0.00003, -1, 1, 2}, {-0.00002, -1, 1, -2}, {-0.00002, 1, 3, 0}, {0.00002, 0, 4, 0}};
  static constexpr double kPlanets[][3] = {
      {325, 299.77, 0.107408},  {165, 251.88, 0.016321}, {164, 251.83, 26.651886},
      {126, 349.42, 36.412478}, {110, 84.66, 18.206239}, {62, 141.74, 53.303771},
      {60, 207.14, 2.453732},   {56, 154.84, 7.30686},   {47, 34.52, 27.261239},
      {42, 207.19, 0.121824},   {40, 291.34, 1.844379},  {37, 161.72, 24.198154}};
  const double k = lunation, centuries = k / 1236.85, square = centuries * centuries;
  const double sun = 2.5534 + 29.1053567 * k;
  const double moon = 201.5643 + 385.81693528 * k + 0.0107582 * square;
  const double latitude = 160.7108 + 390.67050284 * k - 0.0016118 * square;
  double time =
      5.09766 + kSynodicMonth * k + 0.00015437 * square - 0.00017 * Sine(124.7746 - 1.56375588 * k);
  for (const Wave& wave : kPhase) {
    time += wave.days * std::pow(1 - 0.002516 * centuries, std::abs(wave.sun)) *
            Sine(wave.sun * sun + wave.moon * moon + wave.latitude * latitude);
  }
  for (const auto& [size, phase, rate] : kPlanets) time += size * 1e-6 * Sine(phase + rate * k);
  return BeijingDay(time);
}

int LunationOf(Day day) {
  int lunation = static_cast<int>(std::floor((day - 10962) / kSynodicMonth)) + 1;
  while (NewMoon(lunation) > day) --lunation;
  return lunation;
}

// The months from the one with the winter solstice before a year, which is the eleventh, to the one
// with the year's own.
struct SolarYear {
  std::array<Day, 24> terms{};
  std::array<Day, 14> new_moons{};
  int leap = 0;  // The leap month's index, if there are thirteen.
};

SolarYear ComputeSolarYear(int year) {
  SolarYear result;
  for (int term = 0; term < 24; ++term) result.terms[term] = TermDay(year, term);
  const int first = LunationOf(TermDay(year - 1, 23));
  for (int i = 0; i < 14; ++i) result.new_moons[i] = NewMoon(first + i);
  if (result.new_moons[13] <= result.terms[23]) {
    // It is the first month without a principal term.
    result.leap = 1;
    while (result.leap < 12 &&
           result.terms[2 * result.leap - 1] < result.new_moons[result.leap + 1])
      ++result.leap;
  }
  return result;
}

const SolarYear& CachedSolarYear(int year) {
  static std::array<std::pair<std::once_flag, SolarYear>, kLastLunarYear - kFirstLunarYear + 2>
      years;
  auto& entry = years[year - kFirstLunarYear];
  std::call_once(entry.first, [&] { entry.second = ComputeSolarYear(year); });
  return entry.second;
}

}  // namespace

Days LunarMonth(int year, int month, bool leap) {
  if (year < kFirstLunarYear || year > kLastLunarYear || month < 1 || month > 12) return {};
  const SolarYear& solar = CachedSolarYear(month >= 11 ? year + 1 : year);
  int index = (month + 1) % 12;
  if (leap && solar.leap != index + 1) return {};
  if (leap || (solar.leap > 0 && index >= solar.leap)) ++index;
  return Period{solar.new_moons[index], solar.new_moons[index + 1] - 1};
}

Days SolarTerm(int year, int term) {
  if (year < kFirstLunarYear || year > kLastLunarYear) return {};
  return OneDay(CachedSolarYear(year).terms[term]);
}

}  // namespace xiyi::analysis::quantities
