// Extraction with RexUniNLU: level by level, every hint against every window of the text.
#include <algorithm>
#include <set>

#include "analysis/jobs.h"
#include "analysis/rex/hint.h"
#include "analysis/typing.h"

namespace xiyi::analysis {
namespace {

using models::RexModel;
using rex::Group;
using rex::Hint;
using HintPointer = std::shared_ptr<const Hint>;

constexpr size_t kOverlap = 32;

// A half-open range of the text's tokens.
struct Range {
  size_t begin;
  size_t end;
};

// Groups, and where their labels are looked for.
struct RangeSearch {
  Range range;
  std::vector<Group> groups;
};

// The overlap of two windows. Neither window contains a span that extends past the overlap on both
// sides, so if one seems to start before it and end after it, an extra pass is centred there.
struct Boundary {
  HintPointer hint;
  Range overlap;
  // Pairs of a question's index and a token's index.
  std::set<std::pair<size_t, size_t>> starts{};
  std::set<std::pair<size_t, size_t>> ends{};
};

class Extraction {
 public:
  Extraction(const RexModel& model, Query& query)
      : model_(model), query_(query), tokens_(model.tokenizer.Encode(query.text)) {
    if (!tokens_.empty())
      level_.push_back({{0, tokens_.size()}, {{{}, &query.task.labels(), kNoParent}}});
  }

  const std::vector<RangeSearch>& level() const { return level_; }
  const std::vector<Boundary>& boundaries() const { return boundaries_; }

  // `range` is the whole search's, and `begin` is where this window starts in it.
  Pass WindowPass(const HintPointer& hint, Range range, size_t begin) {
    const Range window{begin, std::min(range.end, begin + hint->WindowSize())};
    return PassOver(hint, window, [=, this](const rex::Links& links) {
      const std::vector<rex::Hit> hits = links.HitsAbove(query_.LogitFloor());
      for (const rex::Hit& hit : hits) Record(*hint, window, hit);
      if (window.begin > range.begin) CloseBoundary(window, links, hits);
      if (window.end < range.end) OpenBoundary(hint, window, links, hits);
    });
  }

  Pass BoundaryPass(const Boundary& boundary) {
    const size_t side = (boundary.hint->WindowSize() - kOverlap) / 2;
    const Range window{boundary.overlap.begin - side,
                       std::min(tokens_.size(), boundary.overlap.end + side)};
    return PassOver(boundary.hint, window, [=, this](const rex::Links& links) {
      for (const rex::Hit& hit : links.HitsAbove(query_.LogitFloor())) {
        const Range span{window.begin + hit.first, window.begin + hit.last + 1};
        if (!boundary.starts.contains({hit.question, span.begin}) ||
            !boundary.ends.contains({hit.question, span.end - 1})) {
          continue;
        }
        Record(*boundary.hint, window, hit);
        const rex::Question& question = boundary.hint->questions[hit.question];
        fragments_.insert(
            {question.group, question.label, Bytes({span.begin, boundary.overlap.end})});
        fragments_.insert(
            {question.group, question.label, Bytes({boundary.overlap.begin, span.end})});
      }
    });
  }

  // Turns this level's spans into findings, and those with children into the next level.
  void Descend() {
    const size_t first = query_.findings.size();
    std::map<int, const Group*> groups;
    for (const RangeSearch& search : level_) {
      for (const Group& group : search.groups) groups[group.parent] = &group;
    }
    query_.options.rex_compatible ? AddAsFound() : AddTyped();
    if (groups.contains(kNoParent)) query_.KeepTop();

    std::map<size_t, RangeSearch> next;
    for (size_t i = first; i < query_.findings.size(); ++i) {
      const Finding& finding = query_.findings[i];
      if (finding.label->children.empty()) continue;
      query_.CountParents(1);
      const std::vector<int32_t> span =
          IdsOf(model_.tokenizer.Encode(finding.span.In(query_.text)));
      SearchFor(finding.span, next)
          .groups.push_back(groups[finding.parent]->Extended(model_, *finding.label, query_.kind,
                                                             span, static_cast<int>(i)));
    }
    found_.clear();
    seen_.clear();
    fragments_.clear();
    boundaries_.clear();
    level_.clear();
    for (auto& [stretch, search] : next) level_.push_back(std::move(search));
  }

 private:
  struct Key {
    const Group* group;
    const Label* label;
    Span span;
    auto operator<=>(const Key&) const = default;
  };

  void AddAsFound() {
    for (const auto& [key, logit] : found_) {
      if (fragments_.contains(key) || !query_.Passes(Sigmoid(logit))) continue;
      query_.findings.push_back({key.label, key.span, Sigmoid(logit), key.group->parent});
    }
  }

  void AddTyped() {
    std::map<const Group*, std::vector<Claim>> claims;
    for (const auto& [key, logit] : found_) {
      if (!fragments_.contains(key)) claims[key.group].push_back({key.label, key.span, logit});
    }
    for (const RangeSearch& search : level_) {
      for (const Group& group : search.groups) {
        typing_.Conclude(*group.labels, std::move(claims[&group]), Bytes(search.range),
                         group.parent, false, query_.findings);
      }
    }
  }

  Span Bytes(Range range) const {
    return {tokens_[range.begin].span.begin, tokens_[range.end - 1].span.end};
  }

  template <typename Decode>
  Pass PassOver(const HintPointer& hint, Range window, const Decode& decode) const {
    const std::vector<int32_t> ids =
        IdsOf(std::span(tokens_).subspan(window.begin, window.end - window.begin));
    return {&model_.encoder, hint->WithText(ids, ids.size()),
            [=, this](const nn::Sequence& sequence, nn::Output rows) {
              decode(rex::Links(model_, query_.kernels, *hint, sequence, rows));
            }};
  }

  // A span in an overlap is found twice, and recorded once.
  void Record(const Hint& hint, Range window, const rex::Hit& hit) {
    const rex::Question& question = hint.questions[hit.question];
    const Key key{question.group, question.label,
                  Bytes({window.begin + hit.first, window.begin + hit.last + 1})};
    const auto [entry, added] = seen_.try_emplace(key, found_.size());
    if (added) {
      query_.CountSpans(1);
      found_.emplace_back(key, hit.logit);
    }
    float& logit = found_[entry->second].second;
    logit = std::max(logit, hit.logit);
  }

  // Notes the labels that start a span before the overlap and do not end it inside the window.
  void OpenBoundary(const HintPointer& hint, Range window, const rex::Links& links,
                    const std::vector<rex::Hit>& hits) {
    Boundary& boundary = boundaries_.emplace_back(hint, Range{window.end - kOverlap, window.end});
    std::set<std::pair<size_t, size_t>> ended;
    for (const rex::Hit& hit : hits) {
      if (hit.last + 1 < links.tokens()) ended.emplace(hit.first, hit.question);
    }
    const size_t before = links.tokens() - kOverlap;
    for (size_t question = 0; question < hint->questions.size(); ++question) {
      for (size_t token = before / 2; token < before; ++token) {
        if (links.Start(token, question) > 0 && !ended.contains({token, question})) {
          boundary.starts.emplace(question, window.begin + token);
        }
      }
    }
  }

  // Notes the labels that end a span after the overlap and do not start it inside the window. Drops
  // the boundary if no span crosses it.
  void CloseBoundary(Range window, const rex::Links& links, const std::vector<rex::Hit>& hits) {
    std::set<std::pair<size_t, size_t>> begun;
    for (const rex::Hit& hit : hits) {
      if (hit.first > 0) begun.emplace(hit.last, hit.question);
    }
    Boundary& boundary = boundaries_.back();
    const size_t end = std::min(links.tokens(), (boundary.hint->WindowSize() + kOverlap) / 2);
    for (size_t question = 0; question < boundary.hint->questions.size(); ++question) {
      const auto start = boundary.starts.lower_bound({question, 0});
      if (start == boundary.starts.end() || start->first != question) continue;
      for (size_t token = kOverlap; token < end; ++token) {
        if (links.End(token, question) > 0 && !begun.contains({token, question})) {
          boundary.ends.emplace(question, window.begin + token);
        }
      }
    }
    if (boundary.ends.empty()) boundaries_.pop_back();
  }

  // Upstream searches the whole text for every parent's children. With rex_children_near_parent,
  // parents that begin in the same block of tokens share their hints and one window, which has a
  // margin on both sides.
  RangeSearch& SearchFor(Span parent, std::map<size_t, RangeSearch>& searches) const {
    constexpr size_t kStretch = 128;
    constexpr size_t kMargin = 63;
    if (!query_.config.rex_children_near_parent || tokens_.size() <= kStretch + 2 * kMargin) {
      return searches.try_emplace(0, RangeSearch{{0, tokens_.size()}, {}}).first->second;
    }
    const auto token_at = [&](size_t byte) -> size_t {
      return std::ranges::lower_bound(tokens_, byte, {},
                                      [](const text::Token& token) { return token.span.begin; }) -
             tokens_.begin();
    };
    const size_t begin = token_at(parent.begin) / kStretch * kStretch;
    RangeSearch& search = searches[begin];
    const size_t end =
        std::max({search.range.end, begin + kStretch + kMargin, token_at(parent.end)});
    search.range = {begin - std::min(begin, kMargin), std::min(end, tokens_.size())};
    return search;
  }

  const RexModel& model_;
  Query& query_;
  const std::vector<text::Token> tokens_;
  Typing typing_{query_, Typing::Implied::kDecides};
  std::vector<RangeSearch> level_;

  // Of the current level. Spans and their logits stay in upstream's order, that of discovery.
  std::vector<std::pair<Key, float>> found_;
  std::map<Key, size_t> seen_;
  std::vector<Boundary> boundaries_;
  std::set<Key> fragments_;
};

}  // namespace

scheduling::Job Extract(const RexModel& model, Query& query) {
  rex::HintWriter writer(model, query.kind);
  for (Extraction extraction(model, query); !extraction.level().empty(); extraction.Descend()) {
    for (const RangeSearch& search : extraction.level()) {
      writer.Begin(search.groups);
      while (const HintPointer hint = writer.Next()) {
        for (size_t begin = search.range.begin;; begin += hint->WindowSize() - kOverlap) {
          Pass pass = extraction.WindowPass(hint, search.range, begin);
          co_yield pass;
          if (begin + hint->WindowSize() >= search.range.end) break;
        }
      }
    }
    co_yield scheduling::AwaitSteps();
    for (const Boundary& boundary : extraction.boundaries()) {
      Pass pass = extraction.BoundaryPass(boundary);
      co_yield pass;
    }
    co_yield scheduling::AwaitSteps();
  }
}

}  // namespace xiyi::analysis
