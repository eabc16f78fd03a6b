#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/unicode.h"
#include "files/rows/reader.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

// Rows that come with their right answers, tied to a task's labels. docs/quality.md gives the
// formats.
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
  // Whether its class's cell is empty or null, and not an empty list.
  bool blank = false;
  // The row's own day, if it has one.
  std::string today{};
  // For a model that reads two texts apart. ReadLabelled joins them in `text` instead.
  std::optional<std::string> pair{};

  TaskKind kind() const {
    return form == Form::kClass || form == Form::kClasses ? TaskKind::kClassify
                                                          : TaskKind::kExtract;
  }
};

// Whether a row has a column for its answers, even an empty one.
bool HasAnswerColumn(const rows::Row& row, std::string_view label_column);

// `label_column` overrules the usual names. Throws Error(kInvalidArgument) for a faulty row.
LabelledRow ReadLabelled(const rows::Row& row, std::string_view label_column);

// The names in a path such as "a>b".
std::vector<std::string> Steps(std::string_view path);

// The names down to the class that `path` means, or none. Unlike Steps, it knows the classes, so a
// subclass may begin with a digit and a name may hold the separator.
std::vector<std::string> StepsAmong(const std::vector<Label>& labels, std::string_view path);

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

// How many spans each label has that the task does not ask for.
using Unasked = std::map<std::string, size_t>;

// The labels that the rows without a task of their own use, in the order of their first use. There
// must be such a row, and the first settles the kind.
Task TaskOfAnswers(std::span<const LabelledRow> rows, bool multi);

// Gives `row` the task, spells its answers as the task does, and unfolds a class such as "a>b"
// into a and its child b. Spans of other labels are counted and left out; another class throws
// Error(kInvalidArgument).
void AssignTask(LabelledRow& row, const Task& task, Unasked& unasked);

}  // namespace xiyi::quality
