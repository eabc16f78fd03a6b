#include "apps/cli/run_tasks.h"

#include <algorithm>

#include "apps/cli/output.h"
#include "base/error.h"
#include "service/examples.h"

namespace xiyi::cli {
namespace {

using service::TaskEntry;

bool Classifies(const TaskEntry& named) { return named.task.kind() == TaskKind::kClassify; }

// The command line overrules the file, as a request to a server does.
std::vector<TaskEntry> ReadTasksFile(const CLI::App& command, const Config& config,
                                     const std::string& path) {
  std::vector<TaskEntry> tasks =
      OpenNamedFile([&] { return service::ReadNamedTasks(path, config); });
  if (tasks.empty()) Invalid("{} has no task", path);
  // Where the file says which tasks ask the upstream, the others' texts are not sent there.
  const bool file_decides =
      !Given(command, "--ask-below") && std::ranges::any_of(tasks, [](const TaskEntry& named) {
        return named.options.ask_below.has_value();
      });
  std::vector<NamedFile> read;
  for (auto& [name, task, options] : tasks) {
    const std::optional<float> own = options.ask_below;
    read.push_back({"the adapter of a task", options.adapter});
    for (const ExampleFile& file : options.examples.files()) {
      if (!IsSameFile(file.path, Given(command, "--save-examples").value_or(""))) {
        read.push_back({"a file of examples", file.path});
      }
    }
    if (const auto output = Given(command, "--output");
        output && !options.save_examples.empty() && IsSameFile(*output, options.save_examples)) {
      Invalid("{} is where a task saves examples; choose another --output", *output);
    }
    options = ReadAnalysisOptions(command, options);
    if (file_decides) options.ask_below = own;
  }
  RefuseToWriteReadFile(command, config, std::move(read));
  return tasks;
}

Task TaskOfExamples(const Examples& examples, bool multi) {
  const std::vector<quality::LabelledRow> rows = LabelledRowsOf(examples.files());
  if (rows.empty()) {
    Invalid(
        "give a task with --labels, --task, --task-file, --schema or --tasks, or labelled "
        "--examples");
  }
  Tell("no task was given, so the classes are those that the examples use");
  return quality::TaskOfAnswers(rows, multi);
}

// Adds to each classification's own examples those of the command line.
void ShareOut(const Examples& given, const rows::InputOptions& input, RunTasks& tasks) {
  const ptrdiff_t classifications = std::ranges::count_if(tasks.each, Classifies);
  for (TaskEntry& named : tasks.each) {
    // Where there is no classification, reading them says why an extraction can have none.
    if (!Classifies(named) && classifications > 0) continue;
    const Examples own = FitInputToTask(
        Classifies(named)
            ? service::ExamplesOfTask(given, named.name, named.task, classifications == 1)
            : given,
        input, named.task);
    std::vector<ExampleFile> files = named.options.examples.files();
    std::ranges::copy(own.files(), std::back_inserter(files));
    named.options.examples = Examples(named.options.examples.rows(), std::move(files));
  }
}

}  // namespace

void AddTasksOption(CLI::App& command, CLI::App& group) {
  group.add_option("--tasks", "All the tasks of a file of named tasks, as a server takes it")
      ->type_name("FILE");
  // The file's tasks may have examples of their own.
  command.get_option("--nearest")->remove_needs(command.get_option("--examples"));
}

RunTasks ReadRunTasks(const CLI::App& command, const Config& config, const TaskOptions& given,
                      TaskKind kind, rows::InputOptions& input) {
  const Options shared = ReadAnalysisOptions(command);
  const std::optional<std::string> file = Given(command, "--tasks");
  RunTasks tasks{.by_name = file.has_value()};
  if (file && given.multi) Invalid("--multi is not for --tasks; set \"multi\" in the file");
  if (file) tasks.each = ReadTasksFile(command, config, *file);
  const auto has_examples = [](const TaskEntry& named) { return !named.options.examples.empty(); };
  if (Given(command, "--nearest") && !Given(command, "--examples") &&
      std::ranges::none_of(tasks.each, has_examples)) {
    Invalid("--nearest requires --examples");
  }
  for (TaskEntry& named : tasks.each)
    named.options.examples = OwnExamplesForRun(named.options, input);
  const bool transcript = rows::IsTranscriptFile(input);
  input.conversation = shared.conversation || transcript ||
                       std::ranges::any_of(tasks.each, [](const TaskEntry& named) {
                         return named.options.conversation;
                       });

  const Examples examples({}, ReadExampleFiles(command, input));
  if (given.given()) {
    for (const auto& [name, task] : given.ReadAll(kind)) tasks.each.push_back({name, task, shared});
  } else if (!file) {
    tasks.each.push_back({"", TaskOfExamples(examples, given.multi), shared});
  }
  tasks.by_name |= tasks.each.size() > 1;
  if (tasks.each.size() > 1 && !shared.save_examples.empty()) {
    Invalid(
        "--save-examples is for one task; in a file of --tasks, give each its \"save_examples\"");
  }
  if (!examples.empty()) ShareOut(examples, input, tasks);

  for (TaskEntry& named : tasks.each) {
    named.options.conversation |= transcript;
    if (tasks.by_name) named.options = WithoutIdleNearest(std::move(named.options));
    if (!has_examples(named)) continue;
    const auto read = [&] {
      return service::ReadExamples(named.options.examples, named.task).rows;
    };
    TellOfExamples(tasks.by_name ? WithPrefix(Formatted("task \"{}\"", named.name), read) : read(),
                   named.task, tasks.by_name ? named.name : "");
  }
  if (kind == TaskKind::kClassify && std::ranges::none_of(tasks.each, Classifies)) {
    Invalid("this task is an extraction; run it with `xiyi extract`");
  }
  return tasks;
}

}  // namespace xiyi::cli
