// Extraction with the default model. One pass finds the spans of all sibling labels:
//
//   ids        [CLS] prefix    [CLS] label 1    [CLS] label 2  …   [SEP] text [SEP]
//   positions  0 … p-1         p, p+1, …        p, p+1, …          on from the largest
//
// A label sees everything but the other labels. The prefix and marks in the text tell whose
// children are looked for.
#include <algorithm>
#include <map>
#include <memory>

#include "analysis/adapted/ancestors.h"
#include "analysis/adapted/spans.h"
#include "analysis/adapted/wordings.h"
#include "analysis/jobs.h"
#include "analysis/typing.h"

namespace xiyi::analysis {
namespace {

using adapted::Candidate;
using adapted::Wording;
using models::AdaptedModel;
using Tokens = std::vector<text::Token>;

// A search for sibling labels: those of the top level, or the children of one finding.
struct Search {
  int parent;
  const std::vector<Label>* labels;
  std::map<const Label*, std::vector<Candidate>> candidates{};
  std::vector<Claim> claims{};
  Span region{};
};

std::vector<Wording> WordingsOf(const AdaptedModel& model, const std::vector<Label>& labels) {
  std::vector<Wording> wordings;
  for (const Label& label : labels) {
    std::vector<int32_t> ids = IdsOf(model.tokenizer.Encode(SpanWording(label)));
    ids.insert(ids.begin(), model.special.cls);
    wordings.push_back({&label, std::move(ids)});
  }
  return wordings;
}

// Builds the sequence. Its output rows are the labels' tokens, then the text's.
nn::Sequence Prompt(const AdaptedModel& model, std::span<const int32_t> prefix,
                    std::span<const Wording> wordings, const Tokens& tokens) {
  nn::Sequence sequence;
  const nn::TokenRange front = sequence.Append(prefix, 0);
  std::vector<nn::TokenRange>& labels = sequence.labels;
  for (const Wording& wording : wordings) {
    labels.push_back(sequence.Append(wording.ids, static_cast<int32_t>(front.end)));
    sequence.Read(labels.back());
  }
  std::vector<int32_t> text = IdsOf(tokens);
  text.insert(text.begin(), model.special.sep);
  text.push_back(model.special.sep);
  const nn::TokenRange back = sequence.Append(text, std::ranges::max(sequence.positions) + 1);
  sequence.Read({back.begin + 1, back.end - 1});

  const nn::TokenRange all{0, sequence.size()};
  sequence.segments.push_back({front, {all}});
  for (const nn::TokenRange label : labels)
    sequence.segments.push_back({label, {front, label, back}});
  sequence.segments.push_back({back, {all}});
  return sequence;
}

Pass PassOver(const AdaptedModel& model, Query& query, Typing& typing, Search& search,
              std::span<const int32_t> prefix, std::span<const Wording> wordings,
              const text::Window& window, const std::shared_ptr<const Tokens>& tokens) {
  const auto decode = [&model, &query, &typing, &search, wordings, window, tokens](
                          const nn::Sequence& sequence, nn::Output rows) {
    adapted::SpanScorer scorer(model, query, window, *tokens,
                               rows.From(sequence.outputs.size() - tokens->size()));
    for (const Wording& wording : wordings) {
      const adapted::SpanScorer::Edges edges = scorer.ScoreEdges(rows, wording.ids.size());
      if (typing.Decides(*wording.label)) {
        for (const Recognised& one : typing.Within(*wording.label, window.span)) {
          const float logit = scorer.LogitOf(edges, one.span);
          if (!typing.CouldPass(logit)) continue;
          query.CountSpans(1);
          search.claims.push_back({wording.label, one.span, logit, true});
        }
      }
      const std::vector<Candidate> found = scorer.SpansOf(edges);
      query.CountSpans(found.size());
      std::ranges::copy(found, std::back_inserter(search.candidates[wording.label]));
      rows = rows.From(wording.ids.size());
    }
  };
  return {&model.extractor, Prompt(model, prefix, wordings, *tokens), decode};
}

// Turns a finished level's candidates into findings, and returns the next level.
std::vector<Search> Conclude(const AdaptedModel& model, std::vector<Search> level, Query& query,
                             Typing& typing) {
  const size_t first = query.findings.size();
  for (Search& search : level) {
    for (auto& [label, candidates] : search.candidates) {
      for (const Candidate& candidate : adapted::ReconcileWindows(std::move(candidates))) {
        search.claims.push_back({label, candidate.span, candidate.logit});
      }
    }
    typing.Conclude(*search.labels, std::move(search.claims), search.region, search.parent,
                    model.marks_parents, query.findings);
  }
  if (level.front().parent == kNoParent) query.KeepTop();

  std::vector<Search> next;
  for (size_t i = first; i < query.findings.size(); ++i) {
    const std::vector<Label>& children = query.findings[i].label->children;
    if (!children.empty()) next.push_back({static_cast<int>(i), &children});
  }
  query.CountParents(next.size());
  return next;
}

Typing::Implied TrustInImpliedTypes(const AdaptedModel& model) {
  if (!model.marks_parents) return Typing::Implied::kOnlyGivesValues;
  return model.extractor_tuned ? Typing::Implied::kDecidesIdentifiers : Typing::Implied::kDecides;
}

}  // namespace

scheduling::Job Extract(const AdaptedModel& model, Query& query) {
  const size_t window_size = query.extract_window;
  Typing typing(query, TrustInImpliedTypes(model), true);
  std::map<const std::vector<Label>*, std::vector<Wording>> wordings;
  std::vector<Search> level;
  level.push_back({kNoParent, &query.task.labels()});

  for (; !level.empty(); level = Conclude(model, std::move(level), query, typing)) {
    for (Search& search : level) {
      std::vector<Wording>& labels = wordings[search.labels];
      if (labels.empty()) labels = WordingsOf(model, *search.labels);
      const adapted::Ancestors ancestors(model, query, search.parent);
      const std::vector<int32_t> prefix = ancestors.Prefix();
      const auto shares = adapted::SplitAmongPasses(labels, query.config.labels_per_pass);
      // Children are looked for near their parent, so time grows only with the text's length.
      search.region =
          search.parent == kNoParent
              ? query.body
              : text::SpanAround(query.text, query.findings[search.parent].span, window_size);

      text::WindowCutter cutter(query.text, search.region, window_size);
      while (const std::optional<text::Window> window = cutter.Next()) {
        const auto tokens = std::make_shared<const Tokens>(ancestors.Marked(window->span));
        if (tokens->empty()) continue;
        for (const std::span<const Wording> share : shares) {
          Pass pass = PassOver(model, query, typing, search, prefix, share, *window, tokens);
          co_yield pass;
        }
      }
    }
    co_yield scheduling::AwaitSteps();
  }
}

}  // namespace xiyi::analysis
