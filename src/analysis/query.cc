#include "analysis/query.h"

#include <algorithm>
#include <numeric>

#include "analysis/rex/hint.h"
#include "base/arena.h"
#include "base/error.h"

namespace xiyi::analysis {

Query::Query(std::string_view input, Task asked, Options chosen, const Config& settings,
             const kernels::Kernels& arithmetic)
    : text(input),
      task(std::move(asked)),
      options(std::move(chosen)),
      config(settings),
      kernels(arithmetic),
      kind(task.kind()),
      multi(task.multi()),
      body{0, text.size()} {
  if (text.size() > config.limits.max_text_bytes) {
    Fail(ErrorCode::kLimitExceeded,
         "the text has {} bytes; the limit is {} (limits.max_text_bytes)", text.size(),
         config.limits.max_text_bytes);
  }
  thousands_ = std::max<size_t>(1, CeilDiv(text::CountCodePoints(text), 1000));
  if (!options.rex_compatible) return;
  for (const std::string_view marker : {rex::kClassifyMarker, rex::kMultiClassifyMarker}) {
    if (!text.starts_with(marker)) continue;
    kind = TaskKind::kClassify;
    multi = marker == rex::kMultiClassifyMarker;
    body.begin = marker.size();
  }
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

}  // namespace xiyi::analysis
