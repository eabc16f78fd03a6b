#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "generation/generator.h"
#include "translation/languages.h"
#include "xiyi/translator.h"

namespace xiyi::translation {

// Translates whole texts with a Generator. Every method is safe from any thread.
class Engine {
 public:
  // With a LocalGenerator, or else the upstream server.
  explicit Engine(const TranslatorConfig& config);
  Engine(const TranslatorConfig& config, std::unique_ptr<generation::Generator> generator);
  // Ends unfinished requests with kCancelled.
  ~Engine();

  generation::Generator& generator() const;
  Generation generation() const;
  std::vector<Language> Languages() const;

  // Throws Error(kInvalidArgument) if the options make no sense, as for an unlisted target.
  void Validate(const TranslationOptions& options) const;

  // As Translator::Prepare: call it once for options that many texts share. Throws as Validate
  // does.
  TranslationOptions Prepare(const TranslationOptions& options) const;

  // Never waits for the model or throws: a full queue gives kOverloaded. It parses the text on the
  // caller's thread. `done` is called exactly once, on any thread.
  void Submit(std::string text, const TranslationOptions& options,
              std::function<void(Translation)> done);

  // The same, but it waits for room in the queue.
  void SubmitWhenRoom(std::string text, const TranslationOptions& options,
                      std::function<void(Translation)> done);

  // The request for one passage of plain text, as it is, with its prompt and its cap on tokens.
  // For callers that want the model's own tokens. Throws as Validate does.
  generation::Request RequestFor(std::string_view text, const TranslationOptions& options) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace xiyi::translation
