#include "service/quality/labelled.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/error.h"
#include "files/rows/names.h"

namespace xiyi::quality {
namespace {

using Form = LabelledRow::Form;

constexpr ErrorCode kBadRow = ErrorCode::kInvalidArgument;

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
               !ReadClass("label") && !ReadClass("labels") && !ReadClass("标签") &&
               !ReadClass("类别")) {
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
    row_.task = Task::FromLabels({{"answer", Words(fields_, "question")}}, TaskKind::kExtract);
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

}  // namespace

LabelledRow ReadLabelled(const rows::Row& row, std::string_view label_column) {
  if (!row.error.empty()) throw Error(kBadRow, row.error);
  return RowReader(row).Read(label_column);
}

}  // namespace xiyi::quality
