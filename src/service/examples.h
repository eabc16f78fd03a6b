#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/json.h"
#include "xiyi/examples.h"
#include "xiyi/task.h"

// Users' examples, from JSON and from files. docs/examples.md gives the formats and the limits.
namespace xiyi::service {

inline constexpr size_t kMaxLabelledExamples = 100'000;
// More would teach no more, so a larger number is sampled.
inline constexpr size_t kUnlabelledSample = 2000;

// Tells texts apart, and orders them for sampling. It ignores what learning::Bare drops.
uint64_t SampleKey(std::string_view text);

// From a path, or an array of rows, of unlabelled texts and of {"file":PATH}. Relative paths start
// at `folder`. Without one, files are refused.
Examples ExamplesFromJson(std::string_view json, const std::optional<fs::path>& folder);

// Whether the columns of a row say that a model gave its labels.
bool IsModelLabelled(const OrderedJson& fields);

// Those of `examples` that are for the task `name`, among the tasks of one run or file. A file's
// classes are in the column of that name. A file without it gives only its texts, unless the task
// is `alone`, the only classification that these examples were given for. An extraction gets none.
// It opens the files, but leaves it to ReadExamples to say that one cannot be read.
Examples ExamplesOfTask(const Examples& examples, std::string_view name, const Task& task,
                        bool alone);

struct TaskExamples {
  // No text is there twice, and the order is not that of the input. Labels are whole paths, spelt
  // as the task spells them.
  std::vector<Example> rows;
  // The files' rows that were left out, and why. They quote a row only with kAlsoInFaults.
  std::vector<std::string> faults;
  // So many rows at the end are answers that a corrected output left as the model gave them. They
  // teach, but nobody has checked them, so they must not stand as the answers to their own texts.
  size_t untouched = 0;
};

// Whether an error may quote a row or the task. One that a server logs may not. Faults may be
// kept and logged later, so they quote only when that is asked for.
enum class Quoting { kAllowed, kForbidden, kAlsoInFaults };

// A faulty row throws Error(kInvalidArgument), unless it is in a file that is mostly sound.
TaskExamples ReadExamples(const Examples& examples, const Task& task,
                          Quoting quoting = Quoting::kAllowed);

}  // namespace xiyi::service
