#include "cli/answers.h"

#include <algorithm>

#include "analysis/result_tree.h"
#include "base/format.h"
#include "rows/names.h"

namespace xiyi::cli {
namespace {

using analysis::ResultTree;
using analysis::Rounded;
using Results = std::vector<ExtractionResult>;

constexpr std::string_view kCellSeparator = "；";

OrderedJson RexPaths(const Results& results) {
  OrderedJson paths = OrderedJson::array();
  for (const ExtractionResult& result : results) {
    if (result.parent == ExtractionResult::kNoParent) paths.push_back(OrderedJson::array());
    OrderedJson& step = paths.back().emplace_back();
    step["type"] = result.type;
    step["span"] = result.text;
    step["offset"] = {result.start_char, result.end_char};
  }
  return paths;
}

void AppendToCell(OrderedJson& cell, std::string_view value) {
  if (cell.is_null()) cell = "";
  auto& text = cell.get_ref<std::string&>();
  text += text.empty() ? "" : kCellSeparator;
  text += value;
}

}  // namespace

AnswerFormat::AnswerFormat(Format format, Task task)
    : format_(format),
      task_(std::move(task)),
      keys_{format == Format::kRex ? "output" : "results", "error"} {
  if (format != Format::kCsv) return;
  if (task_.kind() == TaskKind::kClassify) {
    keys_.insert(keys_.end(), {"label", "confidence"});
  } else {
    for (const Label& label : task_.labels()) keys_.push_back(label.name);
  }
  // A label called "error" gives way.
  rows::MakeUnique(keys_);
  std::ranges::rotate(keys_, keys_.begin() + 2);
}

OrderedJson AnswerFormat::Cells(const Results& results) const {
  OrderedJson cells = OrderedJson::object();
  for (size_t i = 0; i < results.size(); ++i) {
    const ExtractionResult& result = results[i];
    if (task_.kind() == TaskKind::kExtract) {
      if (result.parent != ExtractionResult::kNoParent) continue;
      const auto label = std::ranges::find(task_.labels(), result.type, &Label::name);
      AppendToCell(cells[keys_[label - task_.labels().begin()]], result.text);
    } else if (i + 1 == results.size() || results[i + 1].parent != static_cast<int>(i)) {
      std::string path = result.type;
      for (int up = result.parent; up != ExtractionResult::kNoParent; up = results[up].parent) {
        path.insert(0, results[up].type + ">");
      }
      AppendToCell(cells["label"], path);
      AppendToCell(cells["confidence"], Formatted("{}", Rounded(result.confidence)));
    }
  }
  cells["results"] = ToJsonLine(ResultTree(results, task_));
  return cells;
}

OrderedJson AnswerFormat::Render(const Outcome& outcome) const {
  if (outcome.error) return {{"error", outcome.error->what()}};
  if (format_ == Format::kCsv) return Cells(outcome.results);
  OrderedJson answer;
  answer[keys_[0]] =
      format_ == Format::kRex ? RexPaths(outcome.results) : ResultTree(outcome.results, task_);
  return answer;
}

OrderedJson RenderTokens(std::string_view text, std::span<const text::Token> tokens) {
  OrderedJson ids = OrderedJson::array();
  OrderedJson offsets = OrderedJson::array();
  OrderedJson pieces = OrderedJson::array();
  size_t bytes = 0;
  size_t start = 0;
  for (const text::Token& token : tokens) {
    start += text::CountCodePoints(text::Span{bytes, token.span.begin}.In(text));
    bytes = token.span.begin;
    ids.push_back(token.id);
    offsets.push_back({start, start + text::CountCodePoints(token.span.In(text))});
    pieces.push_back(token.span.In(text));
  }
  OrderedJson answer;
  answer["ids"] = std::move(ids);
  answer["offsets"] = std::move(offsets);
  answer["tokens"] = std::move(pieces);
  return answer;
}

}  // namespace xiyi::cli
