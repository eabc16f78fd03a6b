#include "service/repository/prediction_tensors.h"

#include <algorithm>
#include <map>

#include "service/repository/config_file.h"
#include "service/repository/model_config.pb.h"
#include "service/repository/tensors.h"

namespace xiyi::kserve {
namespace {

using service::PredictionJob;

constexpr std::string_view kText = "text";
constexpr std::string_view kTextPair = "text_pair";
constexpr std::string_view kLabel = "label";
constexpr std::string_view kScore = "score";
constexpr std::string_view kScores = "scores";
constexpr std::string_view kEntities = "entities";
constexpr std::string_view kEmbedding = "embedding";
constexpr std::string_view kTokensCut = "tokens_cut";

// A tensor with a row for each text.
struct Column {
  std::string_view name;
  inference::DataType type;
  size_t width = 0;  // 0 if a row is one value.
};

std::vector<Column> InputsOf(const ModelInfo& model) {
  std::vector<Column> inputs = {{kText, inference::TYPE_STRING}};
  if (model.kind == ModelKind::kSequenceClassifier) {
    inputs.push_back({kTextPair, inference::TYPE_STRING});
  }
  return inputs;
}

std::vector<Column> OutputsOf(const ModelInfo& model) {
  const Column cut{kTokensCut, inference::TYPE_INT64};
  if (model.kind == ModelKind::kEmbedder) {
    return {{kEmbedding, inference::TYPE_FP32, model.dimensions}, cut};
  }
  if (model.kind == ModelKind::kTokenClassifier) return {{kEntities, inference::TYPE_STRING}};
  return {{kLabel, inference::TYPE_STRING},
          {kScore, inference::TYPE_FP32},
          {kScores, inference::TYPE_FP32, model.labels.size()},
          cut};
}

template <typename Tensors>
void CompleteColumns(Tensors& tensors, const std::vector<Column>& columns, bool batches,
                     std::string_view role) {
  std::string names;
  const bool listed = !tensors.empty();
  for (const Column& column : columns) {
    names += Formatted("{}'{}'", names.empty() ? "" : ", ", column.name);
    if (!listed) tensors.Add()->set_name(column.name);
  }
  std::set<std::string_view> seen;
  for (auto& tensor : tensors) {
    const auto column = std::ranges::find(columns, tensor.name(), &Column::name);
    if (column == columns.end()) {
      Invalid("this checkpoint has no {} '{}', only {}", role, tensor.name(), names);
    }
    if (!seen.insert(column->name).second) Invalid("{} '{}' is listed twice", role, tensor.name());
    if (tensor.has_reshape()) Invalid("reshape is not supported for a checkpoint");
    if (tensor.data_type() == inference::TYPE_INVALID) tensor.set_data_type(column->type);
    if (tensor.data_type() != column->type) {
      Invalid("'{}' must have data_type {}", tensor.name(), inference::DataType_Name(column->type));
    }
    Shape dims(batches ? 0 : 1, -1);
    if (batches || column->width > 0) dims.push_back(std::max<int64_t>(column->width, 1));
    const auto fits = [](int64_t given, int64_t size) { return given == -1 || given == size; };
    if (!tensor.dims().empty() && !std::ranges::equal(tensor.dims(), dims, fits)) {
      Invalid("'{}' must have dims {} {} a max_batch_size", tensor.name(), ShapeText(dims),
              batches ? "with" : "without");
    }
    tensor.mutable_dims()->Assign(dims.begin(), dims.end());
  }
}

service::Texts TakeTexts(Tensor& input) {
  return service::Texts(
      std::vector<std::optional<std::string>>(std::make_move_iterator(input.strings.begin()),
                                              std::make_move_iterator(input.strings.end())));
}

// Each text's scores, by the labels' ids.
std::vector<float> ScoresById(const service::Predictions& made, const ModelInfo& model) {
  std::map<std::string_view, size_t> ids;
  for (size_t id = 0; id < model.labels.size(); ++id) ids.emplace(model.labels[id], id);
  if (ids.size() < model.labels.size())
    Invalid("scores needs labels whose names all differ; ask for another output");
  std::vector<float> scores(made.each.size() * model.labels.size());
  for (size_t row = 0; row < made.each.size(); ++row) {
    for (const ExtractionResult& result : made.each[row].results) {
      scores[row * model.labels.size() + ids.find(result.type)->second] = result.confidence;
    }
  }
  return scores;
}

Tensor WriteColumn(std::string_view column, const service::Predictions& made,
                   const ModelInfo& model, bool batched) {
  const std::string name(column);
  const int64_t rows = std::ssize(made.each);
  const Shape shape = batched ? Shape{rows, 1} : Shape{rows};
  const auto gather = [&](auto value_of) {
    std::vector<decltype(value_of(Prediction()))> values(made.each.size());
    std::ranges::transform(made.each, values.begin(), value_of);
    return values;
  };
  if (column == kScores) {
    return Tensor::Own(name, ScoresById(made, model), {rows, std::ssize(model.labels)});
  }
  if (column == kEmbedding) {
    const size_t width = rows > 0 ? made.each[0].embedding.size() : model.dimensions;
    std::vector<float> values;
    values.reserve(made.each.size() * width);
    for (const Prediction& each : made.each) {
      values.insert(values.end(), each.embedding.begin(), each.embedding.end());
    }
    return Tensor::Own(name, std::move(values), {rows, static_cast<int64_t>(width)});
  }
  if (column == kScore) {
    return Tensor::Own(
        name, gather([](const Prediction& each) { return each.results.at(0).confidence; }), shape);
  }
  if (column == kTokensCut) {
    return Tensor::Own(
        name, gather([](const Prediction& each) { return static_cast<int64_t>(each.tokens_cut); }),
        shape);
  }
  Tensor strings{name, DataType::kString, shape};
  strings.strings = gather([&](const Prediction& each) {
    if (column == kLabel) return each.results.at(0).type;
    return ToJsonLine(service::PredictionJson(each, made.job).at("results"));
  });
  return strings;
}

}  // namespace

void CompleteForPredictor(inference::ModelConfig& config, const ModelInfo& model) {
  CompleteOwnPlatform(config);
  const bool batches = config.max_batch_size() > 0;
  CompleteColumns(*config.mutable_input(), InputsOf(model), batches, "input");
  CompleteColumns(*config.mutable_output(), OutputsOf(model), batches, "output");
  if (std::ranges::count(config.input(), kText, &inference::ModelInput::name) == 0) {
    Invalid("the input '{}' is not in the configuration", kText);
  }
  for (inference::ModelInput& input : *config.mutable_input()) {
    input.set_optional(input.name() != kText);
  }
}

service::PredictionCall ReadPredictionTensors(InferRequest& request, const ModelInfo& model) {
  std::set<std::string_view> seen;
  for (const RequestedOutput& output : request.outputs) {
    if (!seen.insert(output.name).second) Invalid("output '{}' is asked for twice", output.name);
    if (output.classes > 0 && output.name != kScores) {
      Invalid("only '{}' can be asked for as a classification", kScores);
    }
  }
  service::PredictionCall call{.job = PredictionJob::kEmbed, .texts = service::Texts()};
  for (Tensor& input : request.inputs) {
    (input.name == kText ? call.texts : call.pairs) = TakeTexts(input);
  }
  if (request.inputs.size() > 1 && call.pairs.size() != call.texts.size()) {
    Invalid("'{}' has {} strings, but '{}' has {}", kTextPair, call.pairs.size(), kText,
            call.texts.size());
  }
  const Parameters& parameters = request.parameters;
  PredictOptions& options = call.options;
  options.truncate = parameters.Flag("truncate").value_or(true);
  if (model.kind == ModelKind::kSequenceClassifier) {
    call.job = PredictionJob::kClassify;
    options.raw_scores = parameters.Flag("raw_scores").value_or(false);
    KeepAllClasses(model, options);
  } else if (model.kind == ModelKind::kTokenClassifier) {
    call.job = PredictionJob::kExtract;
    options.threshold = parameters.Number("threshold");
    options.top = parameters.Count("top").value_or(0);
  } else {
    options.prompt_name = parameters.Text("prompt_name").value_or("");
    options.prompt = parameters.Text("prompt");
    options.normalize = parameters.Flag("normalize").value_or(false);
    options.dimensions = parameters.Count("dimensions").value_or(0);
  }
  options.deadline = request.context.deadline;
  options.cancelled = request.context.cancelled;
  call.caller = {service::WhenFull::kRefuse, request.context.client};
  return call;
}

OnnxOutcome WritePredictionTensors(const service::Predictions& made, const ModelInfo& model,
                                   std::span<const RequestedOutput> wanted, bool batched) try {
  OnnxOutcome outcome;
  for (const RequestedOutput& output : wanted) {
    Tensor& tensor = outcome.outputs.emplace_back(WriteColumn(output.name, made, model, batched));
    if (output.classes > 0) tensor = BestClasses(tensor, true, output.classes, model.labels);
  }
  if (std::ranges::count(wanted, kTokensCut, &RequestedOutput::name) == 0 &&
      std::ranges::any_of(made.each, &Prediction::tokens_cut)) {
    outcome.outputs.push_back(WriteColumn(kTokensCut, made, model, batched));
  }
  return outcome;
} catch (...) {
  return {{}, CurrentError()};
}

void KeepAllClasses(const ModelInfo& model, PredictOptions& options) {
  options.top = model.labels.size();
  options.threshold = 0;
}

}  // namespace xiyi::kserve
