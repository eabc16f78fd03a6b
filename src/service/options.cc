#include "service/options.h"

#include "analysis/quantities/quantities.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "compute/gpu/module.h"
#include "service/admission.h"
#include "service/examples.h"
#include "service/prediction.h"
#include "translation/glossary_file.h"

namespace xiyi {
namespace service {
namespace {

template <typename Settings>
Fields ComputeFieldsOf(Settings& config) {
  std::vector<std::string_view> precisions = {"int8", "fp32"};
  if (std::is_same_v<Settings, TranslatorConfig>) precisions.emplace_back("int4");
  return {{"precision",
           Field::Choice(&config.precision, std::move(precisions)),
           {},
           "--precision",
           "On the CPU. Default: int8"},
          {"threads", &config.threads, {0, 1024}, "--threads", "Default: the usable cores"},
          {"instruction_set", &config.instruction_set},
          {"cache_dir", &config.cache_dir},
          {"verify_cache", &config.verify_cache},
          {"batch_tokens", &config.batch_tokens, {1, 65'536}},
          {"queue_capacity", &config.queue_capacity, {1, kMaxQueueCapacity}}};
}

Field::Raw ExamplesField(Examples& examples, std::optional<fs::path> folder) {
  constexpr size_t kMaxBytes = 64 << 20;
  return {[&examples, folder = std::move(folder)](std::string_view json) {
            examples = ExamplesFromJson(json, folder);
          },
          kMaxBytes};
}

void SetAndCheck(const Fields& fields, std::string_view json) {
  SetFields(fields, json, "the options");
  CheckRanges(fields);
}

}  // namespace

// clang-format off
Fields FieldsOf(Config& config) {
  Limits& limits = config.limits;
  Batching& batching = config.batching;
  return Fields{
      {"model", &config.model, {}, "--model",
       "default, rex, or your own BERT model's folder or name on a hub"},
      {"adapter", &config.adapter, {}, "--adapter", "An adapter file for the default model"},
      {"tasks", &config.tasks},
      // Their flags depend on the command, since a server's --upstream is its translator's.
      {"upstream", &config.upstream},
      {"upstream_key", &config.upstream_key},
      {"upstream_model", &config.upstream_model},
      {"device", &config.device, {}, "--device",
       "cpu, or NVIDIA GPUs: cuda, cuda:N, or a list such as cuda:0,1. Default: cpu. "
       "The GPU back end has not yet run on a GPU"},
      {"goal", Field::Choice(&config.goal, {"latency", "throughput"}), {}, "--goal",
       "How threads are shared among requests. Default: latency"},
      {"workers", &config.workers, {0, 1024}, "--workers",
       "Batches that run at once. Default: by --goal"},
      {"pin_threads", &config.pin_threads},
      {"gpu_batch_tokens", &config.gpu_batch_tokens, {1, 65'536}},
      {"extract_window", &config.extract_window, {16, 1000}},
      {"classify_window", &config.classify_window, {16, 1000}},
      {"labels_per_pass", &config.labels_per_pass, {1, 1000}},
      {"shortlist", &config.shortlist, {}, "--shortlist",
       "Of more classes than this, read only those nearest to the text; 0 reads all. Default: 20"},
      {"rex_children_near_parent", &config.rex_children_near_parent, {}, "--children-near-parent",
       "RexUniNLU: look for children near their parent, as long documents need"},
      {"batching", Fields{{"max_batch_size", &batching.max_batch_size},
                          {"preferred_batch_sizes", &batching.preferred_batch_sizes},
                          {"queue_delay_microseconds", &batching.queue_delay_microseconds}}},
      {"limits", Fields{{"max_text_bytes", &limits.max_text_bytes},
                        {"max_labels", &limits.max_labels},
                        {"max_depth", &limits.max_depth},
                        {"max_fan_out", &limits.max_fan_out},
                        {"max_spans", &limits.max_spans}}},
  } + ComputeFieldsOf(config);
}

Fields FieldsOf(TranslatorConfig& config) {
  return Fields{
      {"model", &config.model, {}, "--model",
       "A .gguf file, a folder, or a name upstream, on Hugging Face or after modelscope:. :TYPE "
       "chooses among GGUF files. Default: tencent/Hy-MT2-1.8B"},
      {"generation", &config.generation, {}, "--generation",
       "Of HY-MT, for its prompts and languages: 1.5, 2 or 3. Default: by the model's name, else 2"},
      {"upstream", &config.upstream, {}, "--upstream",
       "The URL of an OpenAI-compatible server, such as vLLM, that runs the model"},
      {"upstream_key", &config.upstream_key, {}, "--upstream-key",
       "Its key. Default: $XIYI_UPSTREAM_KEY"},
      {"glossary", &config.glossary},
      {"device", &config.device, {}, "--device", "cpu. For a GPU, use --upstream"},
      {"max_streams", &config.max_streams, {1, 1024}, "--max-streams",
       "The most passages translated at once. Default: 16"},
      {"draft_tokens", &config.draft_tokens, {0, 64}, "--draft-tokens",
       "The most tokens guessed ahead from the source, which changes no output. Default: 8"},
      {"kv_cache_bytes", &config.kv_cache_bytes, {1, 0x1p40}},
      {"passage_tokens", &config.passage_tokens, {16, 4096}, "--passage-tokens",
       "Longer text is split at sentences; 128 suits small devices. Default: 256"},
      {"max_text_bytes", &config.max_text_bytes, {1, 0x1p30}},
  } + ComputeFieldsOf(config);
}

Fields FieldsOf(Options& options) {
  return {
      {"threshold", &options.threshold, {0, 1}, "--threshold", "Keep results this confident"},
      {"top", &options.top, {}, "--top", "Keep this many of the best results"},
      {"examples", ExamplesField(options.examples, std::nullopt)},
      {"nearest", &options.nearest, {0, 100}, "--nearest", "Show this many of the nearest examples"},
      {"ask_below", &options.ask_below, {0, 1}, "--ask-below",
       "Ask the upstream about answers less confident than this; 1 is all. Default: 0.7"},
      {"mask_upstream", &options.mask_upstream, {}, "--mask-upstream",
       "Send the upstream pseudonyms in place of personal data"},
      {"today", &options.today, {}, "--today",
       "The day from which relative dates count: a date, or now. Default: they get no value"},
      {"conversation", &options.conversation, {}, "--conversation",
       "Read a text as speakers' turns. Plain text is then one transcript"},
      {"speaker", &options.speaker, {}, "--speaker",
       "Keep to what this speaker said. It implies --conversation"},
  };
}

Fields LocalFieldsOf(Options& options, const fs::path& folder) {
  Fields fields = FieldsOf(options);
  std::ranges::find(fields, "examples", &Field::key)->target = ExamplesField(options.examples, folder);
  return fields + Fields{
      {"adapter", &options.adapter},
      {"save_examples", &options.save_examples, {}, "--save-examples",
       "Add the upstream's answers to this file, as model-labelled examples"},
  };
}

Fields FieldsOf(PredictOptions& options) {
  return {
      {"threshold", &options.threshold, {0, 1}, "--threshold", "Keep results this confident"},
      {"top", &options.top, {}, "--top", "Keep this many of the best results"},
      {"raw_scores", &options.raw_scores, {}, "--raw-scores",
       "Give the model's logits in place of probabilities"},
      {"prompt_name", &options.prompt_name, {}, "--prompt-name",
       "One of the model's prompts, such as query. Default: the model's default, if it has one"},
      {"prompt", &options.prompt, {}, "--prompt", "A prompt of your own, put before each text"},
      {"normalize", &options.normalize, {}, "--normalize",
       "Give embeddings a length of 1. Default: as the model says"},
      {"dimensions", &options.dimensions, {}, "--dimensions",
       "Keep only this many of an embedding's first dimensions"},
      {"token_states", &options.token_states, {}, "--token-states",
       "Give a vector for each token, not one for the text"},
      {"truncate", &options.truncate, {}, "--truncate",
       "Cut what the model has no room for, as is the default. With =false such a text fails"},
  };
}

Fields FieldsOf(TranslationArguments& arguments) {
  TranslationOptions& options = arguments.options;
  return {
      {"target", &options.target, {}, "--to", "The target language, by code or name"},
      {"source", &options.source, {}, "--from", "The source language. Default: detected"},
      {"markup", Field::Choice(&options.markup, {"text", "html", "xml", "markdown", "mdx"}), {}, "--markup",
       "What the text is written in"},
      {"glossary", Field::Raw{[&arguments](std::string_view json) { arguments.glossary = json; },
                              size_t{4} << 20}},
      {"context", &options.context, {}, "--context", "Background that is not itself translated"},
      {"context_sentences", &options.context_sentences, {}, "--context-sentences",
       "How many preceding sentences, or rows, the model is shown"},
      {"sample", &arguments.sample, {}, "--sample", "Sample as HY-MT's makers do. Default: greedy"},
      {"seed", &arguments.seed, {}, "--seed", "Default: 0"},
  };
}

Fields FieldsOf(FileOptions& options) {
  return {
      {"format", &options.format},
      {"encoding", &options.encoding},
      {"bilingual", &options.bilingual, {}, "--bilingual",
       "Keep the source's words under the translation in each cue of subtitles"},
  };
}
// clang-format on

TranslationOptions TranslationArguments::Resolve() const {
  TranslationOptions resolved = options;
  if (!glossary.empty()) {
    resolved.glossary =
        GlossaryFromJson(glossary, options.source, options.target).Over(options.glossary);
  }
  if (sample) resolved.sampling = Sampling::Published(seed);
  return resolved;
}

std::string IsoDay(std::chrono::year_month_day day) {
  return Formatted("{:04}-{:02}-{:02}", static_cast<int>(day.year()),
                   static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()));
}

std::string SettledDay(std::string_view today) {
  const analysis::quantities::Today day = analysis::quantities::ReadToday(today);
  return day ? IsoDay(*day) : "";
}

bool NamesGpu(const std::string& device) { return !gpu::CardsNamed(device).empty(); }

Options OptionsFromJson(std::string_view json) {
  Options options;
  SetAndCheck(LocalFieldsOf(options) + CallFieldsOf(options) +
                  Fields{{"rex_compatible", &options.rex_compatible}},
              json);
  return options;
}

PredictOptions PredictOptionsFromJson(std::string_view json) {
  PredictOptions options;
  SetAndCheck(FieldsOf(options) + CallFieldsOf(options), json);
  return options;
}

TranslationOptions TranslationOptionsFromJson(std::string_view json) {
  TranslationArguments arguments;
  SetAndCheck(FieldsOf(arguments) + CallFieldsOf(arguments.options), json);
  return arguments.Resolve();
}

Glossary GlossaryFromJson(std::string_view json, std::string_view source, std::string_view target) {
  const Json terms = ParseJson(json, "glossary", ErrorCode::kInvalidArgument);
  return Glossary(translation::TermsFromJson(terms, source, target));
}

}  // namespace service

Config Config::FromFile(const std::string& path) {
  constexpr size_t kMaxBytes = 1 << 20;
  const std::string json = ReadFile(path, kMaxBytes);
  Config config;
  WithPrefix(path, [&] { config.Apply(json); });

  const fs::path folder = fs::path(path).parent_path();
  for (std::string* setting : {&config.adapter, &config.tasks, &config.cache_dir}) {
    if (!setting->empty()) *setting = folder / *setting;
  }
  std::error_code ignored;
  const bool named = config.model.empty() || config.model == "default" || config.model == "rex";
  if (!named && fs::exists(folder / config.model, ignored)) config.model = folder / config.model;
  return config;
}

void Config::Apply(std::string_view json) {
  service::SetFields(service::FieldsOf(*this), json, "the configuration");
}

void TranslatorConfig::Apply(std::string_view json) {
  service::SetFields(service::FieldsOf(*this), json, "the configuration");
}

}  // namespace xiyi
