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

// Stands in the model's column where the answer came from a person's example. The row then differs
// from the model's answer, and so still teaches when this workbook is the only file of examples.
inline constexpr std::string_view kAnsweredByPerson = "(example)";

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

// Hidden. It holds ModelCell() of the model's own answer, or kAnsweredByPerson.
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

}  // namespace xiyi::report
