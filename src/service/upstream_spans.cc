#include "service/upstream_spans.h"

#include <algorithm>

#include "analysis/quantities/quantities.h"
#include "analysis/typing.h"
#include "files/transcripts/turns.h"

namespace xiyi::service {

void CompleteSpans(std::span<ExtractionResult> results, std::string_view source,
                   const BoundTask& task) {
  // The bytes on each side from which a value is read, so that each span costs the same.
  constexpr size_t kContext = 512;
  if (task.task.kind() != TaskKind::kExtract) return;
  const auto today = analysis::quantities::ReadToday(task.options.today);
  std::vector<transcripts::Turn> turns;
  if (task.options.conversation || transcripts::HasAppendedTurns(source)) {
    turns = transcripts::ReadTurns(source);
  }
  std::vector<const Label*> labels;
  labels.reserve(results.size());
  for (ExtractionResult& result : results) {
    const bool top = result.parent == ExtractionResult::kNoParent;
    const std::vector<Label>& siblings = top ? task.task.labels() : labels[result.parent]->children;
    labels.push_back(&*std::ranges::find(siblings, result.type, &Label::name));
    const size_t begin = result.start_pos - std::min(result.start_pos, kContext);
    result.value =
        analysis::ValueOf(*labels.back(), source.substr(begin, result.end_pos - begin + kContext),
                          {result.start_pos - begin, result.end_pos - begin}, today);
    const auto turn = std::ranges::partition_point(turns, [&](const transcripts::Turn& one) {
      return one.lines.back().end <= result.start_pos;
    });
    if (turn == turns.end()) continue;
    result.speaker = turn->speaker.In(source);
    result.time = turn->time.In(source);
  }
}

}  // namespace xiyi::service
