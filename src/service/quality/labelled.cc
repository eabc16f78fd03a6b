#include "service/quality/labelled.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "analysis/task/limits.h"
#include "base/error.h"
#include "files/rows/names.h"

namespace xiyi::quality {
namespace {

using Form = LabelledRow::Form;

constexpr ErrorCode kBadRow = ErrorCode::kInvalidArgument;
constexpr std::array kClassColumns = {"label", "labels", "标签", "类别", "分类"};

const OrderedJson* Find(const OrderedJson& object, std::string_view key) {
  if (!object.is_object()) return nullptr;
  for (const auto& entry : object.items()) {
    if (rows::IsSameName(entry.key(), key)) return &entry.value();
  }
  return nullptr;
}

// A class may be called 0 or true.
std::string AsWords(const OrderedJson& value, std::string_view what) {
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_number() && !value.is_boolean()) Fail(kBadRow, "{} must be a string", what);
  return value.dump();
}

std::string Words(const OrderedJson& object, std::string_view key) {
  const OrderedJson* value = Find(object, key);
  if (value == nullptr) Fail(kBadRow, "{} has no \"{}\"", ToJsonLine(object), key);
  return AsWords(*value, key);
}

bool IsEmpty(const OrderedJson& value) {
  return value.is_null() || (value.is_string() && rows::IsBlank(value.get<std::string>()));
}

// A table's cell holds a list as JSON.
OrderedJson List(const OrderedJson& value, std::string_view what) {
  if (IsEmpty(value)) return OrderedJson::array();
  OrderedJson list =
      value.is_string() ? ParseJson<OrderedJson>(value.get<std::string>(), what, kBadRow) : value;
  if (!list.is_array()) Fail(kBadRow, "{} must be a list", what);
  return list;
}

class RowReader {
 public:
  explicit RowReader(const rows::Row& row) : fields_(row.fields), row_{row.line, row.text} {}

  LabelledRow Read(std::string_view label_column) && {
    if (!label_column.empty()) {
      if (!ReadClass(label_column)) Fail(kBadRow, "there is no column {}", label_column);
    } else if (!ReadList("spans", Form::kSpans, &RowReader::AddSpan) &&
               !ReadList("relations", Form::kRelations, &RowReader::AddRelation) &&
               !ReadList("events", Form::kEvents, &RowReader::AddEvent) &&
               !ReadList("aspects", Form::kClasses, &RowReader::AddAspect) && !ReadQuestion() &&
               std::ranges::none_of(kClassColumns, [&](auto key) { return ReadClass(key); })) {
      Fail(kBadRow,
           "there is no answer to compare with: give spans, label, labels, aspects, relations, "
           "events, or question and answers; or name the class's column with --label-column");
    }
    if (const OrderedJson* schema = Find(fields_, "schema");
        schema != nullptr && !IsEmpty(*schema)) {
      row_.task =
          Task::FromSchema(schema->is_string() ? schema->get<std::string>() : ToJsonLine(*schema),
                           row_.kind(), row_.form == Form::kClasses);
    }
    return std::move(row_);
  }

 private:
  bool ReadList(std::string_view key, Form form, void (RowReader::*add)(const OrderedJson&)) {
    const OrderedJson* list = Find(fields_, key);
    if (list == nullptr) return false;
    row_.form = form;
    entries_ = List(*list, key);
    for (const OrderedJson& entry : entries_) (this->*add)(entry);
    return true;
  }

  bool ReadClass(std::string_view key) {
    const OrderedJson* value = Find(fields_, key);
    if (value == nullptr) return false;
    // A class may itself be called [退款], which is not JSON.
    const std::string cell = value->is_string() ? value->get<std::string>() : "";
    const bool list =
        value->is_array() || (text::Trim(cell).starts_with('[') && Json::accept(cell));
    row_.blank = IsEmpty(*value);
    row_.form = list || key == "labels" ? Form::kClasses : Form::kClass;
    for (const OrderedJson& name : list ? List(*value, key) : OrderedJson::array({*value})) {
      if (!IsEmpty(name)) row_.answers.push_back({std::string(text::Trim(AsWords(name, key)))});
    }
    if (const OrderedJson* second = Find(fields_, "text_pair")) {
      row_.text = Formatted("段落1：{}；段落2：{}", row_.text, AsWords(*second, "text_pair"));
    }
    return true;
  }

  bool ReadQuestion() {
    const OrderedJson* answers = Find(fields_, "answers");
    if (answers == nullptr) return false;
    row_.form = Form::kQuestion;
    row_.task = Task::FromLabels(
        {{.name = "answer", .description = Words(fields_, "question"), .type = ValueType::kText}},
        TaskKind::kExtract);
    Answer answer{"answer"};
    const OrderedJson alternatives = List(*answers, "answers");
    if (alternatives.empty()) return true;
    for (const OrderedJson& words : alternatives) {
      std::ranges::copy(Occurrences(AsWords(words, "an answer")),
                        std::back_inserter(answer.places));
    }
    if (answer.places.empty()) Fail(kBadRow, "none of its answers is in the text");
    row_.answers.push_back(std::move(answer));
    return true;
  }

  std::vector<Span> Occurrences(const std::string& words) {
    row_.by_words = true;
    std::vector<Span> places;
    for (size_t at = row_.text.find(words); !words.empty() && at != std::string::npos;
         at = row_.text.find(words, at + words.size())) {
      places.push_back({at, at + words.size()});
    }
    return places;
  }

  int AddByWords(const std::string& type, const std::string& words, int parent) {
    const auto [known, added] = by_words_.try_emplace({type, words, parent}, row_.answers.size());
    if (!added) return known->second;
    row_.answers.push_back({type, Occurrences(words), parent});
    if (row_.answers.back().places.empty()) {
      Fail(kBadRow, "the answer \"{}\" is not in the text", words);
    }
    return known->second;
  }

  size_t ByteOffset(const OrderedJson& span, std::string_view key) {
    if (offsets_.empty()) {
      for (size_t at = 0; at < row_.text.size(); at += text::Decode(row_.text, at).size) {
        offsets_.push_back(at);
      }
      offsets_.push_back(row_.text.size());
    }
    const OrderedJson* offset = Find(span, key);
    if (offset == nullptr || !offset->is_number_unsigned() || *offset >= offsets_.size()) {
      Fail(kBadRow, "the {} of {} must be an integer from 0 to {}", key, ToJsonLine(span),
           offsets_.size() - 1);
    }
    return offsets_[offset->get<size_t>()];
  }

  // A parent may be listed after its child.
  int PlaceSpan(size_t index, size_t depth) {
    if (const auto placed = placed_.find(index); placed != placed_.end()) return placed->second;
    const OrderedJson& span = entries_[index];
    int parent = kNoParent;
    if (const OrderedJson* up = Find(span, "parent");
        up != nullptr && !up->is_null() && *up != -1) {
      if (!up->is_number_unsigned() || *up >= entries_.size() || depth > kMaxJsonDepth) {
        Fail(kBadRow, "the parent of {} must be the index of another span", ToJsonLine(span));
      }
      parent = PlaceSpan(up->get<size_t>(), depth + 1);
    }
    const std::string type = Words(span, "type");
    if (Find(span, "start") == nullptr) {
      return placed_[index] = AddByWords(type, Words(span, "text"), parent);
    }
    const Span place{ByteOffset(span, "start"), ByteOffset(span, "end")};
    if (place.begin >= place.end) Fail(kBadRow, "{} is empty", ToJsonLine(span));
    if (Find(span, "text") != nullptr && Words(span, "text") != place.In(row_.text)) {
      Fail(kBadRow, "the offsets of {} select \"{}\"; they count code points, end exclusive",
           ToJsonLine(span), place.In(row_.text));
    }
    row_.answers.push_back({type, {place}, parent});
    return placed_[index] = static_cast<int>(row_.answers.size() - 1);
  }

  void AddSpan(const OrderedJson& /*span*/) { PlaceSpan(spans_read_++, 0); }

  // Relations and events are named as RexUniNLU's schemas name them.
  void AddRelation(const OrderedJson& relation) {
    const int subject =
        AddByWords(Words(relation, "subject_type"), Words(relation, "subject"), kNoParent);
    AddByWords(Formatted("{}({})", Words(relation, "predicate"), Words(relation, "object_type")),
               Words(relation, "object"), subject);
  }

  void AddEvent(const OrderedJson& event) {
    const int trigger =
        AddByWords(Words(event, "type") + "(事件触发词)", Words(event, "trigger"), kNoParent);
    const OrderedJson* arguments = Find(event, "arguments");
    if (arguments == nullptr) return;
    for (const OrderedJson& argument : List(*arguments, "arguments")) {
      AddByWords(Words(argument, "role"), Words(argument, "text"), trigger);
    }
  }

  void AddAspect(const OrderedJson& aspect) {
    row_.answers.push_back({Words(aspect, "aspect") + kPathSeparator + Words(aspect, "label")});
  }

  const OrderedJson& fields_;
  LabelledRow row_;
  OrderedJson entries_;          // The list being read.
  std::vector<size_t> offsets_;  // Of each code point, and of the end.
  size_t spans_read_ = 0;
  std::map<size_t, int> placed_;
  std::map<std::tuple<std::string, std::string, int>, int> by_words_;
};

// A column with more distinct values than this is taken for free text, not classes.
constexpr size_t kMostSiblings = 10'000;

const Label* FindLabel(const std::vector<Label>& labels, std::string_view name) {
  auto found = std::ranges::find(labels, name, &Label::name);
  if (found != labels.end()) return &*found;
  found = std::ranges::find_if(
      labels, [&](const Label& label) { return rows::IsSameName(label.name, name); });
  return found == labels.end() ? nullptr : &*found;
}

const Label& RequireLabel(const std::vector<Label>& labels, std::string_view name,
                          const Label* parent) {
  const Label* label = FindLabel(labels, name);
  if (label == nullptr) {
    Invalid("the task has no label \"{}\" {}", name,
            parent == nullptr ? "at its top level" : "under " + parent->name);
  }
  return *label;
}

void AddPath(OrderedJson& tree, const std::vector<std::string>& steps) {
  OrderedJson* node = &tree;
  for (const std::string& step : steps) {
    if (node->size() > kMostSiblings || steps.size() > kMaxJsonDepth) {
      Fail(ErrorCode::kLimitExceeded, "the rows have too many labels to make a task of");
    }
    std::string key = step;
    for (const auto& sibling : node->items()) {
      if (rows::IsSameName(sibling.key(), step)) key = sibling.key();
    }
    node = &(*node)[key];
  }
}

void AssignSpans(LabelledRow& row, const Task& task, Unasked& unasked) {
  std::vector<Answer> kept;
  // For each answer: its label or null, and its place among those kept.
  std::vector<std::pair<const Label*, int>> placed;
  const std::vector<std::string> paths = PathsOf(row.answers);
  for (Answer& answer : row.answers) {
    const Label* label = nullptr;
    if (answer.parent == kNoParent) {
      label = FindLabel(task.labels(), answer.type);
    } else if (const auto [parent, place] = placed[answer.parent]; parent != nullptr) {
      label = FindLabel(parent->children, answer.type);
      answer.parent = place;
    }
    if (label == nullptr) ++unasked[paths[placed.size()]];
    placed.emplace_back(label, kept.size());
    if (label != nullptr) kept.push_back({label->name, std::move(answer.places), answer.parent});
  }
  row.answers = std::move(kept);
}

// Splits a cell of several classes at the first of these separators that it has.
std::vector<std::string> SplitCell(const std::string& cell) {
  for (const std::string_view separator : {"；", ";", "\n", "|", "，", ",", "、"}) {
    if (cell.find(separator) == std::string::npos) continue;
    std::vector<std::string> names;
    for (const auto name : std::views::split(cell, separator)) {
      const std::string_view trimmed = text::Trim({name.begin(), name.end()});
      if (!trimmed.empty()) names.emplace_back(trimmed);
    }
    return names;
  }
  return {cell};
}

// Where classes are judged one by one, a cell may say that none applies, or answer a lone class
// with yes or no. Returns the classes that it then means.
std::optional<std::vector<std::string>> ReadYesOrNo(const std::string& cell, const Task& task) {
  constexpr std::array kYes = {"是", "yes", "y", "true", "1"};
  constexpr std::array kNo = {"否", "无", "no", "n", "none", "false", "0"};
  const auto is = [&](std::string_view word) { return rows::IsSameName(cell, word); };
  const std::vector<Label>& labels = task.labels();
  if (FindLabel(labels, cell) != nullptr) return std::nullopt;
  const bool lone = labels.size() == 1;
  const bool question =
      labels.size() == 2 && labels[1].catch_all && std::ranges::count(kYes, labels[0].name) > 0;
  if ((lone || question) && std::ranges::any_of(kYes, is)) return std::vector{labels[0].name};
  if (std::ranges::none_of(kNo, is)) return std::nullopt;
  if (question) return std::vector{labels[1].name};
  return lone || task.multi() ? std::optional(std::vector<std::string>()) : std::nullopt;
}

std::vector<std::string> ClassesIn(const std::string& cell, const Task& task) {
  if (auto meant = ReadYesOrNo(cell, task)) return std::move(*meant);
  const bool whole = !task.multi() || !StepsAmong(task.labels(), cell).empty();
  return whole ? std::vector{cell} : SplitCell(cell);
}

void AssignClasses(LabelledRow& row, const Task& task) {
  const bool needs_one = !task.multi() && (task.labels().size() > 1 || row.blank);
  if (row.answers.empty() && needs_one) Invalid("its label is empty");
  std::vector<Answer> unfolded;
  std::map<const Label*, int> placed;
  const auto place = [&](const std::string& path) {
    const Label* parent = nullptr;
    const std::vector<std::string> steps = StepsAmong(task.labels(), path);
    for (const std::string& step : steps.empty() ? Steps(path) : steps) {
      const Label& label =
          RequireLabel(parent == nullptr ? task.labels() : parent->children, step, parent);
      if (placed.try_emplace(&label, unfolded.size()).second) {
        unfolded.push_back({label.name, {}, parent == nullptr ? kNoParent : placed[parent]});
      }
      parent = &label;
    }
  };
  for (const Answer& answer : row.answers)
    std::ranges::for_each(ClassesIn(answer.type, task), place);
  row.answers = std::move(unfolded);
}

}  // namespace

std::vector<std::string> Steps(std::string_view path) {
  std::vector<std::string> steps;
  for (const auto step : std::views::split(path, kPathSeparator)) {
    steps.emplace_back(text::Trim(std::string_view(step.begin(), step.end())));
  }
  // As in a list of classes, ">5" and ">=5" are part of a name.
  const bool is_path =
      std::ranges::none_of(steps | std::views::drop(1), [](const std::string& step) {
        return step.empty() || step[0] == '=' || (step[0] >= '0' && step[0] <= '9');
      });
  return is_path && !steps.empty() && !steps[0].empty() ? steps : std::vector{std::string(path)};
}

std::vector<std::string> StepsAmong(const std::vector<Label>& labels, std::string_view path) {
  if (FindLabel(labels, path) != nullptr) return {std::string(path)};
  for (size_t at = path.find(kPathSeparator); at <= task::kMaxLabelBytes;
       at = path.find(kPathSeparator, at + 1)) {
    const Label* parent = FindLabel(labels, path.substr(0, at));
    if (parent == nullptr) continue;
    std::vector<std::string> steps = StepsAmong(parent->children, path.substr(at + 1));
    if (steps.empty()) continue;
    steps.insert(steps.begin(), parent->name);
    return steps;
  }
  return {};
}

bool HasAnswerColumn(const rows::Row& row, std::string_view label_column) {
  constexpr std::array kListColumns = {"spans", "relations", "events", "aspects", "answers"};
  const auto has = [&](std::string_view key) { return Find(row.fields, key) != nullptr; };
  if (!label_column.empty()) return has(label_column);
  return std::ranges::any_of(kClassColumns, has) || std::ranges::any_of(kListColumns, has);
}

LabelledRow ReadLabelled(const rows::Row& row, std::string_view label_column) {
  if (!row.error.empty()) throw Error(kBadRow, row.error);
  return RowReader(row).Read(label_column);
}

Task TaskOfAnswers(std::span<const LabelledRow> rows, bool multi) {
  OrderedJson tree = OrderedJson::object();
  auto taskless = rows | std::views::filter([](const LabelledRow& row) { return !row.task; });
  const TaskKind kind = taskless.front().kind();
  multi |= std::ranges::count(taskless, LabelledRow::Form::kClasses, &LabelledRow::form) > 0;
  for (const LabelledRow& row : taskless) {
    if (row.kind() != kind) continue;
    std::vector<std::vector<std::string>> paths;
    for (const Answer& answer : row.answers) {
      if (kind == TaskKind::kExtract) {
        paths.push_back(answer.parent == kNoParent ? std::vector<std::string>()
                                                   : paths[answer.parent]);
        paths.back().push_back(answer.type);
        continue;
      }
      for (const std::string& name : multi ? SplitCell(answer.type) : std::vector{answer.type}) {
        paths.push_back(Steps(name));
      }
    }
    for (const std::vector<std::string>& path : paths) AddPath(tree, path);
  }
  if (tree.empty()) Invalid("no row has a label, so give a task");
  return Task::FromSchema(ToJsonLine(tree), kind, multi && kind == TaskKind::kClassify);
}

void AssignTask(LabelledRow& row, const Task& task, Unasked& unasked) {
  if (row.kind() != task.kind()) {
    Invalid("its answers are {}, but the task is {}",
            row.kind() == TaskKind::kExtract ? "spans" : "classes",
            task.kind() == TaskKind::kExtract ? "an extraction" : "a classification");
  }
  if (task.kind() == TaskKind::kExtract) {
    AssignSpans(row, task, unasked);
  } else {
    AssignClasses(row, task);
  }
  row.task = task;
}

}  // namespace xiyi::quality
