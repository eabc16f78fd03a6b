#include "service/named_tasks.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <span>

#include "analysis/task/grammar.h"
#include "analysis/task/json_tree.h"
#include "base/error.h"
#include "base/file_stamp.h"
#include "base/json.h"
#include "base/text/unicode.h"
#include "service/examples.h"
#include "service/options.h"

namespace xiyi::service {
namespace {

// A key is quoted only if it is one of `known` misspelt. Any other may be a task's words.
std::string UnknownKey(std::string_view key, std::initializer_list<std::string_view> known) {
  const bool misspelt = std::ranges::any_of(known, [key](std::string_view meant) {
    const auto stray = [meant](char c) { return meant.find(c) == std::string_view::npos; };
    return key.size() <= meant.size() + 1 && key.size() + 1 >= meant.size() &&
           std::ranges::count_if(key, stray) <= 1;
  });
  return misspelt ? Formatted("unknown key {}", ToJsonLine(key)) : "an unknown key";
}

// The object under "tasks".
OrderedJson ReadEntries(const fs::path& path) {
  constexpr size_t kMaxFileBytes = 16 << 20;
  const std::string json = ReadFile(path, kMaxFileBytes);
  OrderedJson file;
  try {
    file = ParseJson<OrderedJson>(json, "it", ErrorCode::kInvalidArgument);
  } catch (const Error& error) {
    // Keeps the line and column, without what the parser read there.
    const std::string_view message = error.what();
    Invalid("{}", message.substr(0, message.find(':', message.find(':') + 1)));
  }
  try {
    task::ParseJsonTree(json);
  } catch (const Error&) {
    Invalid("a task's name, or a key within a task, is there twice");
  }
  if (!file.is_object()) Invalid("it must be a JSON object");
  for (const auto& [key, value] : file.items()) {
    if (key != "tasks") Invalid(R"({}; it must be {{"tasks":{{…}}}})", UnknownKey(key, {"tasks"}));
    if (!value.is_object() && !value.is_null()) Invalid("tasks must be an object");
  }
  return file["tasks"];
}

void ReadEntry(const std::string& name, const OrderedJson& entry, const fs::path& folder,
               TaskSpec& spec, Options& options) {
  if (name.empty()) Invalid("it needs a name");
  if (!entry.is_object()) Invalid("it must be an object");
  const Fields fields = LocalFieldsOf(options, folder);
  for (const auto& [key, value] : entry.items()) {
    if (value.is_null()) continue;
    if (const Field* field = FindField(fields, key)) {
      field->SetJson(ToJsonLine(value), key);
    } else if (key == "tasks" || !spec.ReadMember(key, ToJsonLine(value))) {
      Invalid("{}; the keys are: task schema labels multi{}",
              UnknownKey(key, {"task", "schema", "labels", "multi", "threshold", "top", "adapter",
                               "examples", "nearest", "ask_below", "save_examples", "mask_upstream",
                               "today", "conversation", "speaker"}),
              KeysOf(fields));
    }
  }
  CheckRanges(fields);
  for (std::string* path : {&options.adapter, &options.save_examples}) {
    if (!path->empty()) *path = folder / *path;
  }
}

// Each classification gets the examples' column of its name.
std::vector<TaskEntry> TasksOfEntry(const std::string& name, const std::vector<Question>& questions,
                                    const Options& options) {
  const ptrdiff_t classifications =
      std::ranges::count(questions, TaskKind::kClassify,
                         [](const Question& question) { return question.task.kind(); });
  if (questions.size() > 1 && !options.save_examples.empty()) {
    Invalid("save_examples is for one question, and the description has {}", questions.size());
  }
  std::vector<TaskEntry> tasks;
  tasks.reserve(questions.size());
  for (const Question& question : questions) {
    TaskEntry& named =
        tasks.emplace_back(questions.size() > 1 ? Formatted("{}/{}", name, question.name) : name,
                           question.task, options);
    if (classifications == 0) continue;
    if (classifications > 1 && !options.examples.rows().empty()) {
      Invalid("with several classifications, the examples must be files, with a column for each");
    }
    named.options.examples =
        ExamplesOfTask(options.examples, named.name, named.task, classifications == 1);
  }
  return tasks;
}

// The compiler's and the engine's own messages quote the task.
std::vector<Question> CompileForLog(const TaskSpec& spec, const Config& config,
                                    const NamedTasks::Bind& bind) try {
  std::vector<Question> questions = Compile(spec, config)->questions;
  for (const Question& question : questions) bind(question.task, {});
  return questions;
} catch (const Error& error) {
  const bool past_limit = error.code() == ErrorCode::kLimitExceeded;
  const bool of_model = !past_limit && error.code() != ErrorCode::kInvalidArgument;
  if (spec.form == TaskSpec::Form::kNone || of_model) throw;
  Fail(error.code(), "it {}; `xiyi extract`, given that task, says why",
       past_limit ? "is past a limit" : "cannot be understood");
}

constexpr size_t kLongestName = 128;

bool IsAsciiWord(std::string_view description) {
  const std::string_view given = text::Trim(description);
  return !given.empty() && given.size() <= kLongestName &&
         std::ranges::all_of(given, [](unsigned char c) {
           return c < 0x80 && (std::isalnum(c) != 0 || std::strchr("_./@-", c) != nullptr);
         });
}

fs::path RealPath(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

[[noreturn]] void FailName(std::string_view name) {
  Fail(ErrorCode::kNotFound,
       "there is no task \"{}\"; a server's /v1/tasks lists them, and a description says what to "
       "do, as in \"提取人名\"",
       name);
}

}  // namespace

std::vector<TaskEntry> ReadNamedTasks(const fs::path& path, const Config& config) try {
  std::vector<TaskEntry> tasks;
  std::set<std::string> names;
  const OrderedJson entries = ReadEntries(path);
  for (const auto& entry : entries.items()) {
    WithPrefix(Formatted("task \"{}\"", entry.key()), [&] {
      TaskSpec spec;
      Options options;
      ReadEntry(entry.key(), entry.value(), path.parent_path(), spec, options);
      for (TaskEntry& named :
           TasksOfEntry(entry.key(), Compile(spec, config)->questions, options)) {
        if (!names.insert(named.name).second) Invalid("another task's question has its name");
        tasks.push_back(std::move(named));
      }
    });
  }
  return tasks;
} catch (const Error& error) {
  Invalid("{}: {}", path.string(), error.what());
}

NamedTasks::NamedTasks(fs::path path, const Config& config, Bind bind, Log log)
    : path_(std::move(path)), config_(config), bind_(std::move(bind)), log_(std::move(log)) {
  if (path_.empty()) return;
  Reload();
  watcher_ = std::jthread([this] { Watch(); });
}

NamedTasks::~NamedTasks() {
  const MutexLock lock(mutex_);
  stopping_ = true;
  wake_.NotifyOne();
}

std::vector<BoundTask> NamedTasks::Find(const TaskSpec& spec) const {
  const bool described = spec.form == TaskSpec::Form::kDescription;
  if (spec.form != TaskSpec::Form::kNames && (!described || path_.empty())) return {};
  std::vector<BoundTask> found;
  {
    const MutexLock lock(mutex_);
    for (const std::string& name : described ? std::span(&spec.text, 1) : std::span(spec.names)) {
      if (described && !names_ever_.contains(name)) break;
      if (!tasks_.contains(name)) FailName(name);
      for (const BoundTask& task : tasks_.at(name)) {
        if (std::ranges::count(found, task.name, &BoundTask::name) == 0) found.push_back(task);
      }
    }
  }
  if (!described && found.empty()) Invalid("tasks is empty");
  if (found.empty() && IsAsciiWord(spec.text)) FailName(spec.text);
  if (!found.empty() && spec.multi) Invalid("multi cannot be changed for a named task");
  return found;
}

std::shared_ptr<const Compiled> NamedTasks::CompileOwn(const TaskSpec& spec, bool may_wait) const {
  const auto is_name = [&] {
    return !path_.empty() && spec.form == TaskSpec::Form::kDescription &&
           spec.text.size() <= kLongestName && text::IsValidUtf8(spec.text) &&
           task::IsBareName(spec.text);
  };
  if (spec.text.find_first_of("_@-") != spec.text.npos && is_name()) FailName(spec.text);
  std::shared_ptr<const Compiled> compiled;
  try {
    compiled = may_wait ? Compile(spec, config_) : FindCompiled(spec);
  } catch (const Error&) {
    if (is_name()) FailName(spec.text);
    throw;
  }
  // 情感分析 is a task, but any other bare words are read as labels to extract.
  const bool extracts = compiled && compiled->questions[0].task.kind() == TaskKind::kExtract;
  if (extracts && compiled->questions[0].task.labels().size() == 1 &&
      spec.text.starts_with(compiled->questions[0].name) && is_name()) {
    FailName(spec.text);
  }
  return compiled;
}

std::vector<BoundTask> NamedTasks::All() const {
  const MutexLock lock(mutex_);
  std::vector<BoundTask> all;
  for (const auto& [name, tasks] : tasks_) {
    if (tasks.size() == 1) all.push_back(tasks[0]);
  }
  return all;
}

void NamedTasks::ReloadSoon() {
  const MutexLock lock(mutex_);
  asked_ = true;
  wake_.NotifyOne();
}

std::string NamedTasks::failure() const {
  const MutexLock lock(mutex_);
  return failure_;
}

// The files are looked at on a timer, since inotify misses changes on network file systems and
// behind swapped links. A failed reload is tried again now and then, as its cause may pass.
void NamedTasks::Watch() {
  constexpr Clock::duration kInterval = std::chrono::milliseconds(250);
  constexpr Clock::duration kLongestPause = std::chrono::seconds(4);
  Clock::duration pause{};
  Clock::time_point retry_at = Clock::time_point::max();
  for (std::string failed;;) {
    bool news = false;
    {
      const MutexLock lock(mutex_);
      failure_ = failed;
      if (!stopping_ && !asked_) wake_.WaitUntil(mutex_, Clock::now() + kInterval);
      if (stopping_) return;
      news = std::exchange(asked_, false);
    }
    news = news || Changed();
    if (!news && Clock::now() < retry_at) continue;
    try {
      Reload();
      failed.clear();
      retry_at = Clock::time_point::max();
      if (log_) log_("reloaded the named tasks");
    } catch (const std::exception& error) {
      pause = news ? kInterval : std::min(2 * pause, kLongestPause);
      retry_at = Clock::now() + pause;
      const std::string cause = Formatted("not reloaded: {}", error.what());
      if ((std::exchange(failed, cause) != cause || news) && log_) log_(cause);
    }
  }
}

bool NamedTasks::Changed() const {
  return std::ranges::any_of(stamps_, [this](const auto& seen) {
    if (FileStamp(seen.first) == seen.second) return false;
    return Clock::now() >= calm_until_ || !saved_in_.contains(RealPath(seen.first));
  });
}

// Each file is stamped before it is read, so that a change meanwhile is not missed.
void NamedTasks::Reload() try {
  constexpr Clock::duration kLeastCalm = std::chrono::seconds(10);
  const Clock::time_point began = Clock::now();
  calm_until_ = began + kLeastCalm;
  saved_in_.clear();
  stamps_ = {{path_, FileStamp(path_)}};
  std::map<std::string, std::vector<BoundTask>, std::less<>> tasks;
  const OrderedJson entries = ReadEntries(path_);
  for (const auto& entry : entries.items()) {
    const std::string& name = entry.key();
    WithPrefix(Formatted("task \"{}\"", name), [&] {
      TaskSpec spec;
      Options options;
      ReadEntry(name, entry.value(), path_.parent_path(), spec, options);
      if (!options.adapter.empty()) stamps_[options.adapter] = FileStamp(options.adapter);
      if (!options.save_examples.empty()) saved_in_.insert(RealPath(options.save_examples));
      for (const ExampleFile& file : options.examples.files()) {
        stamps_[file.path] = FileStamp(file.path);
      }
      const std::vector<Question> questions = CompileForLog(spec, config_, bind_);
      for (const TaskEntry& named : TasksOfEntry(name, questions, options)) {
        BoundTask bound = bind_(named.task, named.options);
        bound.entry = name;
        bound.name = named.name;
        if (tasks.contains(bound.name)) Invalid("another task's question has its name");
        if (questions.size() > 1) tasks[name].push_back(bound);
        tasks[bound.name].push_back(bound);
      }
    });
  }
  // Learning from saved answers takes at most a tenth of the time.
  calm_until_ = std::max(calm_until_, began + 10 * (Clock::now() - began));
  for (const auto& [name, own] : tasks) {
    for (const std::string& fault : own[0].faults) {
      if (log_) log_(Formatted("task \"{}\": {}", name, fault));
    }
  }
  const MutexLock lock(mutex_);
  for (const auto& [name, task] : tasks) names_ever_.insert(name);
  tasks_.swap(tasks);
} catch (const Error& error) {
  Invalid("{}: {}", path_.string(), error.what());
}

}  // namespace xiyi::service
