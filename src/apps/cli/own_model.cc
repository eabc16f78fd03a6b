#include "apps/cli/own_model.h"

#include <algorithm>
#include <array>

#include "apps/cli/inputs.h"
#include "base/error.h"
#include "base/file.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"

namespace xiyi::cli {
namespace {

std::vector<std::string_view> OptionKeysOf(PredictionJob job) {
  switch (job) {
    case PredictionJob::kClassify:
    case PredictionJob::kRerank:
      return {"raw_scores", "truncate"};
    case PredictionJob::kEmbed:
      return {"prompt_name", "prompt", "normalize", "dimensions", "truncate"};
    case PredictionJob::kExtract:
      break;
  }
  return {};
}

void AddSecondText(CLI::App& group, const std::string& flag, const std::string& help) {
  CLI::Option* for_all = group.add_option(flag, help)->type_name("TEXT");
  group.add_option(flag + "-column", "The column or field that holds each row's own")
      ->type_name("TEXT")
      ->needs(group.get_parent()->get_option("--input"))
      ->excludes(for_all);
}

// A folder with a model's configuration, or a name such as OWNER/NAME.
bool CouldBeModel(const std::string& name) {
  std::error_code ignored;
  if (fs::exists(name, ignored)) return fs::exists(fs::path(name) / "config.json", ignored);
  return !name.starts_with('/') && !name.starts_with('.') && std::ranges::count(name, '/') == 1;
}

}  // namespace

const char* NameOf(PredictionJob job) {
  constexpr std::array kNames = {"classify", "extract", "embed", "rerank"};
  return kNames[static_cast<size_t>(job)];
}

void AddPredictOptions(CLI::App& command, PredictionJob job) {
  PredictOptions options;
  service::Fields fields = service::FieldsOf(options);
  const std::vector<std::string_view> keys = OptionKeysOf(job);
  std::erase_if(fields,
                [&](const auto& field) { return std::ranges::count(keys, field.key) == 0; });
  CLI::App& group = AddFlags(command, kOwnModelGroup, fields);
  if (job == PredictionJob::kClassify) {
    AddSecondText(group, "--pair", "A second text, which the model reads with each");
  }
  if (job == PredictionJob::kRerank)
    AddSecondText(group, "--query", "What the texts should answer");
}

PredictOptions ReadPredictOptions(const CLI::App& command) {
  PredictOptions options;
  ApplyFlags(command, service::FieldsOf(options));
  return options;
}

bool NamesOwnModel(CLI::App& command, const Config& config) {
  if (service::TakesTasks(config)) {
    RefuseOptions(GroupOf(command, kOwnModelGroup),
                  "is for a model with labels of its own; name one with --model");
    return false;
  }
  const auto has_options = [&](const char* heading) {
    return GroupOf(command, heading).count_all() > 0;
  };
  // Loading it for the task will say what is missing, which matters more.
  if (!CouldBeModel(config.model) && (has_options("Task") || has_options("Examples"))) return false;
  const std::string reason = Formatted(
      "is for xiyi's default model and RexUniNLU, and {} is neither; any other model answers only "
      "as it was trained to",
      config.model);
  for (const char* heading : {"Task", "Examples", "Second opinion"}) {
    RefuseOptions(GroupOf(command, heading), reason);
  }
  const auto refuse = [&](const char* flag) {
    if (Given(command, flag)) Invalid("{} {}", flag, reason);
  };
  std::ranges::for_each(kTaskModelFlags, refuse);
  std::ranges::for_each(
      std::array{"--multi", "--today", "--today-column", "--conversation", "--speaker"}, refuse);
  return true;
}

void RefuseOwnModel(const CLI::App& command, const Config& config) {
  if (service::TakesTasks(config)) return;
  Invalid(
      "{} needs a model that takes tasks, such as the default one; {} answers only as it was "
      "trained to",
      command.get_name(), config.model);
}

Task TaskOfLabels(const ModelInfo& info) {
  const bool spans = info.kind == ModelKind::kTokenClassifier;
  std::vector<Label> labels;
  for (const std::string& name : spans ? service::EntityTypesOf(info) : info.labels) {
    if (std::ranges::count(labels, name, &Label::name) > 0) continue;
    labels.push_back({.name = name, .type = ValueType::kText});
  }
  return Task::FromLabels(std::move(labels), spans ? TaskKind::kExtract : TaskKind::kClassify,
                          info.scoring != Scoring::kSoftmax);
}

SecondText SecondText::Read(const CLI::App& command, const rows::Reader& reader) {
  const bool is_query = Given(command, "--query") || Given(command, "--query-column");
  if (is_query && (Given(command, "--pair") || Given(command, "--pair-column"))) {
    Invalid("give a pair or a query, not both");
  }
  const std::string flag = is_query ? "--query" : "--pair";
  // A variable that a script left unset must not change what is asked.
  if (rows::IsBlank(Given(command, flag).value_or("-"))) Invalid("{} is empty", flag);
  return {is_query, Given(command, flag), ReadColumnOption(command, flag + "-column", reader)};
}

std::optional<std::string> SecondText::Of(const rows::Row& row) const {
  if (!column) return for_all;
  const OrderedJson* cell = FindField(row, *column);
  if (cell == nullptr) Invalid("the row has no field {}", rows::Quoted(*column));
  if (cell->is_structured()) Invalid("the field {} is not a text", rows::Quoted(*column));
  std::string text = cell->is_string() ? cell->get<std::string>() : ToJsonLine(*cell);
  if (!cell->is_null() && !rows::IsBlank(text)) return text;
  if (is_query) Invalid("the row's query, in {}, is empty", rows::Quoted(*column));
  return std::nullopt;
}

std::future<Prediction> Submit(service::PredictionService& model, PredictionJob job,
                               std::string text, std::optional<std::string> second,
                               const PredictOptions& options) {
  service::PredictionCall call{
      .job = job, .texts = service::Texts(std::move(text)), .options = options};
  if (second && job == PredictionJob::kRerank) {
    call.query = std::move(*second);
  } else if (second) {
    call.pairs = service::Texts(std::move(*second));
  }
  auto [done, future] = service::Promise<Prediction>();
  model.Submit(std::move(call), [set = std::move(done)](service::Predictions all) {
    set(all.each.empty() ? Prediction{.error = all.error} : std::move(all.each[0]));
  });
  return std::move(future);
}

}  // namespace xiyi::cli
