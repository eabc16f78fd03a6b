#include "translation/engine.h"

#include <utility>

#include "base/error.h"
#include "files/rows/messages.h"
#include "runtime/generation/local_generator.h"
#include "runtime/generation/upstream_generator.h"
#include "translation/job.h"

namespace xiyi::translation {
namespace {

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

Engine::Engine(const TranslatorConfig& config) : Engine(config, OpenGenerator(config)) {}

Engine::Engine(const TranslatorConfig& config, std::unique_ptr<generation::Generator> generator)
    : max_text_bytes_(config.max_text_bytes),
      generator_(std::move(generator)),
      setup_{*generator_, ChosenGeneration(config, *generator_), config.passage_tokens,
             !config.upstream.empty(), config.max_streams} {}

// The jobs that it ends use the setup.
Engine::~Engine() {
  generator_->Close();
  generator_.reset();
}

void Engine::CheckSize(std::string_view text) const {
  if (text.size() <= max_text_bytes_) return;
  Fail(ErrorCode::kLimitExceeded, "the text has {} bytes, and max_text_bytes is {}", text.size(),
       max_text_bytes_);
}

TranslationOptions Engine::Prepare(const TranslationOptions& options) const {
  TargetLanguage(options.target, setup_.generation);
  SourceLanguage(options.source);
  generation::Check(options.sampling);
  return WithShownContext(setup_, options);
}

void Engine::Submit(std::string_view text, TranslationOptions prepared, const CallContext& context,
                    const std::function<void(Translation)>& done, bool whole_passages) {
  try {
    CheckSize(text);
  } catch (const Error& error) {
    return done(Failed(error));
  }
  TranslateText(setup_, text, std::move(prepared), context, whole_passages, done);
}

void Engine::SubmitFile(FileRequest request, TranslationOptions prepared,
                        const CallContext& context, FileDone done) {
  TranslateFile(setup_, std::move(request), max_text_bytes_, std::move(prepared), context,
                std::move(done));
}

generation::Request Engine::RequestFor(std::string_view text,
                                       const TranslationOptions& options) const {
  const TranslationOptions prepared = Prepare(options);
  CheckSize(text);
  const markup::Passage passage{std::string(text), false, std::string(text), {0, text.size()}};
  return Planner(setup_, prepared, {&passage, 1})
      .RequestFor(0, text, false, options.glossary.TermsIn(text));
}

}  // namespace xiyi::translation
