#include "task/catch_all.h"

#include <algorithm>

namespace xiyi::task {

void MarkCatchAll(std::vector<Label>& siblings) {
  if (siblings.size() < 2 || std::ranges::any_of(siblings, &Label::catch_all)) return;
  for (Label& label : siblings) label.catch_all = label.name == "其他";
}

}  // namespace xiyi::task
