#include "analysis/query.h"

#include <algorithm>
#include <numeric>

#include "analysis/rex/hint.h"
#include "base/arena.h"
#include "base/error.h"

namespace xiyi::analysis {
namespace {

class Arranger {
 public:
  explicit Arranger(const Query& query) : query_(query), findings_(query.findings) {}

  // Each finding before its children; spans in the text's order, classes as they were found.
  std::vector<ExtractionResult> AsTree() {
    children_.resize(findings_.size() + 1);
    for (size_t i = 0; i < findings_.size(); ++i) ChildrenOf(findings_[i].parent).push_back(i);
    AddChildren(kNoParent, kNoParent);
    return std::move(results_);
  }

  // For each finding of a leaf label, its ancestors and then itself.
  std::vector<ExtractionResult> AsPaths() {
    for (const Finding& finding : findings_) {
      if (finding.label->children.empty()) AddPath(finding);
    }
    return std::move(results_);
  }

 private:
  std::vector<size_t>& ChildrenOf(int finding) { return children_[finding - kNoParent]; }

  int Add(const Finding& finding, int parent) {
    const Span whole{0, query_.body.begin > 0 ? query_.body.begin : query_.text.size()};
    const Span span = query_.kind == TaskKind::kClassify ? whole : finding.span;
    const bool is_whole = query_.kind == TaskKind::kClassify && query_.body.begin == 0;
    results_.push_back({.type = finding.label->name,
                        .text = std::string(is_whole ? "" : span.In(query_.text)),
                        .confidence = finding.confidence,
                        .start_pos = span.begin,
                        .end_pos = span.end,
                        .parent = parent,
                        .value = finding.value,
                        .speaker = std::string(finding.speaker.In(query_.text)),
                        .time = std::string(finding.time.In(query_.text))});
    return static_cast<int>(results_.size() - 1);
  }

  void AddChildren(int finding, int result) {
    std::vector<size_t>& children = ChildrenOf(finding);
    if (query_.kind == TaskKind::kExtract) {
      // Sibling labels lie in one array, so their addresses are in the task's order.
      std::ranges::sort(children, {},
                        [&](size_t i) { return std::pair(findings_[i].span, findings_[i].label); });
    }
    for (const size_t i : children) AddChildren(static_cast<int>(i), Add(findings_[i], result));
  }

  int AddPath(const Finding& finding) {
    return Add(finding,
               finding.parent == kNoParent ? kNoParent : AddPath(findings_[finding.parent]));
  }

  const Query& query_;
  const std::vector<Finding>& findings_;
  std::vector<std::vector<size_t>> children_;
  std::vector<ExtractionResult> results_;
};

size_t Thousands(std::string_view text) {
  return std::max<size_t>(1, CeilDiv(text::CountCodePoints(text), 1000));
}

}  // namespace

void CheckLength(std::string_view text, const Limits& limits) {
  if (text.size() <= limits.max_text_bytes) return;
  Fail(ErrorCode::kLimitExceeded, "the text has {} bytes; the limit is {} (limits.max_text_bytes)",
       text.size(), limits.max_text_bytes);
}

Query::Query(std::string_view input, Task asked, Options chosen, const Config& settings,
             const kernels::Kernels& arithmetic)
    : text(input),
      task(std::move(asked)),
      options(std::move(chosen)),
      config(settings),
      kernels(arithmetic),
      kind(task.kind()),
      multi(task.multi()),
      body{0, text.size()},
      today(quantities::ReadToday(options.today)),
      extract_window(config.extract_window * kBytesPerChineseCharacter),
      owned(body) {
  CheckLength(text, config.limits);
  thousands_ = Thousands(text);
  if (!options.rex_compatible) return;
  for (const std::string_view marker : {rex::kClassifyMarker, rex::kMultiClassifyMarker}) {
    if (!text.starts_with(marker)) continue;
    kind = TaskKind::kClassify;
    multi = marker == rex::kMultiClassifyMarker;
    body.begin = marker.size();
  }
}

Query Query::About(std::string_view other) const {
  Query query("", task, options, config, kernels);
  // Not held to the limit, which the text that it was made from has met.
  query.text = other;
  query.body = {0, other.size()};
  query.owned = query.body;
  query.thousands_ = Thousands(other);
  query.today = today;
  return query;
}

void Query::CheckRate(size_t count, size_t limit, std::string_view what,
                      std::string_view setting) const {
  if (CeilDiv(count, thousands_) <= limit) return;
  Fail(ErrorCode::kLimitExceeded, "more than {} {} per 1,000 characters (limits.{})", limit, what,
       setting);
}

void Query::CountSpans(size_t spans) {
  CheckRate(spans_ += spans, config.limits.max_spans, "spans were found", "max_spans");
}

void Query::CountParents(size_t parents) {
  CheckRate(parents_ += parents, config.limits.max_fan_out,
            "spans would need their children looked for", "max_fan_out");
}

float Query::LogitFloor() const {
  const float threshold =
      std::min(options.threshold.value_or(kDefaultThreshold), kDefaultThreshold);
  return std::log(threshold / (1 - threshold));
}

void Query::KeepTop() {
  if (options.top == 0 || findings.size() <= options.top) return;
  std::vector<size_t> kept(findings.size());
  std::iota(kept.begin(), kept.end(), 0);
  std::ranges::stable_sort(kept, std::greater(), [&](size_t i) { return findings[i].confidence; });
  kept.resize(options.top);
  std::ranges::sort(kept);
  for (size_t i = 0; i < kept.size(); ++i) findings[i] = findings[kept[i]];
  findings.resize(kept.size());
}

std::string ClassWording(const Label& label) {
  return label.description.empty() ? label.name : label.name + "：" + label.description;
}

std::vector<int32_t> IdsOf(std::span<const text::Token> tokens) {
  std::vector<int32_t> ids(tokens.size());
  std::ranges::transform(tokens, ids.begin(), &text::Token::id);
  return ids;
}

void CountCharacters(std::string_view text, std::vector<ExtractionResult>& results) {
  std::vector<std::pair<size_t, size_t*>> offsets;
  for (ExtractionResult& result : results) {
    offsets.emplace_back(result.start_pos, &result.start_char);
    offsets.emplace_back(result.end_pos, &result.end_char);
  }
  std::ranges::sort(offsets);
  size_t bytes = 0;
  size_t characters = 0;
  for (const auto& [offset, count] : offsets) {
    characters += text::CountCodePoints(Span{bytes, offset}.In(text));
    bytes = offset;
    *count = characters;
  }
}

std::vector<ExtractionResult> ResultsOf(const Query& query) {
  Arranger arranger(query);
  std::vector<ExtractionResult> results =
      query.options.rex_compatible ? arranger.AsPaths() : arranger.AsTree();
  CountCharacters(query.text, results);
  return results;
}

}  // namespace xiyi::analysis
