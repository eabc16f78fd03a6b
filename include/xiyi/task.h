#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "xiyi/export.h"

namespace xiyi {

enum class TaskKind { kExtract, kClassify };

// The form of an extraction label's spans. It decides what can be one, and gives each a value.
enum class ValueType {
  kImplied,  // Whatever the label's wording suggests, which may be kText.
  kText,     // Any words.
  kMobile,
  kPhone,
  kIdNumber,
  kBankCard,
  kEmail,
  kUrl,
  kPlate,
  kCreditCode,
  kCode,  // Letters and digits that name something, such as an order.
  kAmount,
  kNumber,
  kDate,
  kTime,
  kPattern,
  kWords,
};

struct Label {
  // What results call this label.
  std::string name;
  // Extraction: the wording that the model reads in place of the name.
  // Classification: examples or an explanation, which the model reads after the name.
  // Empty means that the name says it all.
  std::string description{};
  // Extraction: what to look for about each span found. Classification: subclasses.
  std::vector<Label> children{};
  // Classification only: this class wins when none of its siblings fits.
  bool catch_all = false;
  // Classification only: what this class is a grade or a score of, such as 紧急程度 for 高.
  std::string subject{};

  // Extraction only. A task's labels never have kImplied. A pattern or words set the type.
  ValueType type = ValueType::kImplied;
  std::string pattern{};
  std::vector<std::string> words{};
};

// What to do with a text: a validated tree of labels. Immutable, cheap to copy, safe to share
// between threads and analyzers, and independent of any model. The factories throw Error.
class XIYI_API Task {
 public:
  // Reads a description in plain Chinese or English, such as "提取人名和公司". Free wording needs
  // the default model, which is downloaded on first use. Throws if it holds several questions.
  static Task FromDescription(std::string_view description);

  // Reads a JSON schema such as {"人物":{"国籍":null}}. `kind` and `multi` say what a plain tree
  // of labels means; {"labels":[…]} and the output of ToJson() say it themselves.
  static Task FromSchema(std::string_view json, TaskKind kind = TaskKind::kExtract,
                         bool multi = false);

  // Reads a list of classes such as "物流（丢件、错发）,售后>退货,售后>换货,其他".
  static Task FromClassList(std::string_view classes, bool multi = false);

  // Takes the labels exactly as given.
  static Task FromLabels(std::vector<Label> labels, TaskKind kind, bool multi = false);

  TaskKind kind() const;
  // Whether a text may belong to several classes at once.
  bool multi() const;
  const std::vector<Label>& labels() const;

  // One line: {"kind":…,"multi":…,"labels":[{"name","description","children"}]}.
  std::string ToJson() const;
  // One line for people, such as "extract 订单 {名称, 数量}".
  std::string ToString() const;

 private:
  struct Definition;
  explicit Task(std::shared_ptr<const Definition> definition);

  std::shared_ptr<const Definition> definition_;
};

// One of the things that a description asks.
struct Question {
  std::string name;  // Differs from the others'.
  Task task;
};

// As Task::FromDescription, for a description that may hold several questions.
XIYI_API std::vector<Question> ReadQuestions(std::string_view description);

}  // namespace xiyi
