#include "service/writers.h"

#include <array>
#include <charconv>
#include <cmath>

#include "analysis/learning/learner.h"
#include "base/format.h"
#include "base/text/unicode.h"
#include "service/prediction.h"
#include "service/quality/labelled.h"

namespace xiyi::service {
namespace {

// A number is written digit for digit, since a double would round an amount.
OrderedJson ValueJson(const std::string& text, bool numeric) {
  if (!numeric || !Json::accept(text)) return text;
  return OrderedJson::binary({text.begin(), text.end()});
}

void AddValueAndTurn(const ExtractionResult& result, OrderedJson& entry) {
  const Value& value = result.value;
  if (!value.text.empty()) entry["value"] = ValueJson(value.text, value.numeric);
  if (!value.end.empty()) entry["value_end"] = ValueJson(value.end, value.numeric);
  if (!value.currency.empty()) entry["currency"] = value.currency;
  if (!result.speaker.empty()) entry["speaker"] = result.speaker;
  if (!result.time.empty()) entry["time"] = result.time;
}

// The results from `next` on that belong to `parent`, each with its children.
OrderedJson Tree(std::span<const ExtractionResult> results, size_t& next, int parent, bool spans) {
  OrderedJson list = OrderedJson::array();
  while (next < results.size() && results[next].parent == parent) {
    const int index = static_cast<int>(next++);
    const ExtractionResult& result = results[index];
    OrderedJson& entry = list.emplace_back();
    entry["type"] = result.type;
    if (spans) entry["text"] = result.text;
    entry["confidence"] = Rounded(result.confidence);
    if (spans) {
      entry["start"] = result.start_char;
      entry["end"] = result.end_char;
    }
    AddValueAndTurn(result, entry);
    OrderedJson children = Tree(results, next, index, spans);
    if (!children.empty()) entry["children"] = std::move(children);
  }
  return list;
}

// By way of its shortest text, or 0.1F would be written as 0.10000000149011612.
double Shortest(float value) {
  std::array<char, 32> digits{};
  double widened = value;
  std::from_chars(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr, widened);
  return widened;
}

OrderedJson VectorJson(std::span<const float> values) {
  OrderedJson::array_t numbers;
  numbers.reserve(values.size());
  for (const float value : values) numbers.emplace_back(Shortest(value));
  return numbers;
}

}  // namespace

double Rounded(double confidence) { return std::round(confidence * 1e4) / 1e4; }

float PathConfidence(std::span<const ExtractionResult> results, size_t index) {
  const ExtractionResult& result = results[index];
  const bool top = result.parent == ExtractionResult::kNoParent;
  return result.confidence * (top ? 1 : PathConfidence(results, result.parent));
}

OrderedJson ResultsJson(std::span<const ExtractionResult> results, TaskKind kind) {
  size_t next = 0;
  return Tree(results, next, ExtractionResult::kNoParent, kind == TaskKind::kExtract);
}

std::string_view NameOf(Answerer answerer) {
  constexpr std::array kNames = {"model", "example", "upstream"};
  return kNames[static_cast<size_t>(answerer)];
}

OrderedJson ExampleJson(const Example& example) {
  OrderedJson json = {{"text", example.text}};
  if (example.labels) json["labels"] = *example.labels;
  if (example.model_labelled) json["model_labelled"] = true;
  return json;
}

OrderedJson AnswerRow(TaskKind kind, std::string_view text,
                      std::span<const ExtractionResult> results) {
  if (kind == TaskKind::kClassify) {
    std::vector<std::string> ends;
    for (size_t i = 0; std::string& path : quality::PathsOf(results)) {
      ++i;
      if (i == results.size() || results[i].parent + 1 != static_cast<int>(i))
        ends.push_back(std::move(path));
    }
    return ExampleJson({std::string(text), std::move(ends), true});
  }
  OrderedJson spans = OrderedJson::array();
  for (const ExtractionResult& result : results) {
    spans.push_back({{"type", result.type},
                     {"text", result.text},
                     {"start", result.start_char},
                     {"end", result.end_char}});
    if (result.parent != ExtractionResult::kNoParent) spans.back()["parent"] = result.parent;
  }
  return {{"text", text}, {"spans", std::move(spans)}, {"model_labelled", true}};
}

OrderedJson NearestJson(std::span<const NearExample> nearest) {
  OrderedJson list = OrderedJson::array();
  for (const NearExample& near : nearest) {
    list.emplace_back(ExampleJson(near.example))["similarity"] = Rounded(near.similarity);
  }
  return list;
}

OrderedJson OutcomeJson(const Outcome& outcome, const Task& task) {
  OrderedJson json;
  if (outcome.error) json["error"] = outcome.error->what();
  if (outcome.error) return json;
  json["results"] = ResultsJson(outcome.results, task);
  if (outcome.answered_by) json["answered_by"] = NameOf(*outcome.answered_by);
  if (!outcome.unconfirmed.empty()) json["unconfirmed"] = outcome.unconfirmed;
  if (!outcome.nearest.empty()) json["nearest"] = NearestJson(outcome.nearest);
  return json;
}

OrderedJson AnswersJson(const Analyses& analyses, size_t index, bool by_name) {
  if (!analyses.texts[index] || (!by_name && analyses.tasks.size() == 1)) {
    return OutcomeJson(analyses.Of(index, 0), analyses.tasks[0].task);
  }
  OrderedJson row;
  for (size_t i = 0; i < analyses.tasks.size(); ++i) {
    const BoundTask& task = analyses.tasks[i];
    OrderedJson& answer = row["tasks"][task.title()] =
        OutcomeJson(analyses.Of(index, i), task.task);
    answer["model_version"] = task.model_version;
  }
  return row;
}

OrderedJson AnalysisJson(const Analyses& analyses, size_t index, bool by_name) {
  OrderedJson row;
  if (const std::optional<std::string_view> text = analyses.texts[index]) row["text"] = *text;
  OrderedJson answers = AnswersJson(analyses, index, by_name);
  for (const auto& member : answers.items()) row[member.key()] = std::move(member.value());
  return row;
}

OrderedJson WithReading(OrderedJson row, const BoundTask& task) {
  // Every row repeats it.
  constexpr size_t kMostCharacters = 500;
  if (!task.reading) return row;
  const std::string& reading = *task.reading;
  const size_t shown = text::SkipCodePoints(reading, 0, kMostCharacters);
  row["reading"] = shown < reading.size() ? reading.substr(0, shown) + "…" : reading;
  return row;
}

OrderedJson NamedTaskJson(const BoundTask& task) {
  const Options& options = task.options;
  // As Shortest, but a whole number has no point.
  const auto number = [](float value) { return OrderedJson::parse(Formatted("{}", value)); };
  OrderedJson json{{"name", task.name},
                   {"task", OrderedJson::parse(task.task.ToJson())},
                   {"threshold", options.threshold ? number(*options.threshold) : OrderedJson()},
                   {"top", options.top > 0 ? OrderedJson(options.top) : OrderedJson()},
                   {"model_version", task.model_version}};
  if (task.learner) {
    const learning::Summary& summary = task.learner->summary();
    json["examples"] = {{"labelled", summary.labelled},
                        {"unlabelled", summary.unlabelled},
                        {"classes_without_examples", summary.classes_without_examples},
                        {"rows_left_out", !task.faults.empty()}};
  }
  if (options.nearest > 0) json["nearest"] = options.nearest;
  if (options.ask_below) json["ask_below"] = number(*options.ask_below);
  if (options.mask_upstream) json["mask_upstream"] = true;
  if (!options.today.empty()) json["today"] = options.today;
  if (options.conversation) json["conversation"] = true;
  if (!options.speaker.empty()) json["speaker"] = options.speaker;
  return json;
}

OrderedJson PredictionJson(const Prediction& prediction, PredictionJob job, bool token_states) {
  OrderedJson json;
  if (prediction.error) json["error"] = prediction.error->what();
  if (prediction.error) return json;
  if (job == PredictionJob::kRerank) {
    json["score"] = Shortest(prediction.score);
  } else if (job != PredictionJob::kEmbed) {
    json["results"] =
        ResultsJson(prediction.results,
                    job == PredictionJob::kExtract ? TaskKind::kExtract : TaskKind::kClassify);
  } else if (token_states) {
    OrderedJson& rows = json["embedding"];
    for (size_t token = 0; token < prediction.tokens; ++token) {
      const size_t width = prediction.embedding.size() / prediction.tokens;
      rows.push_back(VectorJson(std::span(prediction.embedding).subspan(token * width, width)));
    }
  } else {
    json["embedding"] = VectorJson(prediction.embedding);
  }
  if (prediction.tokens_cut > 0) json["tokens_cut"] = prediction.tokens_cut;
  return json;
}

OrderedJson ModelInfoJson(const ModelInfo& info) {
  constexpr std::array kKinds = {"sequence-classifier", "token-classifier", "embedder"};
  constexpr std::array kScorings = {"softmax", "sigmoid", "none"};
  OrderedJson json{{"name", info.name},
                   {"type", info.type},
                   {"kind", kKinds[static_cast<size_t>(info.kind)]},
                   {"max_tokens", info.max_tokens},
                   {"version", info.version}};
  if (info.kind != ModelKind::kEmbedder) json["labels"] = info.labels;
  if (info.kind == ModelKind::kSequenceClassifier) {
    json["scoring"] = kScorings[static_cast<size_t>(info.scoring)];
  }
  if (info.kind != ModelKind::kEmbedder) return json;
  json["dimensions"] = info.dimensions;
  json["normalizes"] = info.normalizes;
  json["similarity"] = info.similarity;
  json["prompts"] = info.prompts;
  if (!info.default_prompt_name.empty()) json["default_prompt_name"] = info.default_prompt_name;
  return json;
}

OrderedJson NotesJson(const Translation& translation, std::string_view source) {
  OrderedJson notes = OrderedJson::array();
  // Notes come in the text's order, so counting on from the last one keeps this linear.
  size_t bytes = 0;
  size_t start = 0;
  for (const TranslationNote& note : translation.notes) {
    if (note.start_pos < bytes) bytes = start = 0;
    start += text::CountCodePoints(text::Span{bytes, note.start_pos}.In(source));
    bytes = note.start_pos;
    const size_t size = text::CountCodePoints(text::Span{bytes, note.end_pos}.In(source));
    notes.push_back({{"kind", NameOf(note.kind)},
                     {"message", note.message},
                     {"start", start},
                     {"end", start + size}});
  }
  return notes;
}

OrderedJson TranslationJson(const Translation& translation,
                            std::optional<std::string_view> source) {
  OrderedJson json;
  if (source) json["text"] = *source;
  if (source && HasText(translation)) {
    json["translation"] = translation.text;
    json["source"] = translation.source.empty() ? OrderedJson() : OrderedJson(translation.source);
    json["target"] = translation.target;
    if (!translation.notes.empty()) json["notes"] = NotesJson(translation, *source);
  }
  if (translation.error) json["error"] = translation.error->what();
  return json;
}

OrderedJson LanguageJson(const Language& language) {
  return {{"code", language.code},
          {"english_name", language.english_name},
          {"chinese_name", language.chinese_name}};
}

}  // namespace xiyi::service
