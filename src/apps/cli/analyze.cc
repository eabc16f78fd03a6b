// `xiyi extract`, `classify`, `explain` and `tokenize`, with the forms of answers that only the
// command has: for a terminal, a sheet, and RexUniNLU's users.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "apps/cli/console.h"
#include "apps/cli/inputs.h"
#include "apps/cli/options.h"
#include "apps/cli/output.h"
#include "apps/cli/pipeline.h"
#include "base/error.h"
#include "base/format.h"
#include "base/json.h"
#include "base/text/token.h"
#include "base/text/unicode.h"
#include "files/rows/names.h"
#include "service/identity.h"
#include "service/writers.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

namespace xiyi::cli {
namespace {

struct Tokens {
  std::vector<text::Token> tokens;
  std::optional<Error> error;
};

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

void ListLabels(const std::vector<Label>& labels, TaskKind kind, size_t depth, std::string& out) {
  for (const Label& label : labels) {
    out += std::string(2 * depth, ' ') + Styled(kBold, label.name);
    if (label.catch_all) {
      out += "  " + Styled(kFaint, "when no other class fits");
    } else if (!label.description.empty()) {
      out +=
          "  " + Styled(kFaint, (kind == TaskKind::kExtract ? "read as " : "") + label.description);
    }
    out += "\n";
    ListLabels(label.children, kind, depth + 1, out);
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

std::string Describe(std::string_view text, const Outcome& outcome, const Task& task) {
  const Results& results = outcome.results;
  const bool spans = task.kind() == TaskKind::kExtract;
  std::string out = (spans ? Highlighted(text, results) : Printable(text)) + "\n";
  if (outcome.error) return out + ErrorLine(*outcome.error);
  if (results.empty()) return out + "  " + Styled(kFaint, "no results") + "\n";
  for (const ExtractionResult& result : results) {
    for (int up = result.parent; up != kNoParent; up = results[up].parent) out += "  ";
    out += "  " + Styled(kBold, result.type);
    std::string details = Formatted("{:.2f}", service::Rounded(result.confidence));
    if (spans) {
      out += ": " + Printable(result.text);
      details += Formatted("  [{}, {})", result.start_char, result.end_char);
    }
    out += "  " + Styled(kFaint, details) + "\n";
  }
  return out;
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
  ListLabels(task.labels(), task.kind(), 1, out);
  return out;
}

// The columns that a task adds to a sheet, and an outcome's cells in them.
std::vector<std::string> ColumnsOf(const Task& task) {
  std::vector<std::string> columns = {"results", "error"};
  if (task.kind() == TaskKind::kClassify) {
    columns.insert(columns.end(), {"label", "confidence"});
  } else {
    for (const Label& label : task.labels()) columns.push_back(label.name);
  }
  rows::MakeUnique(columns);  // A label called "error" is the one that is renamed.
  std::ranges::rotate(columns, columns.begin() + 2);
  return columns;
}

OrderedJson Cells(const Outcome& outcome, const Task& task,
                  const std::vector<std::string>& columns) {
  if (outcome.error) return service::OutcomeJson(outcome, task);
  const Results& results = outcome.results;
  std::map<std::string, std::string> cells;
  const auto append = [&](const std::string& column, const std::string& value) {
    std::string& cell = cells[column];
    cell += cell.empty() ? value : "；" + value;
  };
  for (size_t i = 0; i < results.size(); ++i) {
    const ExtractionResult& result = results[i];
    if (task.kind() == TaskKind::kExtract) {
      if (result.parent != kNoParent) continue;
      const auto label = std::ranges::find(task.labels(), result.type, &Label::name);
      append(columns[label - task.labels().begin()], result.text);
    } else if (i + 1 == results.size() || results[i + 1].parent != static_cast<int>(i)) {
      std::string path = result.type;
      for (int up = result.parent; up != kNoParent; up = results[up].parent) {
        path.insert(0, results[up].type + ">");
      }
      append("label", path);
      append("confidence", Formatted("{}", service::Rounded(service::PathConfidence(results, i))));
    }
  }
  cells["results"] = ToJsonLine(service::ResultsJson(results, task));
  return cells;
}

// {"output"} or {"error"}.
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

// {"ids","offsets","tokens"}, with offsets in code points, or {"error"}.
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

// For resuming an output that has no record: why `task` could not have added that object to a row,
// or nothing if it could.
std::string FindForeignAnswer(const OrderedJson& added, const Task& task) {
  if (added.contains("results")) {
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

constexpr const char* kFormatHelp =
    "Default: pretty on a terminal, csv for a .csv file, else jsonl";

class Analyze {
 public:
  // `kind` is what a bare schema means.
  Analyze(CLI::App& command, TaskKind kind) : command_(command), kind_(kind) {
    task_.AddTo(command, kind == TaskKind::kClassify);
    input_.AddTo(command);
    output_.AddTo(command, {{"rex", Format::kRex}}, kFormatHelp);
    AddAnalysisOptions(command);
  }

  int Run() const {
    const Config config = ReadRunConfig(command_);
    Options options = ReadAnalysisOptions(command_);
    const Task task = task_.Read(kind_);
    if (kind_ == TaskKind::kClassify && task.kind() != kind_) {
      Invalid("this task is an extraction; run it with `xiyi extract`");
    }
    const Format format = output_.ChosenFormat();
    options.rex_compatible = format == Format::kRex;
    const std::unique_ptr<rows::Reader> reader = input_.Open();

    service::AnalysisService analyzer(config, {.texts_at_once = kRowsInFlight});
    const service::BoundTask bound = analyzer.Bind(task, options);
    std::vector<std::string> columns = {format == Format::kRex ? "output" : "results", "error"};
    if (format == Format::kCsv) columns = ColumnsOf(task);

    // Rows that scroll past are their own sign of progress.
    Pipeline<Outcome>::Stages stages{analyzer.texts_at_once(),
                                     !input_.text && !output_.IsTerminal()};
    stages.start = [&](const std::string& text) { return Submit(analyzer, text, bound); };
    stages.print = [&](const rows::Row& row, const Outcome& outcome) {
      Print(Describe(row.text, outcome, task));
    };
    stages.render = [&](const rows::Row& row, const Outcome& outcome) {
      if (format == Format::kCsv) return Cells(outcome, task, columns);
      return format == Format::kRex ? RexJson(row.text, outcome)
                                    : service::OutcomeJson(outcome, task);
    };
    if (format != Format::kPretty) {
      rows::OutputOptions file{.added_columns = columns};
      if (!output_.IsStandard()) file.settings = Settings(config, bound, format);
      file.find_mismatch = [&](const OrderedJson& added) { return FindForeignAnswer(added, task); };
      stages.writer = output_.OpenWriter(*reader, format, std::move(file));
    }
    return Pipeline<Outcome>(std::move(stages)).Run(*reader) ? 0 : kFailed;
  }

 private:
  // Stored outputs have these keys and values.
  OrderedJson Settings(const Config& config, const service::BoundTask& bound, Format format) const {
    const service::AnalyzerIdentity identity = service::IdentityOf(config);
    const Options& options = bound.options;
    OrderedJson settings = CommonSettings("extract or classify", input_.file);
    settings["the task"] = Digest(bound.task.ToJson());
    settings["the model"] = Digest(identity.model);
    settings["--precision"] =
        service::NamesGpu(config.device) ? "a GPU's" : service::NameOf(config.precision);
    settings["--format"] = format == Format::kRex   ? "rex"
                           : format == Format::kCsv ? "csv"
                                                    : "jsonl";
    settings["--threshold"] =
        options.threshold ? OrderedJson(service::Rounded(*options.threshold)) : OrderedJson();
    settings["--top"] = options.top == 0 ? OrderedJson() : OrderedJson(options.top);
    if (identity.is_rex) {
      settings["--children-near-parent"] = config.rex_children_near_parent;
    } else {
      settings["the adapter"] = Digest(identity.adapter);
      settings["--window"] =
          bound.task.kind() == TaskKind::kExtract ? config.extract_window : config.classify_window;
      settings["labels_per_pass"] = config.labels_per_pass;
    }
    return settings;
  }

  const CLI::App& command_;
  TaskKind kind_;
  TaskOptions task_;
  Input input_;
  Output output_;
};

class Tokenize {
 public:
  explicit Tokenize(CLI::App& command) : command_(command) {
    input_.AddTo(command);
    output_.AddTo(command, {{"rex", Format::kRex}}, kFormatHelp);
    AddAnalyzerOptions(command);
  }

  int Run() const {
    const Config config = ReadRunConfig(command_);
    const Format format = output_.ChosenFormat();
    if (format == Format::kCsv) Invalid("tokenize writes no CSV");
    const std::unique_ptr<rows::Reader> reader = input_.Open();
    const service::AnalysisService analyzer(config);

    Pipeline<Tokens>::Stages stages{.show_progress = !input_.text && !output_.IsTerminal()};
    stages.start = [&](const std::string& text) {
      return std::async(std::launch::deferred, [&analyzer, text]() -> Tokens {
        try {
          return {analyzer.Tokenize(text), std::nullopt};
        } catch (const Error& error) {
          return {{}, error};
        }
      });
    };
    stages.print = [](const rows::Row& row, const Tokens& made) {
      Print(Describe(row.text, made));
    };
    stages.render = [](const rows::Row& row, const Tokens& made) {
      return TokensJson(row.text, made);
    };
    if (format != Format::kPretty) {
      rows::OutputOptions file{.added_columns = {"ids", "offsets", "tokens", "error"},
                               .settings = CommonSettings("tokenize", input_.file)};
      if (!output_.IsStandard())
        file.settings["the model"] = Digest(service::IdentityOf(config).model);
      stages.writer = output_.OpenWriter(*reader, format, std::move(file));
    }
    return Pipeline<Tokens>(std::move(stages)).Run(*reader) ? 0 : kFailed;
  }

 private:
  const CLI::App& command_;
  Input input_;
  Output output_;
};

}  // namespace

Runner SetUpExtract(CLI::App& command) { return SetUp<Analyze>(command, TaskKind::kExtract); }
Runner SetUpClassify(CLI::App& command) { return SetUp<Analyze>(command, TaskKind::kClassify); }
Runner SetUpTokenize(CLI::App& command) { return SetUp<Tokenize>(command); }

Runner SetUpExplain(CLI::App& command) {
  const auto options = std::make_shared<TaskOptions>();
  const auto format = std::make_shared<Format>(Format::kAuto);
  options->AddTo(command, true);
  AddReportFormat(command, *format);
  return [&command, options, format] {
    RefuseToWriteReadFile(command, Config());
    const Task task = options->Read(TaskKind::kExtract);
    Print(WantsPrettyReport(*format) ? Describe(task) : task.ToJson() + "\n");
    return 0;
  };
}

}  // namespace xiyi::cli
