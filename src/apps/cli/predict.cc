#include "apps/cli/predict.h"

#include "apps/cli/answer_forms.h"
#include "apps/cli/csv_columns.h"
#include "apps/cli/pipeline.h"
#include "apps/cli/ranking.h"
#include "apps/cli/run_settings.h"
#include "apps/cli/workbook_output.h"
#include "base/error.h"
#include "files/rows/names.h"

namespace xiyi::cli {
namespace {

constexpr const char* kTokensCut = "tokens_cut";

std::future<Prediction> Settled(Prediction prediction) {
  return std::async(std::launch::deferred, [own = std::move(prediction)] { return own; });
}

class PredictionRun {
 public:
  PredictionRun(const CLI::App& command, PredictionJob job, Input& input, const Output& output)
      : command_(command),
        job_(job),
        input_(input),
        output_(output),
        format_(output.ChosenFormat()),
        options_(ReadPredictOptions(command)) {
    if (format_ == Format::kRex) Invalid("--format rex is for a task's answers");
    if (job == PredictionJob::kRerank) PlanRanking();
  }

  int Run(const Config& config) {
    if (format_ == Format::kWorkbook) workbook_.emplace(input_, output_);
    const std::unique_ptr<rows::Reader> reader = input_.Open();
    second_ = SecondText::Read(command_, *reader);

    service::PredictionService model(config, {.texts_at_once = kRowsInFlight});
    model.Validate(job_, options_, second_.is_query ? second_.for_all.value_or("") : "");
    rows::OutputOptions file = PlanColumns(model.info());
    file.settings = PredictionSettings(command_, config, job_, model.info(), input_.file, format_);
    std::unique_ptr<rows::Writer> writer;
    if (workbook_) {
      if (workbook_->IsComplete(file.settings)) return 0;
      writer = workbook_->OpenWriter(std::move(file), {"second", second_.column});
    } else if (format_ != Format::kPretty) {
      writer = output_.OpenWriter(*reader, format_, std::move(file));
    }

    // Rows that scroll past are their own sign of progress.
    Stages stages{model.texts_at_once(), !input_.text && (ranking_ || !output_.IsTerminal())};
    stages.start_row = [&](const rows::Row& row) { return Start(model, row); };
    const bool clean = ranking_ ? Rank(std::move(stages), *reader, writer.get())
                                : Stream(std::move(stages), *reader, std::move(writer));
    if (cut_rows_ > 0) {
      Warn(Formatted(
          "texts that were cut to the model's {} tokens: {}; each one's {} says how much was not "
          "read, and --truncate=false fails them instead",
          model.info().max_tokens, cut_rows_, kTokensCut));
    }
    return clean ? 0 : kFailed;
  }

 private:
  using Stages = Pipeline<Prediction>::Stages;

  void PlanRanking() {
    const size_t top = std::exchange(options_.top, 0);
    if (top > 0 && format_ == Format::kWorkbook) {
      Invalid("a workbook keeps all the input's rows in their order; with --top, write a .csv");
    }
    if (format_ == Format::kWorkbook || (top == 0 && !input_.text)) return;
    if (output_.resume) Invalid("--resume is not for rows that come best first, as with --top");
    ranking_.emplace(top > 0 ? top : SIZE_MAX);
  }

  rows::OutputOptions PlanColumns(const ModelInfo& info) {
    const bool has_labels = job_ == PredictionJob::kClassify || job_ == PredictionJob::kExtract;
    std::vector<std::string> values = {kTokensCut};
    if (!has_labels) {
      values.insert(values.begin(), job_ == PredictionJob::kEmbed ? "embedding" : "score");
    }
    if (ranking_) values.insert(values.begin(), "index");
    if (workbook_) {
      std::vector<report::ReportTask> tasks;
      if (has_labels) tasks.push_back({"", TaskOfLabels(info)});
      workbook_->PlanColumns(std::move(tasks), std::move(values));
      return {};
    }
    std::vector<std::string> columns = {"error"};
    if (has_labels && format_ == Format::kCsv) {
      columns = table_.emplace(TaskOfLabels(info), Options(), false).columns();
    } else if (has_labels) {
      columns.insert(columns.begin(), "results");
    }
    columns.insert(columns.end() - 1, values.begin(), values.end());
    return {.added_columns = std::move(columns)};
  }

  std::future<Prediction> Start(service::PredictionService& model, const rows::Row& row) const try {
    // As with a task, an empty cell gets no class.
    if (job_ == PredictionJob::kClassify && rows::IsBlank(row.text)) return Settled({});
    return Submit(model, job_, row.text, second_.Of(row), options_);
  } catch (const Error& error) {
    return Settled({.error = error});
  }

  OrderedJson Render(const Prediction& made) const {
    OrderedJson added = service::PredictionJson(made, job_);
    if (made.error) return added;
    if (table_) added.update(table_->Cells({made.results, {}}));
    if (workbook_ && added.contains("results")) {
      added["tasks"][""]["results"] = OrderedJson(added["results"]);
      added.erase("results");
    }
    return added;
  }

  // Empty if the row has none, which is then its error.
  std::string QueryOf(const rows::Row& row) const try {
    return second_.Of(row).value_or("");
  } catch (const Error&) {
    return {};
  }

  // Prints a line above the rows, whenever it changes.
  void PrintHeading(const std::string& heading) {
    if (std::exchange(heading_, heading) != heading) Print(DescribeSource(heading));
  }

  void Count(const Prediction& made) { cut_rows_ += !made.error && made.tokens_cut > 0 ? 1 : 0; }

  // Both return whether the output holds what it should, and no row failed.
  bool Stream(Stages stages, rows::Reader& reader, std::unique_ptr<rows::Writer> writer) {
    stages.print = [&](const rows::Row& row, const Prediction& made) {
      Count(made);
      PrintHeading(row.source);
      Print(Describe(row.text, made, job_));
    };
    stages.render = [&](const rows::Row& /*row*/, const Prediction& made) {
      Count(made);
      return Render(made);
    };
    stages.writer = std::move(writer);
    return Pipeline<Prediction>(std::move(stages)).Run(reader);
  }

  bool Rank(Stages stages, rows::Reader& reader, rows::Writer* writer) {
    stages.print = [&](const rows::Row& row, const Prediction& made) {
      Count(made);
      ranking_->Add(QueryOf(row), row, made);
    };
    const bool clean = Pipeline<Prediction>(std::move(stages)).Run(reader);
    const Uninterrupted whole_output;
    ranking_->ForEach([&](const Ranking::Ranked& ranked) {
      const auto& [index, row, made] = ranked;
      if (writer == nullptr) {
        PrintHeading(second_.column ? QueryOf(row) : row.source);
        return Print(Describe(row.text, made, job_, index));
      }
      OrderedJson added = {{"index", index}};
      added.update(Render(made));
      writer->Write(row, added, rows::OutcomeOf(made.error));
    });
    return (writer == nullptr || writer->Finish()) && clean;
  }

  const CLI::App& command_;
  const PredictionJob job_;
  Input& input_;
  const Output& output_;
  const Format format_;
  PredictOptions options_;
  SecondText second_;
  std::optional<Ranking> ranking_;
  std::optional<TaskColumns> table_;
  std::optional<WorkbookOutput> workbook_;
  std::string heading_;
  size_t cut_rows_ = 0;
};

}  // namespace

int PredictRows(const CLI::App& command, const Config& config, PredictionJob job, Input& input,
                const Output& output) {
  return PredictionRun(command, job, input, output).Run(config);
}

}  // namespace xiyi::cli
