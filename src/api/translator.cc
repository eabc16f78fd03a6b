#include "xiyi/translator.h"

#include "base/error.h"
#include "translation/engine.h"

namespace xiyi {
namespace {

// A callback, and the future that gets what it is called with.
std::pair<std::function<void(Translation)>, std::future<Translation>> Promise() {
  const auto promise = std::make_shared<std::promise<Translation>>();
  return {[promise](Translation translation) { promise->set_value(std::move(translation)); },
          promise->get_future()};
}

std::future<Translation> SubmitWhenRoom(translation::Engine& engine, std::string_view text,
                                        const TranslationOptions& options) {
  auto [done, future] = Promise();
  engine.SubmitWhenRoom(std::string(text), options, std::move(done));
  return std::move(future);
}

Error MovedFrom() { return {ErrorCode::kInvalidArgument, "the translator has been moved from"}; }

}  // namespace

IncompleteTranslation::IncompleteTranslation(Translation translation)
    : Error(translation.error.value()),
      translation_(std::make_shared<const Translation>(std::move(translation))) {}

struct Translator::State {
  explicit State(const TranslatorConfig& config) : engine(config) {}

  static translation::Engine& EngineOf(const std::unique_ptr<State>& state) {
    if (!state) throw MovedFrom();
    return state->engine;
  }

  translation::Engine engine;
};

Translator::Translator(const TranslatorConfig& config) {
  try {
    state_ = std::make_unique<State>(config);
  } catch (...) {
    throw CurrentError();
  }
}

Translator::~Translator() = default;
Translator::Translator(Translator&&) noexcept = default;
Translator& Translator::operator=(Translator&&) noexcept = default;

std::vector<Language> Translator::Languages() const { return State::EngineOf(state_).Languages(); }

TranslationOptions Translator::Prepare(const TranslationOptions& options) const {
  return State::EngineOf(state_).Prepare(options);
}

std::string Translator::Translate(std::string_view text, std::string_view target) {
  return Translate(text, TranslationOptions{.target = std::string(target)}).text;
}

Translation Translator::Translate(std::string_view text, const TranslationOptions& options) {
  Translation translation = SubmitWhenRoom(State::EngineOf(state_), text, options).get();
  if (!translation.error) return translation;
  if (translation.error->code() != ErrorCode::kIncomplete) throw Error(*translation.error);
  throw IncompleteTranslation(std::move(translation));
}

std::vector<Translation> Translator::TranslateBatch(const std::vector<std::string>& texts,
                                                    const TranslationOptions& options) {
  translation::Engine& engine = State::EngineOf(state_);
  const TranslationOptions prepared = engine.Prepare(options);
  if (options.on_text && texts.size() > 1) {
    Fail(ErrorCode::kInvalidArgument,
         "on_text cannot tell the texts of a batch apart; Submit each with its own");
  }
  std::vector<std::future<Translation>> futures;
  futures.reserve(texts.size());
  for (const std::string& text : texts) futures.push_back(SubmitWhenRoom(engine, text, prepared));
  std::vector<Translation> translations;
  translations.reserve(texts.size());
  for (std::future<Translation>& future : futures) translations.push_back(future.get());
  return translations;
}

std::future<Translation> Translator::Submit(std::string text, const TranslationOptions& options) {
  auto [done, future] = Promise();
  Submit(std::move(text), options, std::move(done));
  return std::move(future);
}

void Translator::Submit(std::string text, const TranslationOptions& options,
                        std::function<void(Translation)> done) {
  if (state_) return state_->engine.Submit(std::move(text), options, std::move(done));
  Translation failed;
  failed.error = MovedFrom();
  done(std::move(failed));
}

}  // namespace xiyi
