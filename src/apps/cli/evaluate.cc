#include "apps/cli/evaluate.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "apps/cli/console.h"
#include "apps/cli/options.h"
#include "apps/cli/pipeline.h"
#include "base/error.h"
#include "base/format.h"
#include "base/text/unicode.h"
#include "service/quality/scoreboard.h"

namespace xiyi::cli {
namespace {

// In reports for people, names come last on a line, so that numbers line up however wide a terminal
// draws them.

// A larger matrix would not fit a screen. The JSON has it all the same.
constexpr size_t kMostMatrixClasses = 30;
constexpr size_t kMostMistakeCharacters = 200;

std::string WithInterval(const OrderedJson& scores, const std::string& key) {
  const auto [low, high] = scores[key + "_interval"].get<std::pair<double, double>>();
  return Formatted("{:.3f} ({:.2f}-{:.2f})", scores[key].get<double>(), low, high);
}

std::string Words(const OrderedJson& value) { return Printable(value.get<std::string>()); }

std::string LabelLine(const OrderedJson& tally, std::string_view name) {
  std::string line =
      Formatted("{:>8} {:>6}", tally["expected"].get<size_t>(), tally["found"].get<size_t>());
  for (const char* measure : {"exact", "overlap"}) {
    if (!tally.contains(measure)) continue;
    const OrderedJson& scores = tally[measure];
    line += Formatted("   {:.3f} {:.3f} {}", scores["precision"].get<double>(),
                      scores["recall"].get<double>(), WithInterval(scores, "f1"));
  }
  return Formatted("{}  {}\n", line, name);
}

std::string LabelTable(const OrderedJson& report) {
  std::string out =
      report.contains("overlap")
          ? "expected  found   P     R     F1, exact           P     R     F1, by overlap\n"
          : "expected  found   P     R     F1\n";
  for (const OrderedJson& tally : report["labels"]) out += LabelLine(tally, Words(tally["label"]));
  return out + LabelLine(report, "all");
}

std::string ConfusionMatrix(const OrderedJson& confusion) {
  std::map<std::string, size_t> numbers;
  for (const auto& truth : confusion.items()) {
    numbers[truth.key()];
    for (const auto& chosen : truth.value().items()) numbers[chosen.key()];
  }
  if (numbers.size() > kMostMatrixClasses) return "";
  std::string out = "\nA row is the true class, and a column the chosen one.\n     ";
  for (size_t count = 0; auto& [name, number] : numbers) {
    number = ++count;
    out += Formatted("{:>5}", Formatted("#{}", number));
  }
  for (const auto& [truth, number] : numbers) {
    out += Formatted("\n{:>5}", Formatted("#{}", number));
    const OrderedJson row = confusion.value(truth, OrderedJson::object());
    for (const auto& [chosen, column] : numbers) {
      out += Formatted("{:>5}", row.contains(chosen) ? row[chosen].dump() : ".");
    }
    out += "  " + (truth.empty() ? "(no class)" : Printable(truth));
  }
  return out + "\n";
}

std::string CalibrationTable(const OrderedJson& calibration) {
  std::string out = Formatted("\nCalibration error {:.3f}\n results  confidence  right\n",
                              calibration["error"].get<double>());
  for (const OrderedJson& bin : calibration["bins"]) {
    out += Formatted("{:>8}  {:>10.2f}  {:>5.2f}\n", bin["results"].get<size_t>(),
                     bin["confidence"].get<double>(), bin["right"].get<double>());
  }
  return out;
}

std::string Opening(const OrderedJson& value) {
  const std::string whole = value.get<std::string>();
  const size_t shown = text::SkipCodePoints(whole, 0, kMostMistakeCharacters);
  return Printable(whole.substr(0, shown)) + (shown < whole.size() ? "…" : "");
}

std::string Mistake(const OrderedJson& mistake) {
  std::string out =
      Formatted("line {}: {}\n", mistake["line"].get<size_t>(), Opening(mistake["text"]));
  for (const char* kind : {"wrong", "missed"}) {
    for (const OrderedJson& entry : mistake[kind]) {
      out += Formatted("  {:<6}  {}", kind, Words(entry["type"]));
      if (entry.contains("text")) out += ": " + Words(entry["text"]);
      if (entry.contains("confidence"))
        out += Formatted("  {:.2f}", entry["confidence"].get<double>());
      out += "\n";
    }
  }
  return out;
}

std::string DescribeReport(const OrderedJson& report) {
  std::string out = Formatted("Rows: {}; {}. Brackets hold 95% intervals.\n",
                              report["rows"].get<size_t>(), Headline(report));
  if (const auto faulty = report["faulty_rows"].get<size_t>(); faulty > 0) {
    out += Formatted("Rows with a fault: {}.\n", faulty);
  }
  out += "\n" + LabelTable(report);
  if (report.contains("confusion")) out += ConfusionMatrix(report["confusion"]);
  out += CalibrationTable(report["calibration"]);
  if (!report["mistakes"].empty()) out += "\nWorst mistakes\n";
  for (const OrderedJson& mistake : report["mistakes"]) out += Mistake(mistake);
  return out;
}

std::string DescribeTranslationReport(const OrderedJson& report) {
  std::string out = Formatted("Rows: {}; chrF {:.1f}.\n", report["rows"].get<size_t>(),
                              report["chrf"].get<double>());
  for (const auto& [key, caption] :
       {std::pair("terms", "Terms hit"), std::pair("tags", "Rows whose tags needed no mending")}) {
    if (!report.contains(key)) continue;
    const OrderedJson& share = report[key];
    out += Formatted("{}: {} of {}, {}.\n", caption, share["kept"].get<size_t>(),
                     share["expected"].get<size_t>(), WithInterval(share, "rate"));
  }
  for (const auto& note : report["notes"].items()) {
    out += Formatted("Notes of {}: {}.\n", note.key(), note.value().get<size_t>());
  }
  if (const auto faulty = report["faulty_rows"].get<size_t>(); faulty > 0) {
    out += Formatted("Rows with a fault: {}.\n", faulty);
  }
  if (!report["mistakes"].empty()) out += "\nFurthest from their references\n";
  for (const OrderedJson& row : report["mistakes"]) {
    out += Formatted("line {}, chrF {:.1f}: {}\n  translation  {}\n  reference    {}\n",
                     row["line"].get<size_t>(), row["chrf"].get<double>(), Opening(row["text"]),
                     Opening(row["translation"]), Opening(row["reference"]));
  }
  return out;
}

class Eval {
 public:
  explicit Eval(CLI::App& command)
      : command_(command), evaluation_(command, "--input,--data,file") {
    command.add_option("--mistakes", evaluation_.mistakes, "How many of the worst rows to show")
        ->check(CLI::Range(0, 1'000'000));
    AddTranslationOptions(command);
    GroupOf(command, "Translation")
        .add_option("--reference-column", "The one that holds the reference")
        ->type_name("TEXT");
  }

  int Run() {
    const std::string& path = evaluation_.input.path;
    ReadAnalysisOptions(command_);  // A wrong value is refused before the file is read.
    TranslationOptions options = ReadTranslationOptions(command_);
    if (!evaluation_.task_options.given()) ReadLanguagesBeside(path, options);
    const bool translates = !options.target.empty();

    OrderedJson report;
    if (translates) {
      Refuse({"Task", "Analysis", "Analyzer"}, "is not for translation");
      report = ScoreTranslator(command_, std::move(options), evaluation_);
    } else {
      Refuse({"Translation", "Translator"}, "is for translation, and needs --to");
      const Config config = ReadRunConfig(command_, evaluation_.TaskFilesBeside(path));
      report = evaluation_.Score(config, evaluation_.Read(path));
    }
    report["faulty_rows"] = evaluation_.faults.count();
    const auto describe = translates ? DescribeTranslationReport : DescribeReport;
    Print(WantsPrettyReport(evaluation_.format) ? describe(report) : ToJsonLine(report) + "\n");
    return evaluation_.faults.count() == 0 ? 0 : kFailed;
  }

 private:
  // It serves both kinds of model, and must not ignore an option of the other kind.
  void Refuse(std::initializer_list<const char*> groups, std::string_view predicate) {
    for (const char* heading : groups) RefuseOptions(GroupOf(command_, heading), predicate);
  }

  CLI::App& command_;
  Evaluation evaluation_;
};

}  // namespace

using quality::LabelledRow;

Evaluation::Evaluation(CLI::App& command, const std::string& names) : command_(command) {
  task_options.AddTo(command, true).require_option(0, 1);
  AddRowFile(command, names, "Labelled rows: JSON Lines, CSV, TSV or xlsx", input)->required();
  GroupOf(command, "Analysis")
      .add_option("--label-column", label_column_, "The one that holds the class");
  AddReportFormat(command, format);
  AddAnalysisOptions(command);
}

std::vector<NamedFile> Evaluation::TaskFilesBeside(const std::string& path) const {
  if (task_options.given() || path.empty()) return {};
  return {{"the task file", fs::path(path).replace_extension(".task.txt")},
          {"the schema", fs::path(path).replace_extension(".schema.json")}};
}

Task Evaluation::ChooseTask(const std::string& path, std::span<const LabelledRow> rows) const {
  const LabelledRow& first =
      *std::ranges::find_if(rows, [](const LabelledRow& row) { return !row.task; });
  TaskOptions chosen = task_options;
  chosen.multi |= first.form == LabelledRow::Form::kClasses;
  if (chosen.given()) return chosen.Read(first.kind());

  const fs::path schema = fs::path(path).replace_extension(".schema.json");
  const fs::path description = fs::path(path).replace_extension(".task.txt");
  if (fs::exists(description)) {
    chosen.task_file = description;
  } else if (fs::exists(schema)) {
    chosen.schema = fs::absolute(schema);
  } else {
    Tell("no task was given, so the labels are those that the rows use");
    return quality::TaskOfAnswers(rows, chosen.multi);
  }
  Tell(Formatted("the task is in {}", chosen.task_file.value_or(schema)));
  return chosen.Read(first.kind());
}

std::vector<LabelledRow> Evaluation::Read(const std::string& path) {
  rows::InputOptions source = input;
  source.path = path;
  const std::string file = source.Name();
  const std::unique_ptr<rows::Reader> reader = OpenRows(source);
  std::vector<LabelledRow> read;
  RowMessages warnings;
  for (rows::Row row; reader->Next(row);) {
    if (!row.warning.empty()) warnings.Add(row.line, "warning: " + row.warning, file);
    try {
      read.push_back(quality::ReadLabelled(row, label_column_));
    } catch (const Error& error) {
      faults.Add(row.line, error.what(), file);
    }
  }

  if (!task_ && std::ranges::any_of(read, [](const LabelledRow& row) { return !row.task; })) {
    task_ = ChooseTask(path, read);
  }
  std::vector<LabelledRow> sound;
  quality::Unasked unasked;
  for (LabelledRow& row : read) {
    try {
      if (const std::optional<Task> task = row.task ? row.task : task_)
        quality::AssignTask(row, *task, unasked);
      if (!sound.empty() && row.kind() != sound.front().kind()) {
        Invalid("one file cannot have both spans and classes");
      }
      sound.push_back(std::move(row));
    } catch (const Error& error) {
      faults.Add(row.line, error.what(), file);
    }
  }
  for (const auto& [label, spans] : unasked | std::views::take(RowMessages::kMostTold)) {
    Tell(Formatted("{}, warning: the task has no label \"{}\", so its spans ({}) are left out",
                   file, label, spans));
  }
  const auto has_answers = [](const LabelledRow& row) { return !row.answers.empty(); };
  if (sound.empty() || (!unasked.empty() && std::ranges::none_of(sound, has_answers))) {
    Invalid("{} has no row that can be used", file);
  }
  return sound;
}

OrderedJson Evaluation::Score(const Config& config, std::span<const LabelledRow> rows) {
  const Options given = ReadAnalysisOptions(command_);
  service::AnalysisService analyzer(config);
  if (task_) analyzer.Bind(*task_, given);
  std::vector<std::future<Outcome>> outcomes;
  for (const LabelledRow& row : rows) {
    Options options = given;
    if (row.form == LabelledRow::Form::kQuestion) options.top = 1;
    try {
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): Read gave every row a task.
      outcomes.push_back(Submit(analyzer, row.text, analyzer.Bind(*row.task, options)));
    } catch (const Error& error) {
      outcomes.push_back(std::async(std::launch::deferred, [error] { return Outcome{{}, error}; }));
    }
  }
  quality::Scoreboard board(mistakes);
  for (size_t i = 0; i < rows.size(); ++i) {
    Outcome outcome = outcomes[i].get();
    // Its answers then count as missed.
    if (outcome.error) faults.Add(rows[i].line, outcome.error->what());
    board.Add(rows[i], std::move(outcome.results));
    ShowProgress("scoring", static_cast<double>(i) / static_cast<double>(rows.size()));
  }
  HideProgress();
  return board.Report();
}

std::string Headline(const OrderedJson& report) {
  if (report.contains("accuracy")) return "accuracy " + WithInterval(report, "accuracy");
  return Formatted("F1 {} exact, {} by overlap", WithInterval(report["exact"], "f1"),
                   WithInterval(report["overlap"], "f1"));
}

Runner SetUpEval(CLI::App& command) { return SetUp<Eval>(command); }

}  // namespace xiyi::cli
