#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/unicode.h"
#include "files/rows/reader.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

// Rows that come with their right answers. docs/evaluation.md gives the formats.
namespace xiyi::quality {

using text::Span;

inline constexpr int kNoParent = ExtractionResult::kNoParent;
// Joins a label's name to its parent's.
inline constexpr char kPathSeparator = '>';

struct Answer {
  std::string type;
  // The acceptable spans: matching any one of them counts. A class has none.
  std::vector<Span> places{};
  int parent = kNoParent;  // An earlier answer.
};

struct LabelledRow {
  enum class Form { kSpans, kClass, kClasses, kRelations, kEvents, kQuestion };

  size_t line = 0;
  std::string text;
  Form form = Form::kSpans;
  std::vector<Answer> answers{};
  // Whether its spans are given by their words, and so count once wherever they occur.
  bool by_words = false;
  // The row's own task, if it has one. AssignTask sets the task that is used.
  std::optional<Task> task{};

  TaskKind kind() const {
    return form == Form::kClass || form == Form::kClasses ? TaskKind::kClassify
                                                          : TaskKind::kExtract;
  }
};

// `label_column` overrules the usual names. Throws Error(kInvalidArgument) for a faulty row.
LabelledRow ReadLabelled(const rows::Row& row, std::string_view label_column);

// For each answer or result, its name after those of its parents.
template <typename Nodes>
std::vector<std::string> PathsOf(const Nodes& nodes) {
  std::vector<std::string> paths;
  paths.reserve(nodes.size());
  for (const auto& node : nodes) {
    paths.push_back(node.parent == kNoParent ? node.type
                                             : paths[node.parent] + kPathSeparator + node.type);
  }
  return paths;
}

}  // namespace xiyi::quality
