#include "analysis/tagging/crf.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

namespace xiyi::tagging {

std::vector<Path> DrawPaths(std::span<const float> scores, std::span<const float> transitions,
                            size_t tags, size_t count) {
  const size_t units = scores.size() / tags;
  std::vector<double> steps(transitions.size());
  std::ranges::transform(transitions, steps.begin(), [](double score) { return std::exp(score); });

  // Row n + 1 has the probability of each tag of unit n, given the units up to it.
  std::vector<double> forward((units + 1) * tags);
  forward[0] = 1;
  for (size_t unit = 0; unit < units; ++unit) {
    const std::span<const float> own = scores.subspan(unit * tags, tags);
    const std::span<double> row = std::span(forward).subspan((unit + 1) * tags, tags);
    const double highest = std::ranges::max(own);
    for (size_t to = 0; to < tags; ++to) {
      for (size_t from = 0; from < tags; ++from) {
        row[to] += forward[unit * tags + from] * steps[from * tags + to];
      }
      row[to] *= std::exp(own[to] - highest);
    }
    const double total = std::reduce(row.begin(), row.end());
    for (double& probability : row) probability /= total;
  }

  std::mt19937 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): a reading must not vary.
  std::map<std::vector<uint8_t>, Path> drawn;
  std::vector<double> sums(tags);
  for (size_t draw = 0; draw < count; ++draw) {
    Path path{std::vector<uint8_t>(units), 0, 0};
    size_t next = 0;
    for (size_t unit = units; unit-- > 0;) {
      double sum = 0;
      for (size_t tag = 0; tag < tags; ++tag) {
        sums[tag] = sum += forward[(unit + 1) * tags + tag] * steps[tag * tags + next];
      }
      const double point = sum * (static_cast<double>(random()) + 0.5) / 0x1p32;
      const size_t tag = std::ranges::lower_bound(sums, point) - sums.begin();
      path.score += scores[unit * tags + tag] + transitions[tag * tags + next];
      path.tags[unit] = static_cast<uint8_t>(next = tag);
    }
    path.score += transitions[next];
    drawn.try_emplace(path.tags, path).first->second.share += 1 / static_cast<float>(count);
  }
  std::vector<Path> paths;
  paths.reserve(drawn.size());
  for (auto& entry : drawn) paths.push_back(std::move(entry.second));
  std::ranges::stable_sort(paths, std::greater(), &Path::score);
  return paths;
}

}  // namespace xiyi::tagging
