#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The columns that a classification adds to a workbook. They are read back when a corrected
// workbook is given as examples, so an input column that has one of these names, in any letter
// case, is the one to be renamed. All of them must lie within the header's filter, so that sorting
// keeps a row together.
namespace xiyi::report {

// Between the classes in a cell.
inline constexpr std::string_view kClassSeparator = "；";

// The values of "answered_by" that make a row teach even if nobody touches it, so that an output
// can be the only file of examples. Only outputs that can be corrected tell the second from the
// first.
inline constexpr std::string_view kByExample = "example";
inline constexpr std::string_view kByModelLabelledExample = "model-labelled example";

inline bool IsByExample(std::string_view answered_by) {
  return answered_by == kByExample || answered_by == kByModelLabelledExample;
}

// Whether a task's columns are named in Chinese: its name has a common Han character.
inline bool IsChineseName(std::string_view task) {
  return std::ranges::any_of(task, [](unsigned char byte) { return byte >= 0xE4 && byte <= 0xE9; });
}

// "T", "T 2", "T 3", for the levels from 0.
inline std::string LevelColumn(std::string_view task, size_t level) {
  return level == 0 ? std::string(task) : std::string(task) + ' ' + std::to_string(level + 1);
}

inline std::string ConfidenceColumn(std::string_view task) {
  return std::string(task) + (IsChineseName(task) ? " 置信度" : " confidence");
}

// Hidden. It holds AnswerCell(), against which a person's changes show.
inline std::string ModelColumn(std::string_view task) {
  return std::string(task) + (IsChineseName(task) ? " 原判" : " model");
}

// One for all the classifications of a sheet. Any mark in it says that a person agrees with them.
inline std::string CheckedColumn(bool chinese) { return chinese ? "已核对" : "checked"; }

// The names from a top class down to the last one that was chosen.
using ClassPath = std::vector<std::string>;

// Has an entry for each path, so the levels stay in step: 物流 and 售后>退货 give "物流；售后" and
// "；退货". Empty if no path is that deep.
inline std::string LevelCell(std::span<const ClassPath> paths, size_t level) {
  std::string cell;
  bool any = false;
  for (const ClassPath& path : paths) {
    if (&path != paths.data()) cell += kClassSeparator;
    if (level < path.size()) cell += path[level];
    any |= level < path.size();
  }
  return any ? cell : "";
}

// "物流；售后>退货".
inline std::string ModelCell(std::span<const ClassPath> paths) {
  std::string cell;
  for (const ClassPath& path : paths) {
    if (&path != paths.data()) cell += kClassSeparator;
    for (const std::string& name : path) cell.append(&name == path.data() ? "" : ">").append(name);
  }
  return cell;
}

// ModelCell(), which follows "(example)" or "(model-labelled example)" if one of those answered.
inline std::string AnswerCell(std::span<const ClassPath> paths, std::string_view answered_by) {
  if (!IsByExample(answered_by)) return ModelCell(paths);
  return '(' + std::string(answered_by) + (paths.empty() ? ")" : ") ") + ModelCell(paths);
}

struct SplitAnswer {
  std::string_view classes;        // As ModelCell() gave them.
  std::string_view answered_by{};  // Empty unless IsByExample().
};

inline SplitAnswer SplitAnswerCell(std::string_view cell) {
  const size_t end = cell.find(')');
  if (!cell.starts_with('(') || end == std::string_view::npos) return {cell};
  const std::string_view answered_by = cell.substr(1, end - 1);
  if (!IsByExample(answered_by)) return {cell};
  return {cell.substr(std::min(end + 2, cell.size())), answered_by};
}

}  // namespace xiyi::report
