// `xiyi suggest`: which rows to label, and which classes may be missing.
#include <algorithm>
#include <map>
#include <set>

#include "apps/cli/answer_forms.h"
#include "apps/cli/answerers.h"
#include "apps/cli/inputs.h"
#include "apps/cli/output.h"
#include "apps/cli/own_model.h"
#include "apps/cli/pipeline.h"
#include "base/error.h"
#include "service/examples.h"

namespace xiyi::cli {
namespace {

struct Pool {
  std::vector<rows::Row> rows;
  std::vector<std::string> texts;
  bool is_sample = false;
  bool has_faults = false;
};

// A sample of the distinct texts that have no label yet. It does not depend on their order.
Pool ReadPool(rows::Reader& reader, const std::vector<Example>& examples, size_t max_bytes) {
  std::set<uint64_t> labelled;
  for (const Example& example : examples) {
    if (example.labels) labelled.insert(service::SampleKey(example.text));
  }
  Pool pool;
  RowMessages messages;
  std::map<uint64_t, rows::Row> sample;
  for (rows::Row row; reader.Next(row);) {
    if (row.text.size() > max_bytes) {
      row.error = Formatted("the text has over {} bytes (limits.max_text_bytes)", max_bytes);
    }
    messages.AddWarning(row.line, row.warning);
    if (!row.error.empty()) messages.Add(row.line, row.error);
    pool.has_faults |= !row.error.empty();
    const uint64_t key = service::SampleKey(row.text);
    if (!row.error.empty() || text::Trim(row.text).empty() || labelled.contains(key)) continue;
    sample.try_emplace(key, row);
    if (sample.size() <= service::kUnlabelledSample) continue;
    sample.erase(std::prev(sample.end()));
    pool.is_sample = true;
  }
  for (auto& [key, row] : sample) pool.texts.push_back(pool.rows.emplace_back(std::move(row)).text);
  return pool;
}

std::string Shortened(std::string_view text) {
  constexpr size_t kCharacters = 60;
  const size_t end = text::SkipCodePoints(text, 0, kCharacters);
  return std::string(text.substr(0, end)) + (end < text.size() ? "…" : "");
}

std::string Joined(const auto& parts, std::string_view separator) {
  std::string joined;
  for (const auto& part : parts) {
    if (!joined.empty()) joined += separator;
    joined += std::string(part);
  }
  return joined;
}

// {"rows","unclassed","groups":[{"rows","words","texts","lines"}]}.
OrderedJson GroupsJson(const service::Suggestions& suggestions, const Pool& pool) {
  constexpr size_t kTypical = 3;
  OrderedJson groups = OrderedJson::array();
  for (const auto& [texts, words] : suggestions.groups) {
    OrderedJson& group = groups.emplace_back(OrderedJson{{"rows", texts.size()}, {"words", words}});
    for (const size_t text : texts) {
      if (group["texts"].size() < kTypical) group["texts"].push_back(pool.texts[text]);
      group["lines"].push_back(pool.rows[text].line);
    }
  }
  return {{"rows", pool.rows.size()}, {"unclassed", suggestions.unclassed}, {"groups", groups}};
}

void TellOfGroups(const OrderedJson& report) {
  constexpr size_t kMostTold = 10;
  if (report["unclassed"] == 0) return;
  const OrderedJson& groups = report["groups"];
  Tell(Formatted("{} of {} rows fit no named class; {}", report["unclassed"].dump(),
                 report["rows"].dump(),
                 groups.empty() ? "they form no group" : "these groups may be missing classes:"));
  for (size_t i = 0; i < std::min(groups.size(), kMostTold); ++i) {
    Tell(Formatted("  {} rows: {}", groups[i]["rows"].dump(), Joined(groups[i]["words"], "、")));
    for (const OrderedJson& text : groups[i]["texts"]) {
      Tell("      " + Shortened(text.get<std::string>()));
    }
  }
  if (groups.size() > kMostTold) {
    Tell(Formatted("  and {} smaller groups; --groups FILE keeps all", groups.size() - kMostTold));
  }
}

// A class is left blank for a person, who would otherwise only nod at the guess. Spans are filled
// in, since an empty list would teach that a text has none.
OrderedJson SheetCells(const rows::Row& row, const Outcome& outcome, const Task& task,
                       Format format) {
  if (outcome.error) return {{"error", outcome.error->what()}};
  const bool by_upstream = outcome.answered_by == Answerer::kUpstream;
  const OrderedJson answer = service::AnswerRow(task.kind(), row.text, outcome.results);
  OrderedJson cells;
  if (task.kind() == TaskKind::kExtract) {
    cells["spans"] =
        format == Format::kCsv ? OrderedJson(ToJsonLine(answer["spans"])) : answer["spans"];
  } else {
    const std::string classes = answer["labels"].empty() ? "无" : Joined(answer["labels"], "；");
    cells["label"] = by_upstream ? classes : "";
    if (!by_upstream) cells["guess"] = classes;
  }
  if (by_upstream) cells["model_labelled"] = true;
  return cells;
}

class Suggest {
 public:
  explicit Suggest(CLI::App& command) : command_(command) {
    task_.AddTo(command, true);
    AddRowFile(command, "--input", "The rows to choose from", input_)->required();
    command.add_option("--count", count_, "How many to choose. Default: 50")
        ->check(CLI::Range(size_t{1}, service::kUnlabelledSample));
    CLI::App& files = GroupOf(command, "Files");
    files.add_option("--output", output_.path, "The sheet to fill in. Default: stdout");
    AddChoice<Format>(files, "--format", output_.format,
                      {{"csv", Format::kCsv}, {"jsonl", Format::kJsonLines}},
                      "Default: csv for a .csv file or a terminal, else jsonl");
    files.add_option("--groups", groups_.path,
                     "Write the groups among the unclassed rows, as JSON");
    AddAnalyzerOptions(command);
    AddExampleOptions(command);
    // Every chosen row goes to an upstream, and the sheet is what keeps its answers.
    for (const char* flag : {"--nearest", "--ask-below", "--save-examples", "--today",
                             "--conversation", "--speaker"}) {
      GroupOf(command, "Examples").remove_option(command.get_option(flag));
    }
  }

  int Run() const {
    const Config config = ReadRunConfig(command_);
    RefuseOwnModel(command_, config);
    Options options;
    if (!config.upstream.empty()) options.ask_below = 1;
    options.mask_upstream = ReadAnalysisOptions(command_).mask_upstream;
    const Task task = task_.Read(TaskKind::kExtract);
    options.examples =
        FitInputToTask(Examples({}, ReadExampleFiles(command_, input_)), input_, task);
    const Format chosen = output_.ChosenFormat();
    const Format format = chosen == Format::kPretty ? Format::kCsv : chosen;
    RefuseToLoseWork();
    std::vector<Example> examples;
    if (!options.examples.empty()) {
      examples = service::ReadExamples(options.examples, task).rows;
      TellOfExamples(examples, task);
    }
    const std::unique_ptr<rows::Reader> reader = OpenRows(input_);
    const Pool pool = ReadPool(*reader, examples, config.limits.max_text_bytes);
    if (pool.rows.empty()) Invalid("{} has no row without a label", input_.Name());
    if (!ExamplesNameInput(command_, input_) && quality::HasAnswerColumn(pool.rows[0], "")) {
      Tell("any labels in the input are ignored; name it as --examples too if they count");
    }
    if (pool.is_sample) Tell(Formatted("choosing among a sample of {} rows", pool.rows.size()));

    service::AnalysisService analyzer(config, {.on_progress = config.on_progress});
    const service::BoundTask bound = analyzer.Bind(task, options);
    std::ranges::for_each(QuotedFaults(bound), Warn);
    const service::Suggestions suggestions = analyzer.Suggest(pool.texts, bound, count_);
    const bool clean = WriteSheet(analyzer, bound, pool, suggestions.picks, *reader, format);

    const OrderedJson report = GroupsJson(suggestions, pool);
    TellOfGroups(report);
    if (!groups_.path.empty()) {
      const std::unique_ptr<rows::OutputFile> file = groups_.OpenFile();
      file->Begin();
      file->Append(ToJsonLine(report) + "\n");
      file->Finish({.answered = 1});
    }
    return clean && !pool.has_faults && bound.faults.empty() ? 0 : kFailed;
  }

 private:
  // Nothing tells a sheet that someone has worked on from one that nobody has.
  void RefuseToLoseWork() const {
    const auto holds_something = [](const Output& file) {
      std::error_code ignored;
      return !file.IsStandard() && fs::is_regular_file(file.path, ignored) &&
             !fs::is_empty(file.path, ignored);
    };
    if (holds_something(output_)) {
      Invalid("{} exists; if it is filled in give it as --examples, and choose another --output",
              output_.path);
    }
    if (holds_something(groups_) && !MappedFile(groups_.path).bytes().starts_with(R"({"rows":)")) {
      Invalid("--groups: {} holds something else; choose another file", groups_.path);
    }
    if (!groups_.path.empty() &&
        IsSameFile(groups_.path, output_.IsStandard() ? "/dev/stdout" : output_.path)) {
      Invalid("--groups and the sheet would go to the same file");
    }
  }

  bool WriteSheet(service::AnalysisService& analyzer, const service::BoundTask& bound,
                  const Pool& pool, std::span<const size_t> picks, const rows::Reader& reader,
                  Format format) const {
    std::vector<std::string> texts(picks.size());
    std::ranges::transform(picks, texts.begin(), [&](size_t pick) { return pool.texts[pick]; });
    const service::Analyses answers = analyzer.Run({service::Texts::Borrow(texts), bound});

    const bool spans = bound.task.kind() == TaskKind::kExtract;
    std::vector<std::string> columns = {spans ? "spans" : "label"};
    if (!spans) columns.emplace_back("guess");
    if (bound.options.ask_below) columns.emplace_back("model_labelled");
    columns.emplace_back("error");
    const std::unique_ptr<rows::Writer> writer = output_.OpenWriter(
        reader, format, {.added_columns = columns, .settings = CommonSettings("suggest", input_)});
    AnswererTally answerers;
    bool clean = true;
    for (size_t i = 0; const Outcome& outcome : answers.outcomes) {
      const rows::Row& row = pool.rows[picks[i++]];
      answerers.Add(outcome);
      clean &= !outcome.error;
      writer->Write(row, SheetCells(row, outcome, bound.task, format),
                    rows::OutcomeOf(outcome.error));
    }
    clean &= writer->Finish();
    answerers.WarnOfUnconfirmed();
    Tell(Formatted("chose {} rows; {}", picks.size(),
                   spans ? "correct their spans, and give the file to `xiyi finetune`"
                         : "fill in or check their labels, and give the file as --examples"));
    return clean;
  }

  CLI::App& command_;
  TaskOptions task_;
  rows::InputOptions input_;
  Output output_;
  Output groups_;
  size_t count_ = 50;
};

}  // namespace

Runner SetUpSuggest(CLI::App& command) { return SetUp<Suggest>(command); }

}  // namespace xiyi::cli
