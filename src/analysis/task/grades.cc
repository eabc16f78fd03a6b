#include "analysis/task/grades.h"

#include <algorithm>
#include <array>

#include "analysis/identifiers/characters.h"
#include "analysis/task/fold.h"
#include "analysis/types/word_lists.h"
#include "base/error.h"

namespace xiyi::task {
namespace {

using analysis::identifiers::Among;
using analysis::identifiers::IsDigit;
using analysis::identifiers::IsLetter;

constexpr std::string_view kGradeParts =
    "非常|特别|比较|一般|中等|普通|轻微|严重|轻度|中度|重度|简单|容易|困难|优秀|良好|合格|及格|很|"
    "较"
    "|极|偏|不|无|高|中|低|好|差|优|良|强|弱|轻|重|大|小|难|易|零|一|二|三|四|五|六|七|八|九|十|分|"
    "级"
    "|星|档|等|0|1|2|3|4|5|6|7|8|9|.|-| |very|low|medium|moderate|high|none|poor|fair|average|good"
    "|bad|excellent|minor|major|mild|severe|critical|easy|hard|stars|star|points|point|level";
constexpr std::u32string_view kNumerals = U"零一二三四五六七八九十";
constexpr std::array<std::u32string_view, 11> kNumberWords = {U"zero",  U"one",  U"two", U"three",
                                                              U"four",  U"five", U"six", U"seven",
                                                              U"eight", U"nine", U"ten"};

// One end of a range: a number, a numeral or a letter.
struct Bound {
  char32_t series;  // '0', '零' or 'a'.
  int value;
  text::Span units;
};

std::vector<Bound> BoundsIn(const Folded& range) {
  constexpr size_t kMostDigits = 4;
  std::vector<Bound> numbers;
  std::vector<Bound> letters;
  for (size_t at = 0; at < range.size(); ++at) {
    const auto starts = [&](std::u32string_view word) {
      return !IsLetter(range[at - 1]) && range.codes.compare(at, word.size(), word) == 0;
    };
    if (IsDigit(range[at])) {
      const bool negative = range[at - 1] == '-' && (at == 1 || Among(range[at - 2], U"到至~"));
      Bound& bound = numbers.emplace_back('0', 0, text::Span{at - negative, at});
      for (size_t& end = bound.units.end; IsDigit(range[end]) && end < at + kMostDigits; ++end) {
        bound.value = bound.value * 10 + static_cast<int>(range[end] - '0') * (negative ? -1 : 1);
      }
      at = bound.units.end - 1;
    } else if (Among(range[at], kNumerals)) {
      numbers.emplace_back(U'零', static_cast<int>(kNumerals.find(range[at])),
                           text::Span{at, at + 1});
    } else if (const auto* word = std::ranges::find_if(kNumberWords, starts);
               word != kNumberWords.end()) {
      numbers.emplace_back('0', static_cast<int>(word - kNumberWords.begin()),
                           text::Span{at, at + word->size()});
    } else if (IsLetter(range[at]) && !IsLetter(range[at - 1]) && !IsLetter(range[at + 1])) {
      letters.emplace_back('a', static_cast<int>(range[at] - 'a'), text::Span{at, at + 1});
    }
  }
  return numbers.empty() ? letters : numbers;
}

}  // namespace

std::vector<std::string> ClassesOfRange(std::string_view written) {
  constexpr int kMostGrades = 101;
  const Folded range(written, {0, written.size()});
  std::vector<Bound> bounds = BoundsIn(range);
  // 五分制 and "out of 5" begin at 1.
  if (bounds.size() == 1 && bounds[0].series != 'a') {
    bounds.insert(bounds.begin(), {'0', 1, bounds[0].units});
  }
  // 二十 is one number.
  if (bounds.size() != 2 || bounds[0].units.end == bounds[1].units.begin ||
      std::abs(bounds[1].value - bounds[0].value) >= kMostGrades) {
    Invalid("\"{}\" is no range of at most {} grades", written, kMostGrades);
  }
  const Bound& first = bounds[0];
  const size_t last = bounds[1].units.end;
  const size_t begin = first.units.begin;
  const std::string_view prefix =
      range.Bytes(begin - IsLetter(range[begin - 1]), begin).In(written);
  const size_t unit = last + (range[last] == ' ');
  const std::string_view suffix =
      range.Bytes(unit, unit + Among(range[unit], U"分星级档等类")).In(written);
  const bool capital = written[range.spans[begin].begin] < 'a';
  std::vector<std::string> classes;
  const int step = bounds[1].value < first.value ? -1 : 1;
  for (int value = first.value; value != bounds[1].value + step; value += step) {
    std::string& name = classes.emplace_back(prefix);
    if (first.series == 'a') {
      name += static_cast<char>((capital ? 'A' : 'a') + value);
    } else if (first.series == U'零' && bounds[1].series == U'零') {
      text::AppendUtf8(kNumerals[value], name);
    } else {
      name += std::to_string(value);
    }
    name += suffix;
  }
  return classes;
}

bool AreBareGrades(const std::vector<Label>& classes) {
  return std::ranges::all_of(classes, [](const Label& label) {
    const std::string name = FoldedKey(label.name);
    std::string_view rest = name;
    const auto take = [&](std::string_view part) {
      const bool fits = rest.starts_with(part) && !analysis::SplitsLatinWord(rest, part.size());
      if (fits) rest.remove_prefix(part.size());
      return fits;
    };
    while (analysis::AnyWord(kGradeParts, take)) {
    }
    return label.catch_all || (rest.empty() && label.children.empty());
  });
}

std::string SubjectOf(std::string_view heading) {
  analysis::AnyWord("等级|等級|级别|級別|评分|評分|level|score", [&](std::string_view word) {
    if (analysis::EndsWithWord(heading, word)) heading.remove_suffix(word.size());
    return false;
  });
  return std::string(text::Trim(heading));
}

}  // namespace xiyi::task
