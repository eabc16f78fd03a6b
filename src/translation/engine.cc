#include "translation/engine.h"

#include <thread>

#include "base/error.h"
#include "generation/local_generator.h"
#include "generation/upstream_generator.h"
#include "gpu/module.h"
#include "rows/messages.h"
#include "translation/job.h"

namespace xiyi::translation {
namespace {

// Each unfinished text has a request with the generator, which holds 65,000.
constexpr size_t kMostQueued = 50000;

TranslatorConfig CheckedConfig(const TranslatorConfig& config) {
  GenerationOf(config.generation, {});
  CheckRange("threads", config.threads, 0, 1024);
  CheckRange("max_streams", config.max_streams, 1, 1024);
  CheckRange("batch_tokens", config.batch_tokens, 1, 65536);
  CheckRange("kv_cache_bytes", config.kv_cache_bytes, 1, size_t{1} << 40);
  CheckRange("queue_capacity", config.queue_capacity, 1, kMostQueued);
  CheckRange("passage_tokens", config.passage_tokens, 16, 4096);
  CheckRange("max_text_bytes", config.max_text_bytes, 1, size_t{1} << 30);
  if (!gpu::CardsNamed(config.device).empty()) {
    Fail(ErrorCode::kInvalidArgument,
         "translation cannot run on {} yet; serve the model on the GPU with an OpenAI-compatible "
         "server such as vLLM, and pass --upstream URL instead of --device",
         config.device);
  }
  return config;
}

std::unique_ptr<generation::Generator> OpenGenerator(const TranslatorConfig& config) {
  if (config.upstream.empty()) return std::make_unique<generation::LocalGenerator>(config);
  return std::make_unique<generation::UpstreamGenerator>(config);
}

Generation ChosenGeneration(const TranslatorConfig& config,
                            const generation::Generator& generator) {
  const std::string names = config.model + '/' + generator.name() + '/' + generator.root();
  if (!NamedGeneration(config.generation, names) && config.on_warning) {
    config.on_warning(Formatted(
        "the name {} does not tell which generation of HY-MT it is, so the prompts of generation 2 "
        "are used; set generation (--generation) to 1.5, 2 or 3",
        rows::Quoted(generator.name())));
  }
  return GenerationOf(config.generation, names);
}

}  // namespace

struct Engine::State {
  State(const TranslatorConfig& config, std::unique_ptr<generation::Generator> model)
      : max_text_bytes(config.max_text_bytes),
        generator(std::move(model)),
        workshop{{*generator, ChosenGeneration(config, *generator), config.passage_tokens,
                  !config.upstream.empty()},
                 config.max_streams,
                 Quota(config.queue_capacity)} {}

  void Validate(const TranslationOptions& options) const {
    TargetLanguage(options.target, workshop.setup.generation);
    SourceLanguage(options.source);
    generation::Check(options.sampling);
  }

  void CheckSize(std::string_view text) const {
    if (text.size() <= max_text_bytes) return;
    Fail(ErrorCode::kLimitExceeded, "the text has {} bytes, and max_text_bytes is {}", text.size(),
         max_text_bytes);
  }

  std::shared_ptr<Job> Open(std::string text, const TranslationOptions& options, bool waits) {
    Validate(options);
    CheckSize(text);
    Quota::Share place(workshop.queue);
    while (true) {
      const Quota::Share use = UseGenerator(workshop);
      CheckStillWanted(options);
      if (place.Grow(1)) {
        return std::make_shared<Job>(workshop, std::move(place), std::move(text),
                                     WithShownContext(workshop.setup, options));
      }
      if (!waits) {
        Fail(ErrorCode::kOverloaded, "{} texts are waiting to be translated; try again later",
             workshop.queue.limit());
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  void Submit(std::string text, const TranslationOptions& options, Job::Done done, bool waits) {
    // It may run on the generator's thread, where an exception would harm other texts.
    const Job::Done finish = [done = std::move(done)](Translation translation) {
      try {
        done(std::move(translation));
      } catch (...) {  // NOLINT(bugprone-empty-catch)
      }
    };
    std::shared_ptr<Job> job;
    try {
      job = Open(std::move(text), options, waits);
    } catch (...) {
      Translation failed;
      failed.error = CurrentError();
      return finish(std::move(failed));
    }
    job->Start(finish);
  }

  const size_t max_text_bytes;
  std::unique_ptr<generation::Generator> generator;
  Workshop workshop;
};

Engine::Engine(const TranslatorConfig& config)
    : Engine(config, OpenGenerator(CheckedConfig(config))) {}

Engine::Engine(const TranslatorConfig& config, std::unique_ptr<generation::Generator> generator)
    : state_(std::make_unique<State>(CheckedConfig(config), std::move(generator))) {}

Engine::~Engine() {
  Workshop& workshop = state_->workshop;
  workshop.generator_uses.Close();
  workshop.generator_uses.AwaitUnused();
  state_->generator.reset();
  workshop.queue.AwaitUnused();
}

generation::Generator& Engine::generator() const { return state_->workshop.setup.generator; }

Generation Engine::generation() const { return state_->workshop.setup.generation; }

std::vector<Language> Engine::Languages() const { return LanguagesOf(generation()); }

void Engine::Validate(const TranslationOptions& options) const { state_->Validate(options); }

TranslationOptions Engine::Prepare(const TranslationOptions& options) const {
  Validate(options);
  return WithShownContext(state_->workshop.setup, options);
}

void Engine::Submit(std::string text, const TranslationOptions& options,
                    std::function<void(Translation)> done) {
  state_->Submit(std::move(text), options, std::move(done), false);
}

void Engine::SubmitWhenRoom(std::string text, const TranslationOptions& options,
                            std::function<void(Translation)> done) {
  state_->Submit(std::move(text), options, std::move(done), true);
}

generation::Request Engine::RequestFor(std::string_view text,
                                       const TranslationOptions& options) const {
  const TranslationOptions prepared = Prepare(options);
  state_->CheckSize(text);
  const markup::Passage passage{std::string(text), false, std::string(text), {0, text.size()}};
  return Planner(state_->workshop.setup, prepared, {&passage, 1})
      .RequestFor(0, text, false, options.glossary.TermsIn(text));
}

}  // namespace xiyi::translation
