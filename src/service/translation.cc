#include "service/translation.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "models/decoder_files.h"
#include "service/executor.h"
#include "service/identity.h"
#include "service/options.h"
#include "translation/control_tokens.h"
#include "translation/engine.h"
#include "translation/formats/format.h"
#include "translation/glossary_file.h"
#include "translation/memory.h"

namespace xiyi::service {
namespace {

// The names that reports give.
constexpr std::string_view kText = "text";
constexpr std::string_view kFile = "file";
constexpr std::string_view kChat = "chat";

// The third generation knows every language that the others do.
translation::Generation GenerationOf(const TranslatorConfig& config) {
  const bool local = config.upstream.empty();
  if (!local && config.model.empty() && config.generation.empty())
    return translation::Generation::k3;
  const std::string aliases = local ? models::AliasesOnDisk(config.model) : "";
  return translation::GenerationOf(config.generation, config.model + '/' + aliases);
}

// Parsing a text and counting its tokens is about so many times slower than reading JSON.
size_t CostOf(std::optional<std::string_view> text) { return 16 * text.value_or("").size(); }

// What a call's long texts hold while they run. Short ones are bounded by the queue's places.
size_t DocumentBytes(const Texts& texts, size_t width) {
  size_t longest = 0;
  size_t total = 0;
  for (size_t i = 0; i < texts.size(); ++i) {
    if (CostOf(texts[i]) <= Executor::kLightCost) continue;
    longest = std::max(longest, texts[i]->size());
    total += texts[i]->size();
  }
  return std::min(total, longest * width);
}

// A file's translation as that of a text.
Translation AsText(translation::FileResult made) {
  return {std::move(made.file.bytes), std::move(made.file.source), std::move(made.file.target),
          made.source_confidence,     std::move(made.notes),       made.file.prompt_tokens,
          made.file.output_tokens,    std::move(made.file.error)};
}

}  // namespace

struct TranslationService::State {
  // One call, from Submit to its end.
  struct Pending : TranslationCall {
    CallContext context;
    std::function<void(Translations)> done;
    std::vector<Translation> each{};
    std::atomic<size_t> started = 0;  // Texts, which start in order.
  };

  State(const TranslatorConfig& config, ServiceOptions chosen)
      : options(std::move(chosen)),
        configuration(config),
        width(config.max_streams),
        local(config.upstream.empty()),
        glossary(config.glossary, config.on_warning),
        engine(config),
        admission({config.queue_capacity, options.document_bytes},
                  QueueIsFull(config.queue_capacity)) {}

  // Admission's destructor then waits for the calls that these two end.
  ~State() {
    closed = true;
    admission.Close();
    engine.generator().Close();
  }

  void Observe(const Report& report) const {
    if (options.observer) options.observer(report);
  }

  void Start(const std::shared_ptr<Pending>& call, size_t index, const Admission::Finish& finish) {
    ++call->started;
    const size_t cost = CostOf(call->texts[index]);
    const auto record = [=, this, began = Clock::now()](Translation made) {
      Observe({kText, made.error, Clock::now() - began, 1, made.notes});
      executor.Dispatch(cost, [=, made = std::move(made)]() mutable {
        finish(Record(*call, index, std::move(made)));
      });
    };
    // Always posted: the caller may be an event loop, or the model's thread ending another text.
    executor.Post(cost, [=, this] {
      const std::optional<std::string_view> text = call->texts[index];
      if (closed) return record(translation::Failed(ModelClosed()));
      if (!text) return record(translation::Failed(NotAString()));
      TranslationOptions own = call->options;
      if (!call->markups.empty()) own.markup = call->markups[index];
      own.on_text = nullptr;
      if (call->on_text)
        own.on_text = [call, index](std::string_view piece) { call->on_text(index, piece); };
      if (own.markup != Markup::kXml || formats::DialectOfXml(*text) == nullptr ||
          text->size() > configuration.max_text_bytes) {
        return engine.Submit(*text, std::move(own), call->context, record, call->whole_passages);
      }
      // Read as any XML, XLIFF would lose its sources and Android's resources their escapes.
      engine.SubmitFile({"the text", *text, {.format = "xml"}, Poster(cost)}, own, call->context,
                        [record, on_text = own.on_text](translation::FileResult file) {
                          Translation made = AsText(std::move(file));
                          try {
                            if (on_text && HasText(made)) on_text(made.text);
                          } catch (...) {
                            made = translation::Failed(CurrentError());
                          }
                          record(std::move(made));
                        });
    });
  }

  std::function<void(std::function<void()>)> Poster(size_t cost) {
    return [this, cost](std::function<void()> work) { executor.Post(cost, std::move(work)); };
  }

  TranslationOptions WithGlossary(const TranslationOptions& given) const {
    TranslationOptions prepared = engine.Prepare(given);
    prepared.glossary = prepared.glossary.Over(glossary.For(prepared.source, prepared.target));
    return prepared;
  }

  // Returns the error that ends the call, if there is one.
  static std::optional<Error> Record(Pending& call, size_t index, Translation made) try {
    const bool fatal = !HasText(made) && (call.all_or_nothing || EndsCall(*made.error));
    const std::optional<Error> error = fatal ? made.error : std::nullopt;
    if (!call.on_answer) {
      call.each[index] = std::move(made);
    } else if (!fatal) {
      call.on_answer(index, std::move(made));
    }
    return error;
  } catch (...) {
    return CurrentError();
  }

  void End(Pending& call, std::optional<Error> error) const {
    if (error && error->code() == ErrorCode::kOverloaded)
      Observe({kText, error, {}, call.texts.size()});
    for (size_t i = call.started; i < call.each.size(); ++i) call.each[i].error = error;
    std::exchange(call.done, nullptr)({call.texts, std::move(call.each), std::move(error)});
  }

  const ServiceOptions options;
  const TranslatorConfig configuration;
  const size_t width;
  const bool local;
  const translation::GlossaryFile glossary;
  std::atomic<bool> closed = false;  // Texts that wait to be parsed are then skipped.
  Executor executor{2};              // Outlives the generator's thread, which posts to it.
  translation::Engine engine;
  Admission admission;  // Last, so that calls end before what they use.
};

TranslationService::TranslationService(const TranslatorConfig& config, ServiceOptions options) try {
  Check(config);
  state_ = std::make_unique<State>(config, std::move(options));
} catch (...) {
  throw CurrentError();
}

TranslationService::~TranslationService() = default;

TranslationOptions TranslationService::Prepare(const TranslationOptions& options) const {
  return state_->engine.Prepare(options);
}

void TranslationService::Submit(TranslationCall call, std::function<void(Translations)> done) {
  State& state = *state_;
  const CallContext context = ContextOf(call.options, call.caller);
  const auto pending = std::make_shared<State::Pending>(std::move(call), context, std::move(done));
  const Texts& texts = pending->texts;
  try {
    if (!pending->on_answer) pending->each.resize(texts.size());
    pending->options = state.WithGlossary(pending->options);
  } catch (...) {
    return state.End(*pending, CurrentError());
  }
  if (texts.size() == 0) return state.End(*pending, std::nullopt);
  state.admission.Run(
      {context, pending->caller.when_full, texts.size(), state.width,
       DocumentBytes(texts, state.width), std::bind_front(&State::Start, &state, pending),
       [&state, pending](std::optional<Error> error) { state.End(*pending, std::move(error)); }});
}

Translations TranslationService::Run(TranslationCall call) {
  auto [done, future] = Promise<Translations>();
  Submit(std::move(call), std::move(done));
  return future.get();
}

void TranslationService::Submit(FileCall call, std::function<void(FileTranslation)> done) {
  State& state = *state_;
  const auto result = std::make_shared<translation::FileResult>();
  const std::string_view bytes = call.bytes[0].value_or("");
  // A zip counts for the text that it usually holds. A file over the limit runs alone.
  const size_t growth = bytes.starts_with("PK\3\4") ? 4 : 1;
  Admission::Call admitted{ContextOf(call.options, call.caller), call.caller.when_full};
  admitted.bytes = std::min(growth * DocumentBytes(call.bytes, 1), state.options.document_bytes);
  admitted.start = [&state, result, bytes, context = admitted.context, call = std::move(call)](
                       size_t /*item*/, const Admission::Finish& finish) {
    state.engine.SubmitFile({call.name, bytes, call.file, state.Poster(CostOf(bytes)),
                             call.memory.memory_, call.site, call.on_progress},
                            state.WithGlossary(call.options), context,
                            [result, finish, kept = call.bytes](translation::FileResult made) {
                              *result = std::move(made);
                              finish(result->file.error);
                            });
  };
  admitted.done = [&state, result, done = std::move(done),
                   began = Clock::now()](std::optional<Error> error) {
    state.Observe({kFile, error, Clock::now() - began, 1, result->notes});
    result->file.error = std::move(error);
    done(std::move(result->file));
  };
  state.admission.Run(std::move(admitted));
}

FileTranslation TranslationService::Run(FileCall call) {
  auto [done, future] = Promise<FileTranslation>();
  Submit(std::move(call), std::move(done));
  return future.get();
}

TranslationMemory TranslationService::OpenMemory(const std::string& path) const {
  std::string model = model_name();
  if (state_->local && !path.empty()) {
    model = IdentityOf(state_->configuration, {.target = "en"}).model + ' ' +
            NameOf(state_->configuration.precision);
  }
  TranslationMemory opened;
  opened.memory_ = std::make_shared<translation::Memory>(path, std::move(model));
  return opened;
}

void TranslationMemory::Prune() const {
  if (memory_) memory_->Prune();
}

void TranslationService::Chat(ChatRequest request, std::function<void(ChatReply)> done) {
  const auto reply = std::make_shared<ChatReply>();
  generation::Generator& generator = state_->engine.generator();
  // The local decoder never reads a message as control tokens, but an upstream server would.
  for (ChatMessage& message : request.messages) {
    if (!state_->local) message.content = translation::EscapeControlTokens(message.content);
  }
  Admission::Call call{request.context};
  call.start = [&generator, reply, request = std::move(request)](
                   size_t /*item*/, const Admission::Finish& finish) mutable {
    generation::Check(request.sampling);
    if (request.max_tokens == 0)
      request.max_tokens = generation::DefaultMaxTokens(generator, request.messages);
    generator.Submit(std::move(request), [reply, finish](ChatReply made) {
      *reply = std::move(made);
      finish(reply->error);
    });
  };
  call.done = [&state = *state_, reply, done = std::move(done),
               began = Clock::now()](std::optional<Error> error) {
    reply->error = error;
    if (!error && reply->finish == ChatFinish::kLength) error = Error(ErrorCode::kIncomplete, "");
    state.Observe({kChat, error, Clock::now() - began});
    done(std::move(*reply));
  };
  state_->admission.Run(std::move(call));
}

void TranslationService::WarmUp() {
  if (state_->local) generation::WarmUp(state_->engine.generator());
}

const std::string& TranslationService::model_name() const {
  return state_->engine.generator().name();
}

std::vector<Language> TranslationService::Languages() const { return state_->engine.Languages(); }

GenerationCounts TranslationService::counts() const { return state_->engine.generator().counts(); }

size_t TranslationService::queued_texts() const { return state_->admission.places_used(); }

void Check(TranslatorConfig config) {
  CheckRanges(FieldsOf(config));
  GenerationOf(config);
  if (!NamesGpu(config.device)) return;
  Invalid(
      "xiyi translates on the CPU, so leave out --device {}; for a GPU, serve the model with "
      "vLLM or the like and pass --upstream URL",
      config.device);
}

std::vector<Language> LanguagesOf(const TranslatorConfig& config) {
  const bool known = config.upstream.empty() || !config.model.empty() || !config.generation.empty();
  return known ? translation::LanguagesOf(GenerationOf(config))
               : TranslationService(config).Languages();
}

void CheckLanguages(const TranslatorConfig& config, const TranslationOptions& options) {
  translation::TargetLanguage(options.target, GenerationOf(config));
  translation::SourceLanguage(options.source);
}

void CheckFile(const TranslatorConfig& config, const std::string& name, std::string_view bytes,
               const FileOptions& options) {
  translation::CheckFile(name, bytes, options, config.max_text_bytes);
}

const std::vector<FileFormat>& FileFormats() {
  static const std::vector<FileFormat> all = [] {
    std::vector<FileFormat> listed;
    for (const formats::Format& format : formats::Formats()) {
      const bool binary = format.storage == formats::Format::Storage::kZip;
      listed.push_back({format.name, {}, format.media_type, binary});
      for (const auto extension : std::views::split(format.extensions, ' ')) {
        if (extension.empty()) continue;
        listed.back().extensions.emplace_back(extension.begin(), extension.end());
      }
    }
    return listed;
  }();
  return all;
}

const FileFormat* FindFileFormat(std::string_view file_name) {
  const formats::Format* format = formats::FormatByName(file_name);
  return format == nullptr ? nullptr : &FileFormats()[format - formats::Formats().data()];
}

std::optional<Language> FindLanguage(std::string_view name) {
  return translation::FindLanguage(name);
}

}  // namespace xiyi::service
