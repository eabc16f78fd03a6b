#include "markup/splitter.h"

#include <algorithm>
#include <span>
#include <string>

#include "markup/characters.h"
#include "markup/tokens.h"

namespace xiyi::markup {
namespace {

// How good a place is for a cut, worst first.
enum class Cut : uint8_t {
  kNever,
  kCodePoint,
  kCharacter,
  kWord,
  kClause,
  kStop,  // A full stop before a small letter.
  kSentence,
};

// Whether the full stop at `stop` is that of "Dr.", "e.g.", "J." or a list's "1.".
bool EndsAbbreviation(std::span<const Unit> units, size_t stop) {
  std::string word;
  size_t begin = stop;
  for (; begin > 0 && word.size() < 6 && IsAsciiWord(units[begin - 1].code); --begin) {
    word.insert(word.begin(), static_cast<char>(units[begin - 1].code));
  }
  if (word.empty() || (begin > 0 && IsLetter(units[begin - 1].code))) return false;
  if (IsAsciiDigit(word.back())) return begin == 0;
  return word.size() == 1 || IsListed(word, " Mr Mrs Ms Dr Prof St Jr Sr No Fig Mt vs cf ");
}

// Whether it belongs to the sentence or clause that has just ended.
bool Trails(const Unit& unit) {
  return unit.kind == Kind::kClose || (unit.kind == Kind::kAtom && unit.traits.silent) ||
         IsAmong(unit.code, U"”’」』）》】»\"')]。！？….!?");
}

// The cut that the punctuation at `at` makes before the unit `next`.
Cut CutAfter(std::span<const Unit> units, size_t at, size_t next) {
  const char32_t code = units[at].code;
  if (IsAmong(code, U"。！？｡؟۔।॥។။།።։")) return Cut::kSentence;
  if (IsAmong(code, U"，；：、،؛၊")) return Cut::kClause;
  // Not inside 3.14, 1,000 or a file's name.
  const bool chinese = IsSpaceless(units[next].code) || (at > 0 && IsSpaceless(units[at - 1].code));
  if (!units[next].IsBlank() && !chinese) return Cut::kNever;
  if (IsAmong(code, U",;:—")) return Cut::kClause;
  if (IsAmong(code, U"!?")) return Cut::kSentence;
  if (code == '.' && EndsAbbreviation(units, at)) return Cut::kNever;
  while (next + 1 < units.size() && (units[next].IsBlank() || units[next].kind == Kind::kOpen)) {
    ++next;
  }
  return IsLowerCase(units[next].code) ? Cut::kStop : Cut::kSentence;
}

Cut CutBetween(const Unit& left, const Unit& right) {
  if (right.span().empty() || right.kind == Kind::kClose || left.kind == Kind::kOpen) {
    return Cut::kNever;
  }
  if (right.IsBlank()) return Cut::kWord;
  // Unescaped, these would make markup of the next passage's first letters.
  if (left.IsBlank() || (IsAmong(left.code, U"<&\\") && left.span().size() == 1)) {
    return Cut::kNever;
  }
  return Cling(left.code, right.code) ? Cut::kCodePoint : Cut::kCharacter;
}

// For the place before each unit.
std::vector<Cut> FindCuts(std::span<const Unit> units) {
  std::vector<Cut> cuts(units.size(), Cut::kNever);
  for (size_t i = 1; i < units.size(); ++i) {
    ParseBudget::Step();
    cuts[i] = CutBetween(units[i - 1], units[i]);
  }
  for (size_t at = 0; at < units.size(); ++at) {
    ParseBudget::Step();
    if (!IsAmong(units[at].code, U"。！？｡؟۔।॥។။།።։，；：、،؛၊,;:—!?.…")) continue;
    size_t next = at + 1;
    while (next < units.size() && Trails(units[next])) ++next;
    if (next == units.size()) break;
    if (cuts[next] != Cut::kNever) cuts[next] = std::max(cuts[next], CutAfter(units, at, next));
    at = next - 1;
  }
  for (size_t i = 0; i < units.size(); ++i) {
    const Unit& unit = units[i];
    if (unit.kind != Kind::kOpen || !unit.traits.label || unit.partner == kNone) continue;
    std::fill(cuts.data() + i + 1, cuts.data() + unit.partner + 1, Cut::kNever);
  }
  return cuts;
}

class Splitter {
 public:
  Splitter(const Run& run, const std::function<bool(Range)>& fits)
      : cuts_(FindCuts(run.units)), fits_(fits) {}

  // `range` is known not to fit.
  void Divide(Range range, Cut least, std::vector<Range>& out) const {
    if (least == Cut::kNever) return out.push_back(range);
    const auto worse = static_cast<Cut>(static_cast<int>(least) - 1);
    std::vector<size_t> ends;
    for (size_t i = range.begin + 1; i < range.end; ++i) {
      if (cuts_[i] >= least) ends.push_back(i);
    }
    if (ends.empty()) return Divide(range, worse, out);
    ends.push_back(range.end);

    size_t count = 1;
    for (std::span<const size_t> rest = ends; !rest.empty(); rest = rest.subspan(count)) {
      count = CountThatFit(range.begin, rest, count);
      if (count == 0) {
        count = 1;
        Divide({range.begin, rest.front()}, worse, out);
      } else {
        out.push_back({range.begin, rest[count - 1]});
      }
      range.begin = rest[count - 1];
    }
  }

 private:
  // An exponential search from `guess`, so that it never measures much more text than it takes.
  size_t CountThatFit(size_t begin, std::span<const size_t> ends, size_t guess) const {
    size_t fitting = 0;
    size_t too_many = ends.size() + 1;
    const auto attempt = [&](size_t count) {
      const bool fits = fits_({begin, ends[count - 1]});
      (fits ? fitting : too_many) = count;
      return fits;
    };
    const bool upwards = attempt(std::min(guess, ends.size()));
    for (size_t step = 1; step < too_many - fitting; step *= 2) {
      if (attempt(upwards ? fitting + step : too_many - step) != upwards) break;
    }
    while (too_many - fitting > 1) attempt((fitting + too_many) / 2);
    return fitting;
  }

  std::vector<Cut> cuts_;
  const std::function<bool(Range)>& fits_;
};

}  // namespace

std::vector<Range> Split(const Run& run, const std::function<bool(Range)>& fits) {
  const Range whole{0, run.units.size()};
  if (fits(whole)) return {whole};
  std::vector<Range> ranges;
  Splitter(run, fits).Divide(whole, Cut::kSentence, ranges);
  return ranges;
}

}  // namespace xiyi::markup
