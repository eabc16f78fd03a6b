#pragma once

#include <optional>
#include <string>

#include "apps/cli/options.h"
#include "files/rows/reader.h"
#include "service/prediction.h"
#include "xiyi/task.h"

// The options of a user's own model, which answers as it was trained to and takes no task.
namespace xiyi::cli {

using service::PredictionJob;

// Their heading in the help.
inline constexpr const char* kOwnModelGroup = "Your own model";

// What a model of that kind does when nothing else is asked.
inline PredictionJob JobOf(ModelKind kind) {
  if (kind == ModelKind::kEmbedder) return PredictionJob::kEmbed;
  return kind == ModelKind::kTokenClassifier ? PredictionJob::kExtract : PredictionJob::kClassify;
}

// The subcommand that does it.
const char* NameOf(PredictionJob job);

// Adds those of the job that the command lacks. Call it after the input's options.
void AddPredictOptions(CLI::App& command, PredictionJob job);
PredictOptions ReadPredictOptions(const CLI::App& command);

// Whether `config` names such a model. Throws if an option is for the other kind of model.
bool NamesOwnModel(CLI::App& command, const Config& config);

// For a subcommand that such a model cannot run.
void RefuseOwnModel(const CLI::App& command, const Config& config);

// The model's classes or types of entity, for what lays out or scores a task's answers.
Task TaskOfLabels(const ModelInfo& info);

// What the model reads with each text: its pair, or the query that it is ranked for.
struct SecondText {
  // From the command's options. Throws if the input's columns are known and lack the one named.
  static SecondText Read(const CLI::App& command, const rows::Reader& reader);

  // Nothing for a row whose pair is blank. Throws if the row lacks the column, or a query.
  std::optional<std::string> Of(const rows::Row& row) const;

  bool is_query = false;
  std::optional<std::string> for_all{};
  std::optional<std::string> column{};
};

// Never waits.
std::future<Prediction> Submit(service::PredictionService& model, PredictionJob job,
                               std::string text, std::optional<std::string> second,
                               const PredictOptions& options);

}  // namespace xiyi::cli
