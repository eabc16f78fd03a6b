#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtime/generation/generator.h"
#include "translation/file_job.h"
#include "translation/planner.h"
#include "xiyi/translator.h"

namespace xiyi::translation {

// Translates whole texts with a Generator. Every method is safe from any thread.
class Engine {
 public:
  // With a LocalGenerator, or else the upstream server. The settings must be within their ranges.
  explicit Engine(const TranslatorConfig& config);
  Engine(const TranslatorConfig& config, std::unique_ptr<generation::Generator> generator);
  // Ends unfinished requests with kCancelled.
  ~Engine();

  generation::Generator& generator() const { return setup_.generator; }
  std::vector<Language> Languages() const { return LanguagesOf(setup_.generation); }

  // As Translator::Prepare. Throws Error(kInvalidArgument) if the options make no sense.
  TranslationOptions Prepare(const TranslationOptions& options) const;

  // Never waits for the model or throws. It parses the text on the caller's thread, and borrows it
  // until `done` is called: exactly once, on any thread. `prepared` must come from Prepare. With
  // `whole_passages`, its on_text gets no part of a passage before the passage is finished.
  void Submit(std::string_view text, TranslationOptions prepared, const CallContext& context,
              const std::function<void(Translation)>& done, bool whole_passages = false);

  // The same for a file, which it reads by FileRequest::post.
  void SubmitFile(FileRequest request, TranslationOptions prepared, const CallContext& context,
                  FileDone done);

  // The request for one passage of plain text, as it is, with its prompt and its cap on tokens.
  // For callers that want the model's own tokens. Throws as Prepare does.
  generation::Request RequestFor(std::string_view text, const TranslationOptions& options) const;

 private:
  void CheckSize(std::string_view text) const;

  const size_t max_text_bytes_;
  std::unique_ptr<generation::Generator> generator_;
  Setup setup_;
};

}  // namespace xiyi::translation
