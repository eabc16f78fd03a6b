#include "apps/cli/answer_forms.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "apps/cli/console.h"
#include "base/error.h"
#include "base/format.h"
#include "base/text/unicode.h"
#include "files/rows/names.h"
#include "service/writers.h"

namespace xiyi::cli {
namespace {

using Results = std::vector<ExtractionResult>;
constexpr int kNoParent = ExtractionResult::kNoParent;

// Select Graphic Rendition parameters.
constexpr std::string_view kBold = "1";
constexpr std::string_view kFaint = "2";
constexpr std::string_view kRed = "31";
constexpr std::string_view kHighlight = "1;4;36";

std::string Styled(std::string_view style, std::string_view text) {
  static const bool colour = [] {
    const char* refused = std::getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) != 0 && (refused == nullptr || *refused == '\0');
  }();
  return colour ? Formatted("\x1b[{}m{}\x1b[0m", style, Printable(text)) : Printable(text);
}

std::string Highlighted(std::string_view text, const Results& spans) {
  std::vector<bool> marked(text::CountCodePoints(text));
  for (const ExtractionResult& span : spans) {
    for (size_t i = span.start_char; i < span.end_char; ++i) marked[i] = true;
  }
  std::string line;
  text::Span run;
  for (size_t i = 0; i < marked.size(); ++i) {
    run.end += text::Decode(text, run.end).size;
    if (i + 1 < marked.size() && marked[i + 1] == marked[i]) continue;
    line += marked[i] ? Styled(kHighlight, run.In(text)) : Printable(run.In(text));
    run.begin = run.end;
  }
  return line;
}

// A range has both its ends.
std::string ValueOf(const ExtractionResult& result) {
  const Value& value = result.value;
  return value.end.empty() ? value.text : value.text + "~" + value.end;
}

std::string ErrorLine(const Error& error) {
  return "  " + Styled(kRed, Formatted("error: {}", error.what())) + "\n";
}

// `json` is the same labels as Task::ToJson() writes them, which names their types.
void ListLabels(const std::vector<Label>& labels, const OrderedJson& json, TaskKind kind,
                size_t depth, std::string& out) {
  for (size_t index = 0; const Label& label : labels) {
    const OrderedJson& entry = json[index++];
    out += std::string(2 * depth, ' ') + Styled(kBold, label.name);
    if (label.catch_all) {
      out += "  " + Styled(kFaint, "when no other class fits");
    } else if (!label.description.empty()) {
      out +=
          "  " + Styled(kFaint, (kind == TaskKind::kExtract ? "read as " : "") + label.description);
    }
    for (const char* key : {"type", "pattern", "subject"}) {
      const std::string value = entry.value(key, "");
      if (value.empty() || (value == "pattern" && !label.pattern.empty())) continue;
      out += "  " + Styled(kFaint, Formatted("{}: {}", key, value));
    }
    out += "\n";
    ListLabels(label.children, entry["children"], kind, depth + 1, out);
  }
}

// In code points.
std::vector<std::pair<size_t, size_t>> OffsetsOf(std::string_view text, const Tokens& answer) {
  std::vector<std::pair<size_t, size_t>> offsets;
  size_t bytes = 0;
  size_t start = 0;
  for (const text::Token& token : answer.tokens) {
    start += text::CountCodePoints(text::Span{bytes, token.span.begin}.In(text));
    bytes = token.span.begin;
    offsets.emplace_back(start, start + text::CountCodePoints(token.span.In(text)));
  }
  return offsets;
}

std::string FindForeignResult(const OrderedJson& results, const std::vector<Label>& labels,
                              TaskKind kind) {
  for (const OrderedJson& result : results) {
    if (!result.contains("type") || !result["type"].is_string()) return "has no results of xiyi's";
    const auto& type = result["type"].get_ref<const std::string&>();
    const auto label = std::ranges::find(labels, type, &Label::name);
    if (label == labels.end())
      return Formatted("has the label \"{}\", which this task lacks", type);
    if (result.contains("start") != (kind == TaskKind::kExtract)) {
      return "is of another kind of task";
    }
    if (!result.contains("children")) continue;
    std::string found = FindForeignResult(result["children"], label->children, kind);
    if (!found.empty()) return found;
  }
  return {};
}

std::string ClassesOf(const Example& example) {
  std::string classes;
  for (const std::string& label : example.labels.value_or(std::vector<std::string>())) {
    if (!classes.empty()) classes += "；";
    classes += label;
  }
  return classes.empty() ? "(no class)" : classes;
}

// The lines that say where an answer came from.
std::string Provenance(const Outcome& outcome) {
  std::string out;
  const auto add = [&](const std::string& line) { out += "  " + Styled(kFaint, line) + "\n"; };
  if (outcome.answered_by == Answerer::kExample) add("answered by an example");
  if (outcome.answered_by == Answerer::kUpstream) add("answered by the upstream");
  if (!outcome.unconfirmed.empty()) {
    out += "  " + Styled(kRed, "unconfirmed: " + outcome.unconfirmed) + "\n";
  }
  for (const NearExample& near : outcome.nearest) add("near " + DescribeNear(near));
  return out;
}

}  // namespace

std::string DescribeNear(const NearExample& near) {
  return Formatted("{:.2f} {}{}: {}", service::Rounded(near.similarity), ClassesOf(near.example),
                   near.example.model_labelled ? " (model-labelled)" : "", near.example.text);
}

std::string Describe(std::string_view text, const Outcome& outcome, const Task& task) {
  const Results& results = outcome.results;
  const bool spans = task.kind() == TaskKind::kExtract;
  std::string out = (spans ? Highlighted(text, results) : Printable(text)) + "\n";
  if (outcome.error) return out + ErrorLine(*outcome.error);
  if (results.empty()) out += "  " + Styled(kFaint, "no results") + "\n";
  for (const ExtractionResult& result : results) {
    for (int up = result.parent; up != kNoParent; up = results[up].parent) out += "  ";
    out += "  " + Styled(kBold, result.type);
    std::string details = Formatted("{:.2f}", service::Rounded(result.confidence));
    if (spans) {
      out += ": " + Printable(result.text);
      details += Formatted("  [{}, {})", result.start_char, result.end_char);
    }
    if (const std::string value = ValueOf(result); !value.empty()) {
      out += " = " + Printable(value);
      if (!result.value.currency.empty()) out += " " + result.value.currency;
    }
    for (const std::string* said : {&result.speaker, &result.time}) {
      if (!said->empty()) details += "  " + *said;
    }
    out += "  " + Styled(kFaint, details) + "\n";
  }
  return out + Provenance(outcome);
}

std::string Describe(std::string_view text, const Tokens& answer) {
  std::string out = Printable(text) + "\n";
  for (size_t i = 0; const auto& [start, end] : OffsetsOf(text, answer)) {
    const text::Token& token = answer.tokens[i++];
    out += Formatted("  {:>6}  {}  {}\n", token.id, Printable(token.span.In(text)),
                     Styled(kFaint, Formatted("[{}, {})", start, end)));
  }
  return answer.error ? out + ErrorLine(*answer.error) : out;
}

std::string Describe(const Task& task) {
  std::string out = "Extract:\n";
  if (task.kind() == TaskKind::kClassify) {
    out = task.multi() ? "Classify as any of:\n" : "Classify as one of:\n";
  }
  ListLabels(task.labels(), OrderedJson::parse(task.ToJson())["labels"], task.kind(), 1, out);
  return out;
}

std::vector<std::string> ProvenanceColumns(const Options& options) {
  std::vector<std::string> columns;
  if (!options.examples.empty() || options.ask_below) columns.emplace_back("answered_by");
  if (options.ask_below) columns.emplace_back("unconfirmed");
  if (options.nearest > 0) columns.emplace_back("nearest");
  return columns;
}

Sheet::Sheet(Task task, const Options& options) : task_(std::move(task)) {
  std::vector<std::string> columns = ProvenanceColumns(options);
  columns.insert(columns.end(), {"results", "error"});
  const ptrdiff_t fixed = std::ssize(columns);
  const bool spans = task_.kind() == TaskKind::kExtract;
  if (spans) {
    for (const Label& label : task_.labels()) columns.push_back(label.name);
  } else {
    columns.insert(columns.end(), {"label", "confidence"});
  }
  const ptrdiff_t main = std::ssize(columns);
  for (const Label& label : spans ? std::span(task_.labels()) : std::span<const Label>()) {
    const auto add = [&](const char* suffix, std::string (*of)(const ExtractionResult&)) {
      columns.push_back(label.name + suffix);
      details_.push_back({label.name, of});
    };
    // In a conversation, any label may find 我 and have a name for its value.
    if (label.type > ValueType::kText || options.conversation) add("_value", ValueOf);
    if (label.type == ValueType::kAmount) {
      add("_currency", [](const ExtractionResult& result) { return result.value.currency; });
    }
    if (!options.conversation) continue;
    add("_speaker", [](const ExtractionResult& result) { return result.speaker; });
    add("_time", [](const ExtractionResult& result) { return result.time; });
  }
  rows::MakeUnique(columns);  // A label called "error" is the one that is renamed.
  detail_columns_.assign(columns.begin() + main, columns.end());
  columns_.assign(columns.begin(), columns.begin() + main);
  std::ranges::rotate(columns_, columns_.begin() + fixed);
}

OrderedJson Sheet::Cells(const Outcome& outcome) const {
  if (outcome.error) return service::OutcomeJson(outcome, task_);
  const Results& results = outcome.results;
  std::map<std::string, std::string> cells;
  const auto append = [&](const std::string& column, const std::string& value) {
    std::string& cell = cells[column];
    cell += cell.empty() ? value : "；" + value;
  };
  for (size_t i = 0; i < results.size(); ++i) {
    const ExtractionResult& result = results[i];
    if (task_.kind() == TaskKind::kExtract) {
      if (result.parent != kNoParent) continue;
      const auto label = std::ranges::find(task_.labels(), result.type, &Label::name);
      append(columns_[label - task_.labels().begin()], result.text);
    } else if (i + 1 == results.size() || results[i + 1].parent != static_cast<int>(i)) {
      std::string path = result.type;
      for (int up = result.parent; up != kNoParent; up = results[up].parent) {
        path.insert(0, results[up].type + ">");
      }
      append("label", path);
      append("confidence", Formatted("{}", service::Rounded(service::PathConfidence(results, i))));
    }
  }
  for (size_t i = 0; i < details_.size(); ++i) {
    // A span that has none leaves a gap, so that the cell stays in step with its label's.
    std::string cell;
    const char* separator = "";
    bool any = false;
    for (const ExtractionResult& result : results) {
      if (result.parent != kNoParent || result.type != details_[i].label) continue;
      const std::string detail = details_[i].of(result);
      cell.append(std::exchange(separator, "；")).append(detail);
      any |= !detail.empty();
    }
    if (any) cells[detail_columns_[i]] = std::move(cell);
  }
  if (outcome.answered_by) cells["answered_by"] = service::NameOf(*outcome.answered_by);
  if (!outcome.unconfirmed.empty()) cells["unconfirmed"] = outcome.unconfirmed;
  for (const NearExample& near : outcome.nearest) {
    std::string& cell = cells["nearest"];
    if (!cell.empty()) cell += '\n';
    cell += DescribeNear(near);
  }
  cells["results"] = ToJsonLine(service::ResultsJson(results, task_));
  return cells;
}

OrderedJson RexJson(std::string_view text, const Outcome& outcome) {
  if (outcome.error) return {{"error", outcome.error->what()}};
  OrderedJson answer;
  OrderedJson& paths = answer["output"] = OrderedJson::array();
  for (const ExtractionResult& result : outcome.results) {
    if (result.parent == kNoParent) paths.push_back(OrderedJson::array());
    OrderedJson& step = paths.back().emplace_back();
    step["type"] = result.type;
    // A class has no copy of the text that it spans.
    step["span"] = result.text.empty() ? text::Span{result.start_pos, result.end_pos}.In(text)
                                       : std::string_view(result.text);
    step["offset"] = {result.start_char, result.end_char};
  }
  return answer;
}

OrderedJson TokensJson(std::string_view text, const Tokens& answer) {
  if (answer.error) return {{"error", answer.error->what()}};
  std::vector<int> ids;
  std::vector<std::string_view> pieces;
  for (const text::Token& token : answer.tokens) {
    ids.push_back(token.id);
    pieces.push_back(token.span.In(text));
  }
  return {{"ids", ids}, {"offsets", OffsetsOf(text, answer)}, {"tokens", pieces}};
}

std::string FindForeignAnswer(const OrderedJson& added, const Task& task, const Options& options) {
  if (added.contains("results")) {
    if (!added.contains("answered_by") && !ProvenanceColumns(options).empty()) {
      return "was made without examples or an upstream";
    }
    const OrderedJson& results = added["results"];
    return FindForeignResult(
        results.is_string()
            ? ParseJson<OrderedJson>(results.get<std::string>(), "a cell of results in the output",
                                     ErrorCode::kInvalidArgument)
            : results,
        task.labels(), task.kind());
  }
  // In RexUniNLU's format, every step of a path has a span.
  OrderedJson roots = OrderedJson::array();
  for (const OrderedJson& path : added.value("output", OrderedJson::array())) {
    if (path.is_array() && !path.empty()) roots.push_back(path.front());
  }
  return FindForeignResult(roots, task.labels(), TaskKind::kClassify);
}

}  // namespace xiyi::cli
