// Stored outputs have these keys and values, so none may be respelt.
#include "apps/cli/run_settings.h"

#include <algorithm>

#include "apps/cli/answer_forms.h"
#include "apps/cli/output.h"
#include "service/examples.h"
#include "service/identity.h"
#include "service/writers.h"

namespace xiyi::cli {
namespace {

// An upgrade replaces the built-in adapter, which the user cannot then name to finish an output.
constexpr const char* kFormerBuiltInAdapter = "#4ff9536a4ceca017";

// Stored outputs know a task by its JSON without these keys, which are moved to `details`.
void MoveDetails(OrderedJson& labels, OrderedJson& details) {
  for (OrderedJson& label : labels) {
    for (const char* key : {"type", "pattern", "words", "subject"}) {
      if (!label.contains(key)) continue;
      details.push_back({label["name"], key, label[key]});
      label.erase(key);
    }
    MoveDetails(label["children"], details);
  }
}

// Stands for the examples, but for the answers that this run saves among them.
OrderedJson DigestOfExamples(const Options& options, const Task& task) {
  std::vector<ExampleFile> saved;
  std::vector<ExampleFile> others;
  for (const ExampleFile& file : options.examples.files()) {
    (IsSameFile(file.path, options.save_examples) ? saved : others).push_back(file);
  }
  const auto rows_of = [&](const Examples& examples) {
    return examples.empty() ? std::vector<Example>() : service::ReadExamples(examples, task).rows;
  };
  std::vector<Example> all = rows_of(Examples({}, saved));
  std::erase_if(all, [](const Example& row) { return row.model_labelled || !row.labels; });
  std::ranges::move(rows_of(Examples(options.examples.rows(), others)), std::back_inserter(all));
  return Digest(Examples(std::move(all)).digest());
}

OrderedJson RoundedOrNull(std::optional<float> value) {
  return value ? OrderedJson(service::Rounded(*value)) : OrderedJson();
}

OrderedJson TaskSettings(const Config& config, bool is_rex, const Task& task,
                         const Options& options) {
  OrderedJson settings;
  OrderedJson named = OrderedJson::parse(task.ToJson());
  OrderedJson details;
  MoveDetails(named["labels"], details);
  settings["the task"] = Digest(ToJsonLine(named));
  settings["the labels' types"] = Digest(details.is_null() ? "" : ToJsonLine(details));
  settings["--today"] = options.today.empty() ? OrderedJson() : OrderedJson(options.today);
  settings["--speaker"] = Digest(options.speaker);
  settings["--mask-upstream"] = options.ask_below && options.mask_upstream;
  settings["--threshold"] = RoundedOrNull(options.threshold);
  settings["--top"] = options.top == 0 ? OrderedJson() : OrderedJson(options.top);
  settings["the examples"] = DigestOfExamples(options, task);
  settings["--nearest"] = options.nearest == 0 ? OrderedJson() : OrderedJson(options.nearest);
  settings["--ask-below"] = RoundedOrNull(options.ask_below);
  settings["--upstream-model"] = Digest(options.ask_below ? config.upstream_model : "");
  if (is_rex) return settings;
  const bool spans = task.kind() == TaskKind::kExtract;
  settings["--window"] = spans ? config.extract_window : config.classify_window;
  if (!spans) settings["--shortlist"] = config.shortlist;
  return settings;
}

// A record that lacks a key matches any value of it, so this tells it from one of a plain run.
std::string CommandOf(const RunTasks& tasks, bool has_today_column) {
  std::string command = "extract or classify";
  if (tasks.by_name) return command + " with named tasks";
  const Options& options = tasks.each.front().options;
  if (!ProvenanceColumns(options).empty()) command += " with examples or an upstream";
  if (!options.today.empty() || has_today_column) command += " from a given day";
  if (options.conversation) command += " in conversations";
  return command;
}

// A task is known by its place, since a record holds none of the user's words.
void AddNamedTasks(const Config& config, bool is_rex, const RunTasks& tasks,
                   OrderedJson& settings) {
  OrderedJson names;
  for (const auto& [name, task, options] : tasks.each) {
    names.push_back(name);
    OrderedJson own = TaskSettings(config, is_rex, task, options);
    own["--conversation"] = options.conversation;
    Config adapted = config;
    adapted.adapter = options.adapter;
    own["the adapter"] =
        Digest(options.adapter.empty() ? "" : service::IdentityOf(adapted).adapter);
    for (const auto& [key, value] : own.items()) {
      settings[Formatted("{} of task {}", key == "the task" ? "the schema" : key, names.size())] =
          value;
    }
  }
  settings["the tasks' names"] = Digest(ToJsonLine(names));
}

void AddPrecisionAndFormat(const Config& config, Format format, OrderedJson& settings) {
  settings["--precision"] =
      service::NamesGpu(config.device) ? "a GPU's" : service::NameOf(config.precision);
  settings["--format"] = format == Format::kRex        ? "rex"
                         : format == Format::kCsv      ? "csv"
                         : format == Format::kWorkbook ? "xlsx"
                                                       : "jsonl";
}

}  // namespace

void SetRunSettings(const CLI::App& command, const Config& config, const RunTasks& tasks,
                    const rows::InputOptions& input, Format format, rows::OutputOptions& file) {
  const service::AnalyzerIdentity identity = service::IdentityOf(config);
  const std::string today_column = Given(command, "--today-column").value_or("");
  OrderedJson& settings = file.settings =
      CommonSettings(CommandOf(tasks, !today_column.empty()).c_str(), input);
  if (tasks.by_name) {
    AddNamedTasks(config, identity.is_rex, tasks, settings);
  } else {
    const auto& [name, task, options] = tasks.each.front();
    settings.update(TaskSettings(config, identity.is_rex, task, options));
  }
  settings["--today-column"] = today_column.empty() ? OrderedJson() : OrderedJson(today_column);
  settings["the model"] = Digest(identity.model);
  AddPrecisionAndFormat(config, format, settings);
  if (identity.is_rex) {
    settings["--children-near-parent"] = config.rex_children_near_parent;
  } else {
    settings["the adapter"] = Digest(identity.adapter);
    settings["labels_per_pass"] = config.labels_per_pass;
  }
  if (config.adapter.empty()) file.former_settings["the adapter"] = kFormerBuiltInAdapter;
}

OrderedJson PredictionSettings(const CLI::App& command, const Config& config, PredictionJob job,
                               const ModelInfo& info, const rows::InputOptions& input,
                               Format format) {
  OrderedJson settings = CommonSettings(Formatted("{} without a task", NameOf(job)).c_str(), input);
  OrderedJson model = service::ModelInfoJson(info);
  model.erase("name");  // A folder may be renamed.
  settings["the model"] = Digest(ToJsonLine(model));
  AddPrecisionAndFormat(config, format, settings);
  const PredictOptions options = ReadPredictOptions(command);
  settings["--threshold"] = RoundedOrNull(options.threshold);
  settings["--top"] = options.top == 0 ? OrderedJson() : OrderedJson(options.top);
  settings["--raw-scores"] = options.raw_scores;
  settings["--normalize"] = options.normalize;
  settings["--dimensions"] =
      options.dimensions == 0 ? OrderedJson() : OrderedJson(options.dimensions);
  settings["--truncate"] = options.truncate;
  for (const char* flag :
       {"--pair", "--pair-column", "--query", "--query-column", "--prompt", "--prompt-name"}) {
    // In quotes, since an empty prompt is not the lack of one.
    const std::optional<std::string> words = Given(command, flag);
    settings[flag] = Digest(words ? ToJsonLine(*words) : "");
  }
  return settings;
}

}  // namespace xiyi::cli
