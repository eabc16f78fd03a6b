#include "cli/run_settings.h"

#include <algorithm>

#include "analysis/result_tree.h"
#include "base/format.h"
#include "cli/row_io.h"
#include "generation/upstream_generator.h"
#include "gpu/module.h"
#include "hub/sha256.h"
#include "models/decoder_source.h"
#include "models/source.h"
#include "translation/languages.h"

namespace xiyi::cli {
namespace {

// So that a record holds none of the user's words.
OrderedJson Digest(std::string_view content) {
  constexpr size_t kDigits = 16;
  if (content.empty()) return nullptr;
  return "#" + hub::Sha256(content).substr(0, kDigits);
}

OrderedJson UnlessEmpty(const std::string& text) {
  return text.empty() ? OrderedJson() : OrderedJson(text);
}

const char* NameOf(Precision precision) { return precision == Precision::kFp32 ? "fp32" : "int8"; }

// The model has been fetched and checked already.
template <typename AnyConfig>
AnyConfig Quiet(AnyConfig config) {
  config.verify_cache = false;
  config.on_progress = {};
  config.on_warning = {};
  return config;
}

// A table's output does not show which of its columns was read.
rows::OutputOptions CommonSettings(const Arguments& arguments, const char* command) {
  return {
      .settings = {{"the command", command}, {"--column", UnlessEmpty(arguments.input.column)}}};
}

std::string FindForeignResult(const OrderedJson& results, const std::vector<Label>& labels,
                              TaskKind kind) {
  for (const OrderedJson& result : results) {
    if (!result.contains("type") || !result["type"].is_string()) return "has no results of xiyi's";
    const auto& type = result["type"].get_ref<const std::string&>();
    const auto label = std::ranges::find(labels, type, &Label::name);
    if (label == labels.end())
      return Formatted("has the label \"{}\", which this task lacks", type);
    if (result.contains("start") != (kind == TaskKind::kExtract)) {
      return "is of another kind of task";
    }
    if (!result.contains("children")) continue;
    std::string found = FindForeignResult(result["children"], label->children, kind);
    if (!found.empty()) return found;
  }
  return {};
}

std::string FindForeignAnswer(const OrderedJson& added, const Task& task) {
  if (added.contains("results")) {
    const OrderedJson& results = added["results"];
    return FindForeignResult(
        results.is_string()
            ? ParseJson<OrderedJson>(results.get<std::string>(), "a cell of results in the output",
                                     ErrorCode::kInvalidArgument)
            : results,
        task.labels(), task.kind());
  }
  // In RexUniNLU's format, every step of a path has a span.
  OrderedJson roots = OrderedJson::array();
  for (const OrderedJson& path : added.value("output", OrderedJson::array())) {
    if (path.is_array() && !path.empty()) roots.push_back(path.front());
  }
  return FindForeignResult(roots, task.labels(), TaskKind::kClassify);
}

const char* NameOf(Markup markup) {
  switch (markup) {
    case Markup::kHtml:
      return "html";
    case Markup::kXml:
      return "xml";
    case Markup::kMarkdown:
      return "markdown";
    case Markup::kText:
      break;
  }
  return "text";
}

const char* NameOf(translation::Generation generation) {
  using translation::Generation;
  return generation == Generation::k1p5 ? "1.5" : generation == Generation::k2 ? "2" : "3";
}

// A pipe cannot be read again.
OrderedJson GlossaryDigest(const std::string& path) {
  if (path.empty()) return nullptr;
  return fs::is_regular_file(path) ? Digest(hub::Sha256OfFile(path)) : OrderedJson("a pipe");
}

}  // namespace

rows::OutputOptions AnalysisSettings(const Arguments& arguments, const Config& config,
                                     const Task& task, Format format) {
  if (WritesToStandardOutput(arguments)) return {};
  rows::OutputOptions output = CommonSettings(arguments, "extract or classify");
  OrderedJson& settings = output.settings;
  const models::Cache cache(Quiet(config));
  const models::ModelSource model(Quiet(config), cache);
  const Options& options = arguments.options;
  settings["the task"] = Digest(task.ToJson());
  settings["the model"] = Digest(model.fingerprint());
  settings["--precision"] =
      gpu::CardsNamed(config.device).empty() ? NameOf(config.precision) : "a GPU's";
  settings["--format"] = format == Format::kRex ? "rex" : format == Format::kCsv ? "csv" : "jsonl";
  settings["--threshold"] =
      options.threshold ? OrderedJson(analysis::Rounded(*options.threshold)) : OrderedJson();
  settings["--top"] = options.top == 0 ? OrderedJson() : OrderedJson(options.top);
  if (model.family() == models::Family::kRex) {
    settings["--children-near-parent"] = config.rex_children_near_parent;
  } else {
    settings["the adapter"] = Digest(models::AdapterSource(config.adapter, cache).fingerprint());
    settings["--window"] =
        task.kind() == TaskKind::kExtract ? config.extract_window : config.classify_window;
    settings["labels_per_pass"] = config.labels_per_pass;
  }
  output.find_mismatch = [task](const OrderedJson& added) {
    return FindForeignAnswer(added, task);
  };
  return output;
}

rows::OutputOptions TokenizerSettings(const Arguments& arguments, const Config& config) {
  if (WritesToStandardOutput(arguments)) return {};
  rows::OutputOptions output = CommonSettings(arguments, "tokenize");
  const models::Cache cache(Quiet(config));
  output.settings["the model"] = Digest(models::ModelSource(Quiet(config), cache).fingerprint());
  return output;
}

rows::OutputOptions TranslationSettings(const Arguments& arguments, const TranslatorConfig& config,
                                        const TranslationOptions& options) {
  if (WritesToStandardOutput(arguments)) return {};
  rows::OutputOptions output = CommonSettings(arguments, "translate");
  OrderedJson& settings = output.settings;
  std::string names = config.model;  // That may tell the generation.
  if (config.upstream.empty()) {
    models::DecoderSource model(Quiet(config));
    names += '/' + model.name();
    Config caching;
    caching.cache_dir = config.cache_dir;
    settings["the model"] = Digest(model.Fingerprint(models::Cache(caching)));
    settings["--precision"] = NameOf(config.precision);
  } else {
    // By its name alone, since a server may come back at another address.
    const generation::UpstreamGenerator model(Quiet(config));
    names += '/' + model.name() + '/' + model.root();
    settings["the model"] = model.name();
  }
  const translation::Generation generation = translation::GenerationOf(config.generation, names);
  const std::string target = translation::TargetLanguage(options.target, generation).code;
  settings["--generation"] = NameOf(generation);
  settings["the target (--to)"] = target;
  settings["the source (--from)"] =
      UnlessEmpty(translation::SourceLanguage(options.source).value_or(Language{}).code);
  settings["the glossary"] = GlossaryDigest(arguments.glossary_file);
  settings["--context"] = Digest(options.context);
  settings["--context-sentences"] = options.context_sentences;
  settings["--markup"] = NameOf(options.markup);
  settings["--sample"] = arguments.sample;
  settings["--seed"] = arguments.seed;
  settings["--passage-tokens"] = config.passage_tokens;
  output.find_mismatch = [target](const OrderedJson& added) -> std::string {
    if (!added.contains("target") || added["target"] == target) return {};
    return Formatted("has the target {}, and --to is {}", added["target"].dump(), target);
  };
  return output;
}

}  // namespace xiyi::cli
