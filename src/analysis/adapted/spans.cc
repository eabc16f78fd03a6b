#include "analysis/adapted/spans.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>

namespace xiyi::analysis::adapted {
namespace {

using models::kExtractWidth;

constexpr float kNever = -std::numeric_limits<float>::infinity();

const std::array<float, kExtractWidth / 2>& Frequencies() {
  static const auto frequencies = [] {
    std::array<float, kExtractWidth / 2> values{};
    for (size_t k = 0; k < values.size(); ++k) {
      values[k] = std::pow(10000.0F, -static_cast<float>(k) / static_cast<float>(values.size()));
    }
    return values;
  }();
  return frequencies;
}

}  // namespace

std::vector<Candidate> KeepDisjoint(std::vector<Candidate> candidates) {
  std::ranges::stable_sort(candidates, std::greater(), [](const Candidate& candidate) {
    const bool likely = candidate.logit > 0;
    return std::tuple(likely, !candidate.cut_before && !candidate.cut_after,
                      likely ? candidate.total : candidate.logit);
  });
  std::map<size_t, Candidate> by_end;
  for (const Candidate& candidate : candidates) {
    const auto next = by_end.upper_bound(candidate.span.begin);
    if (next == by_end.end() || next->second.span.begin >= candidate.span.end) {
      by_end.emplace_hint(next, candidate.span.end, candidate);
    }
  }
  candidates.clear();
  for (const auto& [end, candidate] : by_end) candidates.push_back(candidate);
  return candidates;
}

std::vector<Candidate> ReconcileWindows(std::vector<Candidate> candidates) {
  std::ranges::stable_sort(candidates, {}, &Candidate::span);
  std::vector<Candidate> joined;
  for (const Candidate& next : candidates) {
    Candidate* last = joined.empty() ? nullptr : &joined.back();
    if (last != nullptr && last->cut_after && next.cut_before && next.span.begin < last->span.end &&
        next.span.end > last->span.end && (last->logit > 0) == (next.logit > 0)) {
      *last = {{last->span.begin, next.span.end},
               std::min(last->logit, next.logit),
               std::min(last->total, next.total),
               last->cut_before,
               next.cut_after};
    } else {
      joined.push_back(next);
    }
  }
  return KeepDisjoint(std::move(joined));
}

SpanScorer::SpanScorer(const models::AdaptedModel& model, const Query& query,
                       const text::Window& window, std::span<const text::Token> tokens,
                       nn::Output rows)
    : model_(model),
      query_(query),
      window_(window),
      tokens_(tokens),
      rows_(rows),
      rotated_(tokens.size()) {}

float SpanScorer::Score(std::span<const float> row, size_t query, std::span<const float> other,
                        size_t key) const {
  return model_.span_calibration(
      query_.kernels.dot(row.subspan(query, kExtractWidth), &other[key]) /
      std::sqrt(static_cast<float>(kExtractWidth)));
}

SpanScorer::Edges SpanScorer::ScoreEdges(nn::Output label, size_t count) const {
  // The head is affine, so the mean of its rows is its row for the mean state.
  std::array<float, models::kSpanQuery> mean{};
  for (size_t row = 0; row < count; ++row) {
    std::ranges::transform(mean, label[row], mean.begin(), std::plus());
  }
  for (float& value : mean) value /= static_cast<float>(count);

  Edges edges{std::vector(tokens_.size(), kNever), std::vector(tokens_.size(), kNever)};
  for (size_t i = 0; i < tokens_.size(); ++i) {
    if (tokens_[i].id == model_.tokenizer.WordStartId() || tokens_[i].span.empty()) continue;
    edges.starts[i] = Score(mean, models::kStartQuery, rows_[i], models::kStartKey);
    edges.ends[i] = Score(mean, models::kEndQuery, rows_[i], models::kEndKey);
  }
  return edges;
}

// Applies RoPE to the token's span query and key on first use, since few tokens need it.
std::span<const float> SpanScorer::Rotated(size_t token) {
  const std::span<float> row = rows_[token];
  if (rotated_[token]) return row;
  rotated_[token] = true;
  for (size_t k = 0; k < Frequencies().size(); ++k) {
    const float angle = static_cast<float>(token) * Frequencies()[k];
    const float cosine = std::cos(angle);
    const float sine = std::sin(angle);
    for (float* pair : {&row[models::kSpanQuery + 2 * k], &row[models::kSpanKey + 2 * k]}) {
      const float first = pair[0];
      pair[0] = first * cosine - pair[1] * sine;
      pair[1] = pair[1] * cosine + first * sine;
    }
  }
  return row;
}

Span SpanScorer::CharactersOf(size_t token) const {
  Span span{window_.span.begin + tokens_[token].span.begin,
            window_.span.begin + tokens_[token].span.end};
  const text::Character first = text::Decode(query_.text, span.begin);
  if (text::IsSpace(first.code)) span.begin = std::min(span.end, span.begin + first.size);
  return span;
}

// How many characters to trim from this end of a token. At least one character remains.
size_t SpanScorer::BestTrim(const models::TrimHead& head, const float* key, Span characters) const {
  const size_t trims = std::min(models::kTrims, text::CountCodePoints(characters.In(query_.text)));
  std::array<float, models::kTrims> scores{};
  for (size_t trim = 0; trim < trims; ++trim) {
    scores[trim] =
        head.bias[trim] +
        query_.kernels.dot(head.weights.subspan(trim * kExtractWidth, kExtractWidth), key);
  }
  return std::max_element(scores.begin(), scores.begin() + trims) - scores.begin();
}

size_t SpanScorer::BeginAt(size_t token) const {
  const Span characters = CharactersOf(token);
  const size_t trim = BestTrim(model_.start_trim, &rows_[token][models::kStartKey], characters);
  return text::SkipCodePoints(query_.text, characters.begin, trim);
}

size_t SpanScorer::EndAt(size_t token) const {
  const Span characters = CharactersOf(token);
  const size_t trim = BestTrim(model_.end_trim, &rows_[token][models::kEndKey], characters);
  return text::SkipCodePoints(query_.text, characters.begin,
                              text::CountCodePoints(characters.In(query_.text)) - trim);
}

float SpanScorer::LogitOf(const Edges& edges, Span span) const {
  float start = kNever;
  float end = kNever;
  for (size_t i = 0; i < tokens_.size(); ++i) {
    const Span own = tokens_[i].span;
    if (window_.span.begin + own.begin >= span.end || window_.span.begin + own.end <= span.begin) {
      continue;
    }
    start = std::max(start, edges.starts[i]);
    end = std::max(end, edges.ends[i]);
  }
  return (start + end) / 2;
}

std::vector<Candidate> SpanScorer::SpansOf(const Edges& edges) {
  const float floor = query_.LogitFloor();
  std::vector<Candidate> candidates;
  for (size_t i = 0; i < tokens_.size(); ++i) {
    if (!(edges.starts[i] > floor)) continue;
    const size_t begin = BeginAt(i);
    for (size_t j = i; j < tokens_.size(); ++j) {
      if (!(edges.ends[j] > floor)) continue;
      const float pair = Score(Rotated(i), models::kSpanQuery, Rotated(j), models::kSpanKey);
      if (!(pair > floor)) continue;
      const Span span{begin, EndAt(j)};
      if (span.begin >= span.end) continue;
      candidates.push_back({span, std::min({edges.starts[i], edges.ends[j], pair}),
                            edges.starts[i] + edges.ends[j] + pair});
    }
  }
  candidates = KeepDisjoint(std::move(candidates));
  for (Candidate& candidate : candidates) {
    candidate.cut_before = window_.cut_before && candidate.span.begin == window_.span.begin;
    candidate.cut_after = window_.cut_after && candidate.span.end == window_.span.end;
  }
  return candidates;
}

}  // namespace xiyi::analysis::adapted
