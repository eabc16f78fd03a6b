#include "models/head_settings.h"

#include <array>
#include <climits>

#include "models/settings.h"

namespace xiyi::models {
namespace {

constexpr int kMaxLabels = 100'000;
// Room for the special tokens, a prompt and some text.
constexpr int kFewestTokens = 8;

ModelKind KindOfModel(const Settings& config) {
  const Json classes = config.Get("architectures", Json::array());
  config.Check(classes.is_array() && (classes.empty() || classes[0].is_string()), "architectures",
               "a list of names");
  const std::string name = classes.empty() ? "Model" : classes[0].get<std::string>();
  if (name.ends_with("ForSequenceClassification")) return ModelKind::kSequenceClassifier;
  if (name.ends_with("ForTokenClassification")) return ModelKind::kTokenClassifier;
  config.Check(
      name.ends_with("Model") || name.ends_with("ForMaskedLM") || name.ends_with("ForPreTraining"),
      "architectures",
      "a class for sequence classification, token classification, pre-training or the encoder "
      "alone");
  return ModelKind::kEmbedder;
}

std::vector<std::string> LabelsOf(const Settings& config) {
  const Json names = config.Get("id2label", Json::object());
  config.Check(names.is_object() && names.size() <= kMaxLabels, "id2label", "an object");
  const size_t count = names.empty() ? config.Size("num_labels", 2, 1, kMaxLabels) : names.size();
  std::vector<std::string> labels;
  labels.reserve(count);
  for (size_t id = 0; id < count; ++id) {
    const Json name =
        names.empty() ? Json(Formatted("LABEL_{}", id)) : names.value(std::to_string(id), Json());
    config.Check(name.is_string() || name.is_number(), "id2label", "a name for each id from 0");
    labels.push_back(name.is_string() ? name.get<std::string>() : name.dump());
  }
  return labels;
}

// As transformers' pipeline chooses.
Scoring ScoringOf(const Settings& config, size_t labels) {
  const Json problem = config.Get("problem_type", "");
  if (problem == "regression") return Scoring::kNone;
  return problem == "multi_label_classification" || labels == 1 ? Scoring::kSigmoid
                                                                : Scoring::kSoftmax;
}

void ReadPooling(const Settings& pooling, HeadSettings& head) {
  // In the order of Pooling: each one's name, and its switch in older files.
  constexpr std::array<std::pair<std::string_view, const char*>, 6> kModes = {
      {{"cls", "pooling_mode_cls_token"},
       {"max", "pooling_mode_max_tokens"},
       {"mean", "pooling_mode_mean_tokens"},
       {"mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens"},
       {"weightedmean", "pooling_mode_weightedmean_tokens"},
       {"lasttoken", "pooling_mode_lasttoken"}}};
  Json switched = Json::array();
  for (const auto& [name, key] : kModes) {
    if (pooling.Get(key, false) == true) switched.push_back(name);
  }
  // A string iterates as a list of itself.
  for (const Json& mode : pooling.Get("pooling_mode", switched)) {
    const auto* found =
        std::ranges::find_if(kModes, [&](const auto& known) { return mode == known.first; });
    pooling.Check(found != kModes.end() && head.poolings.size() < kModes.size(), "pooling_mode",
                  "one of sentence-transformers' own");
    head.poolings.push_back(static_cast<Pooling>(found - kModes.begin()));
  }
  head.pools_prompt = pooling.Get("include_prompt", true) != false;
}

HeadSettings::Dense ReadDense(const fs::path& folder, size_t inputs) {
  const Settings dense(folder / "config.json");
  dense.Require("in_features", {}, inputs);
  dense.Check(inputs % kernels::kStripColumns == 0, "in_features", "a multiple of 16");
  dense.Require("use_residual", false, false);
  dense.Require("module_input_name", "sentence_embedding", "sentence_embedding");
  dense.Require("module_output_name", "sentence_embedding", "sentence_embedding");
  const std::string activation = dense.Text("activation_function", ".Tanh");
  dense.Check(activation.ends_with(".Tanh") || activation.ends_with(".Identity"),
              "activation_function", "Tanh or Identity");
  return {folder, inputs, dense.Size("out_features", 0, 1, 16384), dense.Get("bias", true) != false,
          activation.ends_with(".Tanh")};
}

// They must be a Transformer, a Pooling, any Dense modules and perhaps a Normalize, in that order.
void ReadModules(const fs::path& folder, size_t width, HeadSettings& head) {
  const Settings modules = Settings::IfPresent(folder / "modules.json");
  size_t place = 0;
  head.info.dimensions = width;
  for (const Json& module : modules.json()) {
    const auto text = [&](const char* key) {
      return module.contains(key) && module[key].is_string() ? module[key].get<std::string>() : "";
    };
    const std::string type = text("type");
    const fs::path path = text("path");
    const auto is = [&](std::string_view name) {
      return type.starts_with("sentence_transformers.") && type.ends_with(name) &&
             !path.has_parent_path() && path != "..";
    };
    const bool pooled = place >= 2 && !head.info.normalizes;
    if (place == 1 && is(".Pooling")) {
      ReadPooling(Settings(folder / path / "config.json"), head);
      head.info.dimensions *= std::max<size_t>(head.poolings.size(), 1);
    } else if (pooled && is(".Dense")) {
      head.dense.push_back(ReadDense(folder / path, head.info.dimensions));
      head.info.dimensions = head.dense.back().outputs;
    } else if (pooled && is(".Normalize")) {
      head.info.normalizes = true;
    } else if (place > 0 || !is(".Transformer") || !path.empty()) {
      Fail(
          ErrorCode::kModel,
          "{} is not a model that xiyi runs: its module {} is \"{}\" in \"{}\", and they must be a "
          "Transformer at the top of the folder, then Pooling, any Dense, and Normalize",
          (folder / "modules.json").string(), place, type, path.string());
    }
    ++place;
  }
  if (head.poolings.empty()) head.poolings = {Pooling::kMean};
}

void ReadPromptsAndSimilarity(const fs::path& folder, ModelInfo& info) {
  const Settings settings = Settings::IfPresent(folder / "config_sentence_transformers.json");
  info.dimensions = std::min(info.dimensions, settings.Size("truncate_dim", INT_MAX, 1, INT_MAX));
  const Json prompts = settings.Get("prompts", Json::object());
  settings.Check(prompts.is_object(), "prompts", "an object");
  for (const auto& [name, prompt] : prompts.items()) {
    settings.Check(prompt.is_string() || prompt.is_null(), "prompts", "strings");
    info.prompts[name] = prompt.is_null() ? "" : prompt.get<std::string>();
  }
  info.default_prompt_name = settings.Text("default_prompt_name", "");
  settings.Check(info.default_prompt_name.empty() || prompts.contains(info.default_prompt_name),
                 "default_prompt_name", "one of the prompts");
  info.similarity = settings.Text("similarity_fn_name", "cosine");
}

// sentence-transformers' setting, or else the tokenizer's, within the model's own.
size_t MaxTokens(const fs::path& folder, const Settings& transformer, size_t positions) {
  const Settings tokenizer = Settings::IfPresent(folder / "tokenizer_config.json");
  tokenizer.Require("truncation_side", "right", "right");
  for (const char* key : {"query_length", "document_length", "processing_kwargs"}) {
    transformer.Check(transformer.Get(key, {}).empty(), key, "absent");
  }
  const bool own = !transformer.Get("max_seq_length", {}).is_null();
  const Settings& settings = own ? transformer : tokenizer;
  const char* key = own ? "max_seq_length" : "model_max_length";
  const Json most = settings.Get(key, positions);
  settings.Check(most.is_number() && most >= kFewestTokens, key, "at least 8");
  return most.get<double>() < static_cast<double>(positions) ? most.get<size_t>() : positions;
}

}  // namespace

HeadSettings HeadSettings::Read(const fs::path& folder, const Architecture& architecture) {
  const Settings config(folder / "config.json");
  const Settings transformer = Settings::IfPresent(folder / "sentence_bert_config.json");
  HeadSettings head;
  ModelInfo& info = head.info;
  info.type = config.Text("model_type", "");
  info.kind = KindOfModel(config);
  info.max_tokens = MaxTokens(folder, transformer, architecture.positions);
  head.lower_case = transformer.Get("do_lower_case", false) == true;
  if (info.kind == ModelKind::kEmbedder) {
    ReadModules(folder, architecture.width, head);
    ReadPromptsAndSimilarity(folder, info);
    return head;
  }
  const Settings wrapper = Settings::IfPresent(folder / "config_sentence_transformers.json");
  wrapper.Check(wrapper.Get("default_prompt_name", {}).is_null(), "default_prompt_name",
                "absent in a classifier");
  info.labels = LabelsOf(config);
  if (info.kind == ModelKind::kTokenClassifier) return head;
  info.scoring = ScoringOf(config, info.labels.size());
  if (architecture.layout == Layout::kDistilBert) head.activation = kernels::Activation::kRelu;
  if (architecture.layout == Layout::kDeberta) {
    head.activation = ActivationOf(config, "pooler_hidden_act", "gelu");
  }
  return head;
}

}  // namespace xiyi::models
