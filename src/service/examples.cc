#include "service/examples.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <map>

#include "analysis/learning/ngrams.h"
#include "base/error.h"
#include "base/json.h"
#include "files/rows/names.h"
#include "models/hub/sha256.h"
#include "service/options.h"
#include "service/quality/corrections.h"
#include "service/quality/labelled.h"
#include "service/writers.h"

namespace xiyi {

struct Examples::Content {
  std::vector<Example> rows;
  std::vector<ExampleFile> files;
  std::string digest{};
};

Examples::Examples(std::vector<Example> rows, std::vector<ExampleFile> files) {
  if (rows.empty() && files.empty()) return;
  std::string all;
  for (const Example& row : rows) all += ToJsonLine(service::ExampleJson(row));
  for (const auto& [path, column, label_column, sheet, encoding, texts_only] : files) {
    all +=
        ToJsonLine(OrderedJson::array({path, column, label_column, sheet, encoding, texts_only}));
  }
  content_ = std::make_shared<Content>(std::move(rows), std::move(files), hub::Sha256(all));
}

const std::vector<Example>& Examples::rows() const {
  static const std::vector<Example> kNone;
  return content_ ? content_->rows : kNone;
}

const std::vector<ExampleFile>& Examples::files() const {
  static const std::vector<ExampleFile> kNone;
  return content_ ? content_->files : kNone;
}

std::string_view Examples::digest() const {
  return content_ ? std::string_view(content_->digest) : "";
}

namespace service {
namespace {

constexpr const char* kMisfit = "its class does not fit the task";
constexpr const char* kSpansNeedTraining =
    "examples teach classes; to teach spans, train an adapter on them with `xiyi finetune`";

Example ExampleOf(const rows::Row& row, std::string_view label_column) {
  if (row.error.empty() && !quality::HasAnswerColumn(row, label_column)) return {row.text};
  quality::LabelledRow read = quality::ReadLabelled(row, label_column);
  if (read.kind() != TaskKind::kClassify) Invalid("{}", kSpansNeedTraining);
  Example example{std::move(read.text), std::nullopt, IsModelLabelled(row.fields)};
  if (read.blank) return example;
  example.labels.emplace();
  for (quality::Answer& answer : read.answers) example.labels->push_back(std::move(answer.type));
  return example;
}

Example ExampleFromJson(OrderedJson item) {
  if (item.is_string()) return {item.get<std::string>()};
  if (!item.is_object() || !item["text"].is_string()) {
    Invalid(R"(it must be a text, or an object such as {{"text":"…","label":"…"}})");
  }
  // A misspelt key would silently leave the row unlabelled.
  const size_t keys = item.size() - item.count("model_labelled");
  const rows::Row row{.text = item["text"], .fields = std::move(item), .error = {}, .warning = {}};
  if (keys > 1 && !quality::HasAnswerColumn(row, "")) {
    Invalid(R"(its class must be under "label" or "labels", which is null if it has none yet)");
  }
  return ExampleOf(row, "");
}

ExampleFile FileFromJson(const OrderedJson& item, const std::optional<fs::path>& folder) {
  if (!folder) Invalid("a request cannot name a file of examples; send its rows, or name a task");
  ExampleFile file;
  SetFields({{"file", &file.path},
             {"column", &file.column},
             {"label_column", &file.label_column},
             {"sheet", &file.sheet},
             {"encoding", &file.encoding},
             {"texts_only", &file.texts_only}},
            ToJsonLine(item), "a file of examples");
  if (file.path.empty()) Invalid("the path of a file of examples is empty");
  file.path = *folder / file.path;
  return file;
}

// Spells an example's labels as the task does, and keeps only the ends of their paths.
void Respell(Example& example, const Task& task) {
  quality::LabelledRow row{.text = {}, .form = quality::LabelledRow::Form::kClasses};
  for (std::string& label : *example.labels) {
    if (rows::IsBlank(label)) Invalid("its label is empty");
    row.answers.push_back({std::move(label)});
  }
  quality::Unasked unused;
  quality::AssignTask(row, task, unused);
  std::vector<size_t> children(row.answers.size() + 1);
  for (const quality::Answer& answer : row.answers) ++children[answer.parent + 1];
  if (!task.multi() && std::ranges::max(children) > 1) {
    Invalid("it has several classes, but the task gives a text one");
  }
  example.labels->clear();
  for (size_t i = 0; std::string& path : quality::PathsOf(row.answers)) {
    if (children[++i] == 0) example.labels->push_back(std::move(path));
  }
  std::ranges::sort(*example.labels);
}

// Keeps one row for each text. They are ordered by a hash, so that neither the sample nor anything
// that is learnt depends on the order of a file.
class Collection {
 public:
  // `given` is as in quality::ReviewedRow.
  void Add(Example example, const Task& task,
           const std::optional<std::vector<std::string>>& given = std::nullopt) {
    if (text::Trim(example.text).empty()) return;
    const uint64_t key = SampleKey(example.text);
    if (!example.labels) {
      unlabelled_.try_emplace(key, std::move(example));
      if (unlabelled_.size() > kUnlabelledSample) unlabelled_.erase(std::prev(unlabelled_.end()));
      return;
    }
    const bool untouched = given && std::ranges::is_permutation(*given, *example.labels);
    Respell(example, task);
    // An example answers every copy of its text, and a person may correct only one of them.
    if (given) {
      if (!untouched) replaced_.insert_or_assign(key, *given);
      const auto old = replaced_.find(key);
      if (untouched && old != replaced_.end() && std::ranges::is_permutation(old->second, *given))
        return;
    }
    // A later row corrects an earlier one, but a model never corrects a person.
    const auto [known, added] = labelled_.try_emplace(key, example);
    if (!added && (known->second.model_labelled || !example.model_labelled)) {
      known->second = std::move(example);
    }
    if (labelled_.size() > kMaxLabelledExamples) {
      Fail(ErrorCode::kLimitExceeded, "there are more than {} labelled examples",
           kMaxLabelledExamples);
    }
  }

  // The task may have lost a class that the model gave.
  void AddUntouched(std::map<uint64_t, Example> rows, const Task& task) {
    for (auto& [key, example] : rows) {
      try {
        Respell(example, task);
        untouched_.insert_or_assign(key, std::move(example));
      } catch (const Error&) {
        continue;
      }
    }
  }

  TaskExamples Rows() && {
    std::erase_if(untouched_, [&](const auto& row) { return labelled_.contains(row.first); });
    std::erase_if(unlabelled_, [&](const auto& row) { return untouched_.contains(row.first); });
    labelled_.merge(unlabelled_);
    TaskExamples all{{}, {}, untouched_.size()};
    all.rows.reserve(labelled_.size() + untouched_.size());
    for (auto& [key, example] : labelled_) all.rows.push_back(std::move(example));
    for (auto& [key, example] : untouched_) all.rows.push_back(std::move(example));
    return all;
  }

 private:
  std::map<uint64_t, Example> labelled_;
  std::map<uint64_t, Example> unlabelled_;
  std::map<uint64_t, Example> untouched_;
  // For a text, the last answer of an example that a person typed over.
  std::map<uint64_t, std::vector<std::string>> replaced_;
};

// A file's rows as examples, whether a person wrote its classes or corrected an output's.
class FileExamples {
 public:
  FileExamples(const ExampleFile& file, const Task& task)
      : source_(quality::SurveyExamples(file)),
        task_(task),
        column_(file.label_column),
        texts_only_(file.texts_only) {
    if (texts_only_ || source_.classifications.empty()) return;
    if (column_.empty()) column_ = quality::ClassificationOf(source_, task);
    corrected_ = rows::FindName(source_.classifications, column_).has_value();
  }

  std::unique_ptr<rows::Reader> Open() const { return rows::OpenReader(source_.input); }

  bool HasClasses(const rows::Row& row) const {
    if (texts_only_) return false;
    return corrected_ ? quality::HasModelAnswer(row, column_)
                      : quality::HasAnswerColumn(row, column_);
  }

  // A sheet of nested results may repeat the texts, but its rows are none of the input's.
  bool IsRow(const rows::Row& row) const {
    const auto has = [&](const std::string& name) { return quality::HasModelAnswer(row, name); };
    return source_.classifications.empty() || std::ranges::any_of(source_.classifications, has);
  }

  // An untouched row comes back without its labels.
  quality::ReviewedRow Read(const rows::Row& row) {
    if (!row.error.empty()) Invalid("{}", row.error);
    if (!HasClasses(row)) return {.example = {row.text}};
    if (!corrected_ && !(source_.is_csv_output && column_.empty()))
      return {ExampleOf(row, column_)};
    quality::ReviewedRow read = corrected_ ? quality::ReadWorkbookRow(row, column_, task_)
                                           : quality::ReadCsvOutputRow(row, task_);
    if (!rows::IsBlank(row.text)) counterweight_.Add(SampleKey(read.example.text), read);
    if (read.verdict != quality::ReviewedRow::Verdict::kUntouched) return read;
    return {.example = {std::move(read.example.text)}};
  }

  std::map<uint64_t, Example> Untouched() && { return std::move(counterweight_).Rows(); }

 private:
  quality::ExampleSource source_;
  const Task& task_;
  std::string column_;
  bool texts_only_;
  bool corrected_ = false;
  quality::Counterweight counterweight_;
};

// Of the first rows that have a class in the file's column: how many are the task's, and how many
// not. Unset if they lack the column.
struct ColumnFit {
  size_t fitting = 0;
  size_t others = 0;
};
std::optional<ColumnFit> FitOfColumn(const ExampleFile& file, const Task& task) try {
  constexpr size_t kRowsSeen = 1000;
  FileExamples examples(file, task);
  const std::unique_ptr<rows::Reader> reader = examples.Open();
  std::optional<ColumnFit> fit;
  // The sheets that have it may come late.
  const bool in_header =
      !file.label_column.empty() && rows::FindName(reader->columns(), file.label_column);
  rows::Row row;
  for (size_t seen = 0; seen < kRowsSeen && reader->Next(row);) {
    const bool has_classes = row.error.empty() && examples.HasClasses(row);
    if (has_classes || !in_header) ++seen;
    if (!has_classes) continue;
    if (!fit) fit.emplace();
    try {
      Example example = examples.Read(row).example;
      if (!example.labels) continue;
      Respell(example, task);
      ++fit->fitting;
    } catch (const Error&) {
      ++fit->others;
    }
  }
  return fit;
} catch (const Error&) {
  return std::nullopt;
}

ExampleFile FileOfTask(ExampleFile file, std::string_view name, const Task& task, bool alone) {
  std::error_code ignored;
  if (file.texts_only || !fs::is_regular_file(file.path, ignored)) return file;
  const quality::ExampleSource source = quality::SurveyExamples(file);
  if (!file.label_column.empty()) {
    if (alone || rows::IsSameName(file.label_column, name)) return file;
    // It was named for one of the tasks. An output says which.
    const std::optional<ColumnFit> fit = FitOfColumn(file, task);
    if (!fit || (source.classifications.empty() && fit->fitting > fit->others)) return file;
    file.label_column.clear();
  } else if (alone && source.classifications.empty()) {
    // A column of a usual name, such as 类别, may be another task's.
    const std::optional<ColumnFit> fit = FitOfColumn(file, task);
    if (fit && fit->fitting >= fit->others) return file;
  }
  // A named task's question is called TASK/QUESTION.
  for (const std::string_view column : {name, name.substr(name.rfind('/') + 1)}) {
    ExampleFile named = file;
    named.label_column = column;
    if (rows::FindName(source.classifications, column)) return named;
    if (column.empty() || source.is_output()) continue;
    if (named.sheet.empty()) named.sheet = quality::kAllSheets;
    // An export may have a column of that name about something else.
    const std::optional<ColumnFit> fit = FitOfColumn(named, task);
    if (fit && (fit->fitting > 0 || fit->others == 0)) return named;
  }
  file.texts_only = !alone;
  return file;
}

void ReadExampleFile(const ExampleFile& file, const Task& task, Quoting quoting,
                     Collection& collection, std::vector<std::string>& faults) {
  constexpr size_t kMostFaultsNamed = 20;
  FileExamples examples(file, task);
  const std::unique_ptr<rows::Reader> reader = examples.Open();
  struct Tally {
    size_t sound = 0;
    size_t faulty = 0;
    std::string first{};
  };
  Tally all;
  Tally labelled;
  bool has_column = file.label_column.empty() || file.texts_only;
  for (rows::Row row; reader->Next(row);) {
    if (!examples.IsRow(row)) continue;
    has_column |= examples.HasClasses(row);
    try {
      quality::ReviewedRow read = examples.Read(row);
      const bool has_labels = read.example.labels.has_value();
      collection.Add(std::move(read.example), task, read.given);
      ++all.sound;
      if (has_labels) ++labelled.sound;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kLimitExceeded) throw;
      const char* cause = row.error.empty() ? kMisfit : "it cannot be read";
      const std::string place =
          Formatted("{}{}{}:{}", file.path, row.source.empty() ? "" : "#", row.source, row.line);
      const auto count = [&](Tally& tally) {
        if (tally.faulty++ > 0) return;
        tally.first =
            Formatted("{}: {}", place, quoting == Quoting::kForbidden ? cause : error.what());
      };
      count(all);
      if (row.error.empty()) count(labelled);
      if (all.faulty > kMostFaultsNamed) continue;
      faults.push_back(Formatted("{}: left out: {}", place,
                                 quoting == Quoting::kAlsoInFaults ? error.what() : cause));
    }
  }
  collection.AddUntouched(std::move(examples).Untouched(), task);
  // Then it is the file, the column or the task that is wrong.
  if (all.faulty > 0 && all.sound == 0) Invalid("{}", all.first);
  if (labelled.faulty > labelled.sound) Invalid("{}", labelled.first);
  if (all.sound > 0 && !has_column) Invalid("{} has no column {}", file.path, file.label_column);
  if (all.faulty > kMostFaultsNamed) {
    faults.push_back(
        Formatted("{}: {} more were left out", file.path, all.faulty - kMostFaultsNamed));
  }
}

}  // namespace

// A spreadsheet spells true in several ways.
bool IsModelLabelled(const OrderedJson& fields) {
  const auto mark = fields.find("model_labelled");
  if (mark == fields.end()) return false;
  const std::string words = mark->is_string() ? mark->get<std::string>() : mark->dump();
  return rows::IsSameName(words, "true") || words == "1";
}

uint64_t SampleKey(std::string_view text) {
  const std::string_view bare = learning::Bare(text);
  return XXH3_64bits(bare.data(), bare.size());
}

Examples ExamplesFromJson(std::string_view json, const std::optional<fs::path>& folder) {
  auto items = ParseJson<OrderedJson>(json, "examples", ErrorCode::kInvalidArgument);
  if (items.is_string()) items = {{"file", items}};
  if (items.is_object() && items.contains("file")) items = OrderedJson::array({items});
  if (!items.is_array()) Invalid("examples must be an array of rows");
  std::vector<Example> rows;
  std::vector<ExampleFile> files;
  for (size_t i = 0; i < items.size(); ++i) {
    WithPrefix(Formatted("examples[{}]", i), [&] {
      if (items[i].contains("file") && !items[i].contains("text")) {
        files.push_back(FileFromJson(items[i], folder));
      } else {
        rows.push_back(ExampleFromJson(std::move(items[i])));
      }
    });
  }
  return Examples(std::move(rows), std::move(files));
}

Examples ExamplesOfTask(const Examples& examples, std::string_view name, const Task& task,
                        bool alone) {
  if (task.kind() != TaskKind::kClassify) return {};
  std::vector<ExampleFile> files = examples.files();
  for (ExampleFile& file : files) file = FileOfTask(std::move(file), name, task, alone);
  return files.empty() ? examples : Examples(examples.rows(), std::move(files));
}

TaskExamples ReadExamples(const Examples& examples, const Task& task, Quoting quoting) {
  if (task.kind() != TaskKind::kClassify) Invalid("{}", kSpansNeedTraining);
  Collection collection;
  std::vector<std::string> faults;
  for (const ExampleFile& file : examples.files()) {
    ReadExampleFile(file, task, quoting, collection, faults);
  }
  for (size_t i = 0; const Example& example : examples.rows()) {
    const std::string place = Formatted("examples[{}]", i++);
    try {
      collection.Add(example, task);
    } catch (const Error& error) {
      const bool plain =
          quoting != Quoting::kForbidden || error.code() == ErrorCode::kLimitExceeded;
      Fail(error.code(), "{}: {}", place, plain ? error.what() : kMisfit);
    }
  }
  TaskExamples read = std::move(collection).Rows();
  read.faults = std::move(faults);
  return read;
}

}  // namespace service
}  // namespace xiyi
