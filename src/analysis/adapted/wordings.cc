#include "analysis/adapted/wordings.h"

#include <ranges>

#include "analysis/query.h"
#include "base/arena.h"

namespace xiyi::analysis::adapted {
namespace {

// Bounds how long one pass holds up the batcher.
constexpr size_t kWordingTokensPerPass = 512;

}  // namespace

std::string ExplainedClass(const Label& label) {
  constexpr size_t kMostExamples = 12;
  Label explained{label.name, label.description};
  if (!label.description.empty()) return ClassWording(explained);
  for (const Label& child : label.children | std::views::take(kMostExamples)) {
    if (child.catch_all) continue;
    explained.description += (explained.description.empty() ? "" : "、") + child.name;
  }
  return ClassWording(explained);
}

std::string Prefix(const Label& parent, std::string_view words) {
  return SpanWording(parent) + ": " + std::string(words);
}

std::vector<std::span<const Wording>> SplitAmongPasses(std::span<const Wording> wordings,
                                                       size_t most) {
  std::vector<std::span<const Wording>> passes;
  while (!wordings.empty()) {
    const size_t even_share = CeilDiv(wordings.size(), CeilDiv(wordings.size(), most));
    size_t count = 1;
    for (size_t tokens = wordings[0].ids.size(); count < even_share; ++count) {
      tokens += wordings[count].ids.size();
      if (tokens > kWordingTokensPerPass) break;
    }
    passes.push_back(wordings.first(count));
    wordings = wordings.subspan(count);
  }
  return passes;
}

}  // namespace xiyi::analysis::adapted
