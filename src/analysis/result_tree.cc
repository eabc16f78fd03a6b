#include "analysis/result_tree.h"

#include <cmath>

namespace xiyi::analysis {
namespace {

// The results from `next` on that belong to `parent`, each with its children.
OrderedJson Tree(const std::vector<ExtractionResult>& results, size_t& next, int parent,
                 bool spans) {
  OrderedJson list = OrderedJson::array();
  while (next < results.size() && results[next].parent == parent) {
    const int index = static_cast<int>(next++);
    const ExtractionResult& result = results[index];
    OrderedJson& entry = list.emplace_back();
    entry["type"] = result.type;
    if (spans) entry["text"] = result.text;
    entry["confidence"] = Rounded(result.confidence);
    if (spans) {
      entry["start"] = result.start_char;
      entry["end"] = result.end_char;
    }
    OrderedJson children = Tree(results, next, index, spans);
    if (!children.empty()) entry["children"] = std::move(children);
  }
  return list;
}

}  // namespace

double Rounded(float confidence) { return std::round(confidence * 1e4) / 1e4; }

OrderedJson ResultTree(const std::vector<ExtractionResult>& results, const Task& task) {
  size_t next = 0;
  return Tree(results, next, ExtractionResult::kNoParent, task.kind() == TaskKind::kExtract);
}

}  // namespace xiyi::analysis
