#pragma once

#include <span>
#include <vector>

#include "analysis/query.h"
#include "base/text/windows.h"
#include "compute/nn/sequence.h"
#include "models/model.h"

// From the default model's scores to spans.
namespace xiyi::analysis::adapted {

struct Candidate {
  Span span;
  float logit;  // The minimum of its start, end and span logits.
  float total;  // The sum of the three.
  // Whether it touches a window edge that splits a clause, and so may be truncated.
  bool cut_before = false;
  bool cut_after = false;
};

// The best candidates that do not overlap, in the text's order. Those above logit 0 are taken
// first, by their total, so a lower threshold only ever adds spans.
std::vector<Candidate> KeepDisjoint(std::vector<Candidate> candidates);

// KeepDisjoint for one label's candidates from all windows. The parts of a span that crosses
// windows are joined, and a whole span is preferred to one that may be truncated.
std::vector<Candidate> ReconcileWindows(std::vector<Candidate> candidates);

// Reads the rows of one window's text tokens, and may overwrite them.
class SpanScorer {
 public:
  struct Edges {
    std::vector<float> starts;
    std::vector<float> ends;
  };

  // The tokens' spans count from the window's beginning. A mark's is empty.
  SpanScorer(const models::AdaptedModel& model, const Query& query, const text::Window& window,
             std::span<const text::Token> tokens, nn::Output rows);

  // A label's score for each token, from the `count` rows of its own tokens.
  Edges ScoreEdges(nn::Output label, size_t count) const;

  std::vector<Candidate> SpansOf(const Edges& edges);

  // How much the label claims a span whose ends are already known, by its best start and end there.
  float LogitOf(const Edges& edges, Span span) const;

 private:
  float Score(std::span<const float> row, size_t query, std::span<const float> other,
              size_t key) const;
  std::span<const float> Rotated(size_t token);
  size_t BestTrim(const models::TrimHead& head, const float* key, Span characters) const;
  // The byte offset at which a span begins or ends, given its first or last token.
  size_t BeginAt(size_t token) const;
  size_t EndAt(size_t token) const;
  Span CharactersOf(size_t token) const;

  const models::AdaptedModel& model_;
  const Query& query_;
  text::Window window_;
  std::span<const text::Token> tokens_;
  nn::Output rows_;
  std::vector<bool> rotated_;
};

}  // namespace xiyi::analysis::adapted
