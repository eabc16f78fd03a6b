// Has the Python package train the adapter on the user's rows, and keeps the result only if the
// engine's own answers show it to be better.
#include <algorithm>
#include <set>

#include "apps/cli/console.h"
#include "apps/cli/evaluate.h"
#include "apps/cli/options.h"
#include "apps/cli/own_model.h"
#include "apps/cli/pipeline.h"
#include "apps/cli/trainer.h"
#include "base/error.h"
#include "files/rows/output_file.h"
#include "service/identity.h"
#include "service/quality/retention.h"
#include "service/quality/scoreboard.h"
#include "service/quality/training_rows.h"
#include "service/quality/verdict.h"

namespace xiyi::cli {
namespace {

using quality::LabelledRow;
using quality::RowResults;
using Rows = std::vector<LabelledRow>;

// Each fold costs most of a training. With many rows, half of them show a gain well enough.
size_t FoldsFor(size_t rows) { return rows < 40 ? 3 : 2; }

void CheckOutput(const fs::path& output, const Config& config) {
  if (!fs::exists(output)) return;
  if (fs::is_regular_file(output) && (fs::is_empty(output) || quality::IsAdapter(output, config)))
    return;
  Invalid("--output would replace {}, which is not an adapter", output.string());
}

// Not by renaming it, which would replace a link and lose the earlier file's permissions.
void CopyToOutput(const fs::path& trained, const std::string& path) {
  const Uninterrupted whole_adapter;
  rows::OutputFile output(path);
  output.Begin();
  output.Append(MappedFile(trained).bytes());
  output.Finish({.answered = 1});
}

std::string QuotedNames(const std::vector<std::string>& names) {
  constexpr size_t kMostNamed = 10;
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), kMostNamed); ++i) {
    list += Formatted("{}\"{}\"", i > 0 ? ", " : "", names[i]);
  }
  return names.size() > kMostNamed ? Formatted("{} and {} more", list, names.size() - kMostNamed)
                                   : list;
}

// The engine with one adapter.
class Contender {
 public:
  explicit Contender(const Config& config) : analyzer_(config) {}

  // A row that fails has no results.
  RowResults Answer(std::span<const LabelledRow> rows, const Options& options = {}) {
    RowResults results;
    results.reserve(rows.size());
    for (Outcome& outcome : Outcomes(rows, options)) results.push_back(std::move(outcome.results));
    return results;
  }

  // The same, but a row that fails, such as a text over the limit, is told and taken out.
  RowResults Screen(Rows& rows, const Options& options, RowMessages& faults) {
    std::vector<Outcome> outcomes = Outcomes(rows, options);
    Rows sound;
    RowResults results;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (const std::optional<Error>& error = outcomes[i].error) {
        faults.Add(rows[i].line, error->what());
      } else {
        sound.push_back(std::move(rows[i]));
        results.push_back(std::move(outcomes[i].results));
      }
    }
    if (sound.empty()) Invalid("no row can be used");
    rows = std::move(sound);
    return results;
  }

 private:
  std::future<Outcome> Start(const LabelledRow& row, Options options) try {
    if (row.form == LabelledRow::Form::kQuestion) options.top = 1;
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): every row was given a task.
    return Submit(analyzer_, row.text, analyzer_.Bind(*row.task, options));
  } catch (const Error& error) {
    return std::async(std::launch::deferred, [error] { return Outcome{{}, error}; });
  }

  std::vector<Outcome> Outcomes(std::span<const LabelledRow> rows, const Options& options) {
    std::vector<std::future<Outcome>> started;
    started.reserve(rows.size());
    for (const LabelledRow& row : rows) started.push_back(Start(row, options));
    std::vector<Outcome> outcomes;
    outcomes.reserve(rows.size());
    for (std::future<Outcome>& outcome : started) {
      outcomes.push_back(outcome.get());
      ShowProgress("scoring",
                   static_cast<double>(outcomes.size()) / static_cast<double>(rows.size()));
    }
    HideProgress();
    return outcomes;
  }

  service::AnalysisService analyzer_;
};

// Rows that judge, with the starting adapter's results and the adapter that must beat those.
struct Fold {
  Rows rows;
  RowResults before{};
  std::string adapter{};
};

class Finetune {
 public:
  explicit Finetune(CLI::App& command) : command_(command), evaluation_(command, "--data,--input") {
    command.add_option("--output", output_, "The adapter file to write")->required();
    command.add_option("--test", test_file_,
                       "Rows that judge the adapter. Default: cross-validation on --data");
    command.add_option("--epochs", epochs_, "Default: more for fewer rows")
        ->check(Within(1.0, 1000.0));
  }

  int Run() {
    ReadCall();
    ReadRows();
    RequireTrainer();
    TrainingFolder folder(output_);
    const quality::Retention retention = AskStartingAdapter();
    report_ = {{"adapter", nullptr},
               {"trained_rows", 0},
               {"folds", test_file_.empty() ? folds_.size() : 0},
               {"before", ScoresBefore()},
               {"unchecked_labels", retention.Unchecked()}};
    std::vector<std::string> objections = ReasonsNotToTrain(retention);
    if (objections.empty()) {
      const std::string trained = Train(retention, folder);
      objections = Judge(trained, retention);
      if (objections.empty()) CopyToOutput(trained, output_);
      folder.Remove();
    }
    return Conclude(objections);
  }

 private:
  void ReadCall() {
    config_ = ReadConfig(command_);
    RefuseOwnModel(command_, config_);
    options_ = ReadAnalysisOptions(command_);
    CheckOutput(output_, config_);
    for (const std::string& path : {evaluation_.input.path, test_file_}) {
      RefuseToWriteReadFile(command_, config_, evaluation_.TaskFilesBeside(path));
    }
    config_.tasks.clear();
    config_.upstream.clear();
  }

  void ReadRows() {
    rows_ = evaluation_.Read(evaluation_.input.path);
    kind_ = rows_.front().kind();
    if (!test_file_.empty()) {
      Rows& test = folds_.emplace_back(Fold{evaluation_.Read(test_file_)}).rows;
      if (test.front().kind() != kind_)
        Invalid("--data and --test must both have spans or classes");
      if (const size_t seen = quality::DropSeen(test, rows_); seen > 0) {
        Warn(Formatted("rows of --test that are also in --data are not scored: {}", seen));
      }
      if (test.empty()) Invalid("no row is left to score on: give a --test file of other texts");
    }
    if (config_.model == "rex" || service::IdentityOf(config_).is_rex) {
      Invalid("RexUniNLU takes no adapter; only the default model does");
    }
  }

  quality::Retention AskStartingAdapter() {
    Contender start(config_);
    const RowResults results = start.Screen(rows_, options_, evaluation_.faults);
    if (test_file_.empty()) {
      const std::vector<size_t> places = quality::DealFolds(rows_, FoldsFor(rows_.size()));
      folds_.resize(std::ranges::max(places) + 1);
      for (size_t i = 0; i < rows_.size(); ++i) {
        folds_[places[i]].rows.push_back(rows_[i]);
        folds_[places[i]].before.push_back(results[i]);
      }
    } else {
      folds_[0].before = start.Screen(folds_[0].rows, options_, evaluation_.faults);
    }
    return {rows_, results,
            [&](std::span<const LabelledRow> texts) { return start.Answer(texts); }};
  }

  OrderedJson ScoresBefore() const {
    quality::Scoreboard board(evaluation_.mistakes);
    for (const Fold& fold : folds_) {
      for (size_t i = 0; i < fold.rows.size(); ++i) board.Add(fold.rows[i], fold.before[i]);
    }
    return board.Report();
  }

  // What no training could overcome.
  std::vector<std::string> ReasonsNotToTrain(const quality::Retention& retention) const {
    std::set<std::string_view> mistaken;
    bool any_right = false;
    for (const Fold& fold : folds_) {
      for (size_t i = 0; i < fold.rows.size(); ++i) {
        for (const auto& [label, counts] : quality::CountsByLabel(fold.rows[i], fold.before[i])) {
          if (!counts.faultless()) mistaken.insert(fold.rows[i].text);
          any_right |= counts.right > 0;
        }
      }
    }
    std::vector<std::string> reasons;
    if (const size_t fewest = quality::Comparison::FewestRows(kind_); mistaken.size() < fewest) {
      reasons.push_back(Formatted(
          "the present adapter gets {} of the texts wrong, and it takes {} to show a gain",
          mistaken.size(), fewest));
    }
    if (kind_ == TaskKind::kClassify && !any_right) {
      reasons.emplace_back(
          "every row is a correction, so none could show whether right answers are kept");
    }
    const Rows& judges = test_file_.empty() ? rows_ : folds_[0].rows;
    if (const std::vector<std::string> labels = retention.AtRisk(judges); !labels.empty()) {
      reasons.push_back("these classes have no rows, and might be lost unnoticed: " +
                        QuotedNames(labels));
    }
    return reasons;
  }

  std::string Lines(const Rows& rows, const std::set<std::string>* known = nullptr) const {
    std::string lines;
    for (const LabelledRow& row : rows) {
      for (const OrderedJson& window : quality::TrainingRowsOf(row, config_, known)) {
        lines += ToJsonLine(window);
        lines += '\n';
      }
    }
    return lines;
  }

  // Returns the path of the adapter that learnt all the rows, and gives each fold its own.
  std::string Train(const quality::Retention& retention, TrainingFolder& folder) {
    Tell(Formatted("training on {} rows; {} now score {}", rows_.size(),
                   test_file_.empty() ? "they" : "those of --test", Headline(report_["before"])));
    std::string trained = folder / "trained.safetensors";
    std::vector<std::string> words = {
        "finetune", "--output=" + trained,
        "--start=" + folder.AddInput("start.safetensors", quality::AdapterBytes(config_)),
        "--replay=" +
            folder.AddInput("replay.jsonl", Lines(retention.replay(), &retention.guarded()))};
    if (test_file_.empty()) {
      for (size_t i = 0; i < folds_.size(); ++i) {
        const std::string name = Formatted("fold-{}", i + 1);
        words.push_back("--rows=" + folder.AddInput(name + ".jsonl", Lines(folds_[i].rows)));
        folds_[i].adapter = folder / Formatted("without-{}.safetensors", name);
      }
    } else {
      words.push_back("--rows=" + folder.AddInput("rows.jsonl", Lines(rows_)));
      words.push_back("--test=" + folder.AddInput("test.jsonl", Lines(folds_[0].rows)));
      folds_[0].adapter = trained;
    }
    words.push_back(Formatted("--start-f1={}", report_["before"]["exact"]["f1"].get<double>()));
    if (epochs_) words.push_back(Formatted("--epochs={}", *epochs_));
    if (config_.threads > 0) words.push_back(Formatted("--threads={}", config_.threads));
    if (config_.precision == Precision::kFp32) words.emplace_back("--precision=fp32");
    if (!config_.model.empty() && config_.model != "default")
      words.push_back("--model=" + config_.model);
    RunTrainer(std::move(words));
    report_["trained_rows"] = rows_.size();
    return trained;
  }

  Config With(const std::string& adapter) const {
    Config config = config_;
    config.adapter = adapter;
    config.on_progress = nullptr;
    return config;
  }

  // Returns what speaks against the adapter.
  std::vector<std::string> Judge(const std::string& trained, const quality::Retention& retention) {
    Tell("judging");
    quality::Comparison comparison;
    quality::Scoreboard board(evaluation_.mistakes);
    for (const Fold& fold : folds_) {
      const RowResults after = Contender(With(fold.adapter)).Answer(fold.rows, options_);
      if (fold.adapter != trained) quality::Uncache(With(fold.adapter));
      for (size_t i = 0; i < after.size(); ++i) {
        comparison.Add(fold.rows[i], fold.before[i], after[i]);
        board.Add(fold.rows[i], after[i]);
      }
    }
    report_["after"] = board.Report();
    report_["p_value"] = quality::Rounded(comparison.overall().Chance());

    const auto kept = retention.Probe([&](std::span<const LabelledRow> probes) {
      return Contender(With(trained)).Answer(probes);
    });
    report_["drift"] = OrderedJson::array();
    for (const auto& [label, counts] : kept) {
      report_["drift"].push_back(
          {{"label", label}, {"probes", counts.probes}, {"kept", counts.kept}});
    }
    std::vector<std::string> objections = comparison.Objections();
    std::ranges::move(retention.Objections(kept), std::back_inserter(objections));
    if (!objections.empty()) quality::Uncache(With(trained));
    return objections;
  }

  int Conclude(const std::vector<std::string>& objections) {
    const bool written = objections.empty();
    if (written) report_["adapter"] = output_;
    report_["objections"] = objections;
    report_["faulty_rows"] = evaluation_.faults.count();
    if (!WantsPrettyReport(evaluation_.format)) {
      Print(ToJsonLine(report_) + "\n");
    } else if (report_.contains("after")) {
      Print(
          Formatted("On {} rows, each answered by an adapter that was not trained on it:\n"
                    "  before  {}\n  after   {}\n",
                    report_["after"]["rows"].get<size_t>(), Headline(report_["before"]),
                    Headline(report_["after"])));
      if (written) Print(Formatted("Use it with --adapter {}\n", Printable(output_)));
    }
    if (written) {
      if (const std::vector<std::string> labels = report_["unchecked_labels"]; !labels.empty()) {
        Tell("labels with no rows, which could not be checked: " + QuotedNames(labels));
      }
      return evaluation_.faults.count() == 0 ? 0 : kFailed;
    }
    for (const std::string& objection : objections) Tell("no adapter was written: " + objection);
    Tell(kind_ == TaskKind::kClassify
             ? "give these rows to `xiyi classify --examples FILE`, which needs no training; or "
               "add rows of every class, also ones that xiyi already gets right"
             : "add rows of every label, and check that each row marks all of its spans");
    return kFailed;
  }

  const CLI::App& command_;
  Evaluation evaluation_;
  std::string output_;
  std::string test_file_;
  std::optional<double> epochs_;

  Config config_;
  Options options_;
  TaskKind kind_ = TaskKind::kExtract;
  Rows rows_;
  std::vector<Fold> folds_;  // With --test, only its rows.
  OrderedJson report_;
};

}  // namespace

Runner SetUpFinetune(CLI::App& command) { return SetUp<Finetune>(command); }

}  // namespace xiyi::cli
