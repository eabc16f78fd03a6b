// `xiyi eval` on a user's own classifier.
#include <algorithm>
#include <charconv>

#include "apps/cli/evaluate.h"
#include "apps/cli/own_model.h"
#include "apps/cli/pipeline.h"
#include "base/error.h"
#include "files/rows/names.h"

namespace xiyi::cli {
namespace {

constexpr const char* kUsualPairColumn = "text_pair";

// Removes the fields that would give a row another task, and returns its pair.
std::optional<std::string> TakePair(rows::Row& row, SecondText second) {
  if (!second.for_all && !second.column && FindField(row, kUsualPairColumn) != nullptr) {
    second.column = kUsualPairColumn;
  }
  std::optional<std::string> pair = row.error.empty() ? second.Of(row) : std::nullopt;
  for (auto field = row.fields.begin(); field != row.fields.end();) {
    const bool is_for_tasks =
        rows::IsSameName(field.key(), kUsualPairColumn) || rows::IsSameName(field.key(), "schema");
    field = is_for_tasks ? row.fields.erase(field) : std::next(field);
  }
  return pair;
}

// The rows that a classifier was trained on often give a class by its id. With a lone label, 0 and
// 1 mean no and yes instead.
void NameClassesByIds(quality::LabelledRow& row, const std::vector<std::string>& labels) {
  if (row.kind() != TaskKind::kClassify || labels.size() == 1) return;
  for (quality::Answer& answer : row.answers) {
    size_t id = labels.size();
    const char* end = answer.type.data() + answer.type.size();
    const bool is_id =
        std::from_chars(answer.type.data(), end, id).ptr == end && id < labels.size();
    if (is_id && !rows::FindName(labels, answer.type)) answer.type = labels[id];
  }
}

}  // namespace

OrderedJson ScoreOwnModel(const CLI::App& command, const Config& config, Evaluation& evaluation) {
  PredictOptions options = ReadPredictOptions(command);
  service::PredictionService model(config, {.texts_at_once = kRowsInFlight});
  const ModelInfo& info = model.info();
  const PredictionJob job = JobOf(info.kind);
  if (job == PredictionJob::kEmbed || info.scoring == Scoring::kNone) {
    Invalid("eval scores classes and entities, and {} gives {}", info.name,
            job == PredictionJob::kEmbed ? "embeddings" : "plain numbers");
  }
  if (options.raw_scores) Invalid("--raw-scores is not for eval, which scores confidences too");
  model.Validate(job, options);
  // A lone label is otherwise given with every text, however unlikely it is.
  constexpr float kEvenOdds = 0.5;
  if (info.labels.size() == 1 && !options.threshold) options.threshold = kEvenOdds;

  std::optional<SecondText> second;
  evaluation.UseOwnLabels(
      {.task = TaskOfLabels(info),
       .open = [&](const rows::Reader& reader) { second = SecondText::Read(command, reader); },
       .take_pair = [&](rows::Row& row) { return TakePair(row, *second); },
       .name_classes = [&](quality::LabelledRow& row) { NameClassesByIds(row, info.labels); }});
  const std::vector<quality::LabelledRow> rows = evaluation.Read(evaluation.input.path);

  std::vector<std::future<Prediction>> pending;
  pending.reserve(rows.size());
  for (const quality::LabelledRow& row : rows) {
    pending.push_back(Submit(model, job, row.text, row.pair, options));
  }
  quality::Scoreboard board(evaluation.mistakes, options.threshold);
  size_t cut_rows = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    Prediction made = pending[i].get();
    ShowProgress("scoring", static_cast<double>(i) / static_cast<double>(rows.size()));
    // Its answers then count as missed.
    if (made.error) evaluation.faults.Add(rows[i].line, made.error->what());
    cut_rows += made.tokens_cut > 0 ? 1 : 0;
    board.Add(rows[i], std::move(made.results));
  }
  HideProgress();
  if (cut_rows > 0) {
    Warn(Formatted("pairs that were cut to the model's {} tokens: {}", info.max_tokens, cut_rows));
  }
  return board.Report(evaluation.target_precision);
}

}  // namespace xiyi::cli
