#include "apps/cli/answer_forms.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "apps/cli/console.h"
#include "base/error.h"
#include "base/format.h"
#include "base/text/unicode.h"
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

std::string ResultLines(const Outcome& outcome, bool spans) {
  if (outcome.error) return ErrorLine(*outcome.error);
  const Results& results = outcome.results;
  std::string out;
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
      if (value != result.text || !result.value.currency.empty()) out += " = " + Printable(value);
      if (!result.value.currency.empty()) out += " " + result.value.currency;
    }
    for (const std::string* said : {&result.speaker, &result.time}) {
      if (!said->empty()) details += "  " + *said;
    }
    out += "  " + Styled(kFaint, details) + "\n";
  }
  return out + Provenance(outcome);
}

std::string EmbeddingLine(std::span<const float> embedding) {
  constexpr size_t kMostShown = 6;
  std::string line = "  ";
  for (const float value : embedding.first(std::min(embedding.size(), kMostShown))) {
    line += Formatted("{:.4f} ", value);
  }
  const bool whole = embedding.size() <= kMostShown;
  return Formatted("{}{} {}\n", line, whole ? "" : "… ",
                   Styled(kFaint, Formatted("{} dimensions{}", embedding.size(),
                                            whole ? "" : "; --format jsonl gives them all")));
}

}  // namespace

std::string ValueOf(const ExtractionResult& result) {
  const Value& value = result.value;
  return value.end.empty() ? value.text : value.text + "~" + value.end;
}

std::string DescribeNear(const NearExample& near) {
  return Formatted("{:.2f} {}{}: {}", service::Rounded(near.similarity), ClassesOf(near.example),
                   near.example.model_labelled ? " (model-labelled)" : "", near.example.text);
}

std::string Describe(std::string_view text, const Outcome& outcome, const Task& task) {
  const bool spans = task.kind() == TaskKind::kExtract;
  return (spans ? Highlighted(text, outcome.results) : Printable(text)) + "\n" +
         ResultLines(outcome, spans);
}

std::string Describe(std::string_view text, const service::Analyses& analyses) {
  Results all_spans;
  std::string lines;
  for (size_t index = 0; index < analyses.tasks.size(); ++index) {
    const Outcome& outcome = analyses.Of(0, index);
    const bool spans = analyses.tasks[index].task.kind() == TaskKind::kExtract;
    if (spans) all_spans.insert(all_spans.end(), outcome.results.begin(), outcome.results.end());
    lines += Formatted("  {}\n", Styled(kFaint, Formatted("[{}]", analyses.tasks[index].title())));
    for (char last = '\n'; const char byte : ResultLines(outcome, spans)) {
      lines.append(std::exchange(last, byte) == '\n' ? "  " : "").push_back(byte);
    }
  }
  return Highlighted(text, all_spans) + "\n" + lines;
}

std::string Describe(std::string_view text, const Prediction& prediction,
                     service::PredictionJob job, std::optional<size_t> index) {
  using service::PredictionJob;
  const bool spans = job == PredictionJob::kExtract;
  std::string out = (spans ? Highlighted(text, prediction.results) : Printable(text)) + "\n";
  if (prediction.error) return out + ErrorLine(*prediction.error);
  if (job == PredictionJob::kEmbed) {
    out += EmbeddingLine(prediction.embedding);
  } else if (job == PredictionJob::kRerank) {
    out += Formatted("  {}{}\n", Styled(kBold, Formatted("{:.4g}", prediction.score)),
                     index ? Styled(kFaint, Formatted("  index {}", *index)) : "");
  } else {
    out += ResultLines({prediction.results, {}}, spans);
  }
  if (prediction.tokens_cut == 0) return out;
  return out + "  " + Styled(kRed, Formatted("tokens_cut: {}", prediction.tokens_cut)) + "\n";
}

std::string DescribeSource(std::string_view source) {
  return Styled(kBold, Formatted("== {} ==", source)) + "\n";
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

std::string FindForeignAnswers(const OrderedJson& added,
                               std::span<const service::TaskEntry> tasks) {
  const auto answers = added.find("tasks");
  if (answers == added.end()) return {};
  if (answers->size() != tasks.size()) return "is of other tasks";
  for (const auto& [name, task, options] : tasks) {
    if (!answers->contains(name) || !answers->at(name).is_object()) return "is of other tasks";
    std::string found = FindForeignAnswer(answers->at(name), task, options);
    if (!found.empty()) return found;
  }
  return {};
}

}  // namespace xiyi::cli
