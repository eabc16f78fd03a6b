#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/quota.h"
#include "http/pool.h"
#include "server/served_glossary.h"
#include "translation/engine.h"

namespace xiyi::server {

class Metrics;

// Whether it is whole, or else incomplete: a failure that keeps its text and notes.
inline bool HasText(const Translation& made) {
  return !made.error || made.error->code() == ErrorCode::kIncomplete;
}

// One request's texts, and who is told of them. The callbacks are called on any thread.
struct TranslationJob {
  // Without a value where the request had something other than a string.
  std::vector<std::optional<std::string>> texts;
  TranslationOptions options;
  // Unless it is empty, each text's own in place of the options'.
  std::vector<Markup> markups{};
  // Whether a text that fails ends the whole request. One that is only incomplete never does.
  bool all_or_nothing = false;

  // If it is set, as TranslationOptions::on_text.
  std::function<void(size_t index, std::string_view piece)> on_text{};
  // For each text, in any order and several at once. `text` is as in `texts`.
  std::function<void(size_t index, const std::optional<std::string>& text, Translation)>
      on_answer{};
  // Once and last, with what ended the whole request, if anything did.
  std::function<void(const std::optional<Error>&)> done{};
};

// Requests for translation and chat, on one model. Safe from any thread.
class TranslationService {
 public:
  // Returns when the model is warm. `config.queue_capacity` bounds the texts of all requests.
  TranslationService(const TranslatorConfig& config, const std::string& glossary_file,
                     Metrics& metrics);
  // Waits for unfinished requests.
  ~TranslationService();

  // Both throw, or else call `done` once.
  //
  // Once a job is admitted all its texts run, a few at a time so that it takes turns with others.
  void Submit(TranslationJob job);
  void Generate(generation::Request request, generation::Generator::Done done);

  const translation::Engine& engine() const { return engine_; }
  size_t queued_texts() const { return places_.used(); }

 private:
  class Run;

  Quota::Share TakePlaces(size_t count, const char* kind, size_t texts);
  void Post(size_t bytes, std::function<void()> work);

  Metrics& metrics_;
  const size_t texts_at_once_;
  Quota places_;
  const ServedGlossary glossary_;
  // Texts are parsed and answers written here, and not on an event loop or the model's thread.
  http::Pool short_texts_{2};
  http::Pool long_texts_{1};
  translation::Engine engine_;
};

}  // namespace xiyi::server
