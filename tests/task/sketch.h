#pragma once

#include <string>
#include <vector>

#include "xiyi/task.h"

namespace xiyi::testing {

// A tree on one line: "name=description{child|child}|catch-all*".
inline std::string Sketch(const std::vector<Label>& labels, bool with_descriptions) {
  std::string sketch;
  for (const Label& label : labels) {
    sketch += (sketch.empty() ? "" : "|") + label.name;
    if (with_descriptions && !label.description.empty()) sketch += "=" + label.description;
    if (label.catch_all) sketch += "*";
    if (!label.children.empty()) sketch += "{" + Sketch(label.children, with_descriptions) + "}";
  }
  return sketch;
}

inline std::string Sketch(const Task& task) { return Sketch(task.labels(), true); }

// "extract", "classify", or "multi" for a classification that allows several classes.
inline std::string KindName(const Task& task) {
  if (task.kind() == TaskKind::kExtract) return "extract";
  return task.multi() ? "multi" : "classify";
}

}  // namespace xiyi::testing
