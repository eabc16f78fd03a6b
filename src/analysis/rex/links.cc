#include "analysis/rex/links.h"

#include <algorithm>
#include <tuple>

namespace xiyi::analysis::rex {

Links::Links(const models::RexModel& model, const kernels::Kernels& kernels, const Hint& hint,
             const nn::Sequence& sequence, nn::Output rows)
    : kernels_(kernels),
      rows_(rows),
      questions_(hint.questions.size()),
      tokens_(sequence.outputs.size() - questions_) {
  const size_t width = rows.width / 2;
  for (size_t row = 0; row < sequence.outputs.size(); ++row) {
    const float* rope = &model.rope_table[sequence.positions[sequence.outputs[row]] * width];
    for (float* half : {rows[row].data(), rows[row].data() + width}) {
      for (size_t i = 0; i < width; i += 2) {
        const float first = half[i];
        half[i] = first * rope[i] - half[i + 1] * rope[i + 1];
        half[i + 1] = half[i + 1] * rope[i] + first * rope[i + 1];
      }
    }
  }
}

float Links::Logit(size_t from, size_t to) const {
  const size_t width = rows_.width / 2;
  return kernels_.dot(rows_[from].first(width), &rows_[to][width]);
}

std::vector<Hit> Links::HitsAbove(float floor) const {
  std::vector<Hit> hits;
  std::vector<std::pair<size_t, float>> starts;
  for (size_t question = 0; question < questions_; ++question) {
    starts.clear();
    for (size_t last = 0; last < tokens_; ++last) {
      if (const float start = Start(last, question); start > floor)
        starts.emplace_back(last, start);
      const float end = starts.empty() ? floor : End(last, question);
      if (!(end > floor)) continue;
      for (const auto& [first, start] : starts) {
        const float pair = Pair(first, last);
        if (pair > floor) hits.push_back({first, last, question, std::min({start, end, pair})});
      }
    }
  }
  std::ranges::sort(hits, {},
                    [](const Hit& hit) { return std::tuple(hit.first, hit.last, hit.question); });
  return hits;
}

}  // namespace xiyi::analysis::rex
