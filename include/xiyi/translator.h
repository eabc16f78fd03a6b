#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "xiyi/error.h"
#include "xiyi/export.h"
#include "xiyi/file_translation.h"
#include "xiyi/glossary.h"
#include "xiyi/languages.h"
#include "xiyi/markup.h"
#include "xiyi/translation_note.h"
#include "xiyi/translator_config.h"

namespace xiyi {

// What may differ from one text to the next.
struct TranslationOptions {
  // A language's code, or its name in English or Chinese.
  std::string target;
  // Empty or "auto" detects it. It only chooses the prompt, so mixed text goes through whole.
  std::string source{};
  Markup markup = Markup::kText;
  Glossary glossary{};
  // Shown to the model, and not translated: a topic, or what was said before.
  std::string context{};
  // How many of the text's own preceding sentences each passage is also shown.
  size_t context_sentences = 0;
  Sampling sampling{};

  // As in Options.
  std::optional<std::chrono::steady_clock::time_point> deadline{};
  std::shared_ptr<const std::atomic<bool>> cancelled{};
  int priority = 0;

  // Gets Translation::text in order, in pieces of whole characters, as it is made. It is called on
  // the translator's thread, and so must be quick. What may yet be retried or mended is held back.
  std::function<void(std::string_view piece)> on_text{};

  // Translator::Prepare sets it where it shortens `context`, so that translations have their note.
  bool context_cut = false;
};

struct Translation {
  std::string text;
  // Codes. The source is empty if it was neither given nor recognised.
  std::string source;
  std::string target;
  float source_confidence = 0;  // 1 if it was given.
  std::vector<TranslationNote> notes;
  size_t prompt_tokens = 0;
  size_t output_tokens = 0;
  // With kIncomplete the other fields hold what there is: `text` has every passage's best answer,
  // on_text has had all of it, and `notes` mark those at fault. With any other code they mean
  // nothing.
  std::optional<Error> error;
};

// What Translate throws for kIncomplete.
class XIYI_API IncompleteTranslation : public Error {
 public:
  // `translation` must have an error.
  explicit IncompleteTranslation(Translation translation);

  const Translation& translation() const noexcept { return *translation_; }

 private:
  std::shared_ptr<const Translation> translation_;
};

// Safe from any number of threads, whose passages are batched together. It never prints or aborts.
class XIYI_API Translator {
 public:
  // Downloads and packs the model if need be. Throws Error.
  explicit Translator(const TranslatorConfig& config = {});
  // Ends unfinished requests with kCancelled.
  ~Translator();
  Translator(Translator&&) noexcept;
  Translator& operator=(Translator&&) noexcept;

  // The targets that this model knows.
  std::vector<Language> Languages() const;

  // For options that many calls share: checks them, and keeps only the part of the context that a
  // prompt shows, so that a long one is worked on once and is cheap to copy. Throws Error.
  TranslationOptions Prepare(const TranslationOptions& options) const;

  // These throw Error, which for kIncomplete is an IncompleteTranslation.
  std::string Translate(std::string_view text, std::string_view target);
  Translation Translate(std::string_view text, const TranslationOptions& options);

  // A text that fails has an `error`, and harms no other. Options that make no sense throw.
  std::vector<Translation> TranslateBatch(const std::vector<std::string>& texts,
                                          const TranslationOptions& options);

  // A file's bytes, in the format that its name or `file` gives. Throws Error, which for
  // kIncomplete is an IncompleteFile. `options.markup` and `on_text` are not used.
  FileTranslation TranslateFile(std::string_view name, std::string_view bytes,
                                const TranslationOptions& options, const FileOptions& file = {});

  // Translates the files under `input` into the same places under `output`, and copies the others.
  // A file that fails has an `error`, and harms no other. Throws Error if the run cannot go on.
  std::vector<FolderEntry> TranslateFolder(const std::string& input, const std::string& output,
                                           const TranslationOptions& options,
                                           const FolderOptions& folder = {});

  // These never throw or wait: a full queue gives kOverloaded. `done` is called exactly once, and
  // must not wait for this translator.
  std::future<Translation> Submit(std::string text, const TranslationOptions& options);
  void Submit(std::string text, const TranslationOptions& options,
              std::function<void(Translation)> done);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace xiyi
