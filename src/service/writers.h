#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/json.h"
#include "service/analysis.h"
#include "service/translation.h"

// The one writer of each result, for every front end that speaks JSON.
namespace xiyi::service {

// To four places, as every front end shows a confidence.
double Rounded(double confidence);

// The product of a class's confidence and its ancestors'.
float PathConfidence(std::span<const ExtractionResult> results, size_t index);

// [{"type","text","confidence","start","end"}], and where they are set "value", "value_end",
// "currency", "speaker", "time" and "children". A class has no span. A numeric value is binary, as
// in files/rows/exact_json.h, so write this with ToJsonLine.
OrderedJson ResultsJson(std::span<const ExtractionResult> results, TaskKind kind);
inline OrderedJson ResultsJson(std::span<const ExtractionResult> results, const Task& task) {
  return ResultsJson(results, task.kind());
}

std::string_view NameOf(Answerer answerer);

// {"text","labels","model_labelled"}, each if it is set. It is a row of a file of examples.
OrderedJson ExampleJson(const Example& example);

// An answer as a model-labelled row that `eval` reads, with "labels" or "spans".
OrderedJson AnswerRow(TaskKind kind, std::string_view text,
                      std::span<const ExtractionResult> results);

// An array of examples, each with its "similarity".
OrderedJson NearestJson(std::span<const NearExample> nearest);

// {"results","answered_by","unconfirmed","nearest"}, each if there is one, or else {"error"}.
OrderedJson OutcomeJson(const Outcome& outcome, const Task& task);

// One text's outcome or, if it is `by_name` or has several tasks, {"tasks"} with each task's.
OrderedJson AnswersJson(const Analyses& analyses, size_t index, bool by_name);
// The same after "text".
OrderedJson AnalysisJson(const Analyses& analyses, size_t index, bool by_name);

// Adds "reading" if the caller described the task.
OrderedJson WithReading(OrderedJson row, const BoundTask& task);

// {"name","task","threshold","top","model_version"}, and the other options that it sets.
// Of its examples it gives only counts.
OrderedJson NamedTaskJson(const BoundTask& task);

// [{"kind","message","start","end"}], with offsets in code points of `source`.
OrderedJson NotesJson(const Translation& translation, std::string_view source);

// {"text","translation","source","target","notes","error"}, each if there is one.
OrderedJson TranslationJson(const Translation& translation, std::optional<std::string_view> source);

// {"code","english_name","chinese_name"}.
OrderedJson LanguageJson(const Language& language);

}  // namespace xiyi::service
