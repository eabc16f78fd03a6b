#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/generation/generator.h"
#include "service/call.h"
#include "xiyi/translator.h"

namespace xiyi::markup {
class Site;
}
namespace xiyi::translation {
class Memory;
}

namespace xiyi::service {

// The callbacks are called on any thread, for several texts at once.
struct TranslationCall {
  Texts texts;
  TranslationOptions options;  // Its on_text is not used.
  Caller caller{};
  // Unless it is empty, each text's own in place of the options'.
  std::vector<Markup> markups{};
  // Whether a text that fails, and has nothing to keep, ends the whole call.
  bool all_or_nothing = false;

  // As TranslationOptions::on_text.
  std::function<void(size_t index, std::string_view piece)> on_text{};
  // Whether on_text gets only finished passages, which leaves every retry free to start afresh.
  bool whole_passages = false;
  // If it is set it gets each text's translation as soon as that is made, and `each` stays empty.
  std::function<void(size_t index, Translation)> on_answer{};
};

struct Translations {
  Texts texts;
  std::vector<Translation> each{};
  // What ended the whole call: its options, a full queue, its deadline or its cancellation. The
  // texts that it left unanswered have it too.
  std::optional<Error> error{};
};

// Whether a translation has a text, as one that is incomplete does.
inline bool HasText(const Translation& translation) {
  return !translation.error || translation.error->code() == ErrorCode::kIncomplete;
}

// Answers that several files, or several runs, have in common. Copies share them.
class TranslationMemory {
 public:
  // Rewrites its file with only the answers that this run has used. Call it when no file is under
  // way.
  void Prune() const;

 private:
  friend class TranslationService;
  std::shared_ptr<translation::Memory> memory_;
};

struct FileCall {
  std::string name;            // For messages, and its extension tells the format.
  Texts bytes;                 // One item.
  TranslationOptions options;  // Its markup and on_text are not used.
  FileOptions file{};
  Caller caller{};
  TranslationMemory memory{};  // Without one, only the file's own repeats are saved.
  std::shared_ptr<const markup::Site> site{};
  // Counts the passages that the model is asked for. It is called on any thread.
  std::function<void(size_t done, size_t total)> on_progress{};
};

// Whether a file has been made, as one that is incomplete has.
inline bool HasText(const FileReport& report) {
  return !report.error || report.error->code() == ErrorCode::kIncomplete;
}

// A chat that goes to the model as it is.
using ChatMessage = generation::Message;
using ChatRequest = generation::Request;
using ChatReply = generation::Reply;
using ChatFinish = generation::Finish;
using GenerationCounts = generation::Counts;

// The one way to a translation model, here or upstream. Safe from any thread.
class TranslationService {
 public:
  // Downloads and packs the model if need be.
  explicit TranslationService(const TranslatorConfig& config, ServiceOptions options = {});
  // Ends unfinished calls with kCancelled.
  ~TranslationService();

  // As Translator::Prepare.
  TranslationOptions Prepare(const TranslationOptions& options) const;

  // Never waits or throws, and calls `done` once, on any thread. Texts are parsed off the caller's
  // thread.
  void Submit(TranslationCall call, std::function<void(Translations)> done);
  // The same, waiting.
  Translations Run(TranslationCall call);

  // As those two. What goes wrong is the result's `error`.
  void Submit(FileCall call, std::function<void(FileTranslation)> done);
  FileTranslation Run(FileCall call);

  // One that keeps each complete answer in the file at `path` as it comes, creating that with the
  // first. It starts with the file's answers that this model gave. With an empty path it keeps
  // them only while it lives. Throws Error.
  TranslationMemory OpenMemory(const std::string& path) const;

  // As Submit. The request has its own context. A max_tokens of 0 follows from the prompt's length.
  void Chat(ChatRequest request, std::function<void(ChatReply)> done);

  // Brings the weights into memory, unless they are upstream.
  void WarmUp();

  const std::string& model_name() const;
  std::vector<Language> Languages() const;
  GenerationCounts counts() const;
  size_t queued_texts() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The rest need no model, so that a wrong call is refused before one is loaded.

// Throws for a setting that is out of range, or a device that cannot translate.
void Check(TranslatorConfig config);
// The targets of the model that `config` names. Only an unnamed one upstream has to be asked.
std::vector<Language> LanguagesOf(const TranslatorConfig& config);
// Throws if that model could not translate between the options' languages.
void CheckLanguages(const TranslatorConfig& config, const TranslationOptions& options);
// Throws what translating the file would throw before the model is asked.
void CheckFile(const TranslatorConfig& config, const std::string& name, std::string_view bytes,
               const FileOptions& options);
struct FileFormat {
  std::string_view name;
  std::vector<std::string> extensions;  // With their dots.
  std::string_view media_type;
  bool binary = false;
};
const std::vector<FileFormat>& FileFormats();
// By the name's extension alone.
const FileFormat* FindFileFormat(std::string_view file_name);
// By code, alias or name.
std::optional<Language> FindLanguage(std::string_view name);

}  // namespace xiyi::service
