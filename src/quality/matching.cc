#include "quality/matching.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace xiyi::quality {
namespace {

Span SpanOf(const ExtractionResult& result) { return {result.start_pos, result.end_pos}; }

bool Agree(std::string_view text, Span a, Span b, Measure measure) {
  if (measure == kExact) return a == b;
  const Span both{std::max(a.begin, b.begin), std::min(a.end, b.end)};
  const Span either{std::min(a.begin, b.begin), std::max(a.end, b.end)};
  return both.begin < both.end &&
         2 * text::CountCodePoints(both.In(text)) >= text::CountCodePoints(either.In(text));
}

bool ParentsAgree(const LabelledRow& row, const Answer& answer,
                  std::span<const ExtractionResult> results, const ExtractionResult& result) {
  if (answer.parent == kNoParent || result.parent == kNoParent)
    return answer.parent == result.parent;
  const Answer& expected = row.answers[answer.parent];
  const ExtractionResult& given = results[result.parent];
  const auto overlaps = [&](Span place) { return Agree(row.text, place, SpanOf(given), kOverlap); };
  return std::ranges::any_of(expected.places, overlaps) &&
         ParentsAgree(row, expected, results, given);
}

}  // namespace

Matching Match(const LabelledRow& row, std::span<const ExtractionResult> results, Measure measure) {
  const bool classes = row.kind() == TaskKind::kClassify;
  // For each label, its answers by where they lie.
  std::map<std::string, std::multimap<Span, size_t>> index;
  const std::vector<std::string> expected = PathsOf(row.answers);
  for (size_t i = 0; i < expected.size(); ++i) {
    for (const Span place : classes ? std::vector<Span>(1) : row.answers[i].places) {
      index[expected[i]].emplace(place, i);
    }
  }
  std::vector<size_t> order(results.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return results[i].confidence; });

  Matching matching{std::vector<bool>(results.size()), std::vector<bool>(expected.size())};
  const std::vector<std::string> given = PathsOf(results);
  for (const size_t i : order) {
    const std::multimap<Span, size_t>& places = index[given[i]];
    const Span span = classes ? Span{0, 1} : SpanOf(results[i]);
    // What overlaps by half begins at most its own length earlier, at four bytes a character.
    const size_t earliest = span.begin - std::min(span.begin, 4 * span.size());
    for (auto at = places.lower_bound({earliest, 0});
         at != places.end() && at->first.begin < span.end; ++at) {
      const auto& [place, answer] = *at;
      if (matching.found[answer]) continue;
      if (classes || (Agree(row.text, place, span, measure) &&
                      ParentsAgree(row, row.answers[answer], results, results[i]))) {
        matching.right[i] = matching.found[answer] = true;
        break;
      }
    }
  }
  return matching;
}

std::vector<ExtractionResult> WithoutRepeats(std::span<const ExtractionResult> results) {
  std::vector<ExtractionResult> kept;
  std::vector<int> moved_to;
  std::map<std::tuple<std::string, std::string, int>, int> seen;
  for (ExtractionResult result : results) {
    if (result.parent != kNoParent) result.parent = moved_to[result.parent];
    const auto [first, added] =
        seen.try_emplace({result.type, result.text, result.parent}, kept.size());
    if (added) kept.push_back(std::move(result));
    moved_to.push_back(first->second);
  }
  return kept;
}

}  // namespace xiyi::quality
