#include "server/translation_service.h"

#include <algorithm>

#include "base/error.h"
#include "kserve/generating.h"
#include "server/metrics.h"

namespace xiyi::server {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kLongTextBytes = 64 << 10;
// The metrics' kinds.
constexpr const char* kText = "text";
constexpr const char* kChat = "chat";

bool FailsAllTexts(const Error& error) {
  return error.code() == ErrorCode::kCancelled || error.code() == ErrorCode::kDeadlineExceeded ||
         error.code() == ErrorCode::kOverloaded;
}

// The service's places are the queue, so the engine's own is as long as it can be.
TranslatorConfig WithAmpleQueue(TranslatorConfig config) {
  config.queue_capacity = 50'000;
  return config;
}

}  // namespace

// Each of its places translates the next text that none has taken, until there is none.
class TranslationService::Run : public std::enable_shared_from_this<Run> {
 public:
  Run(TranslationService& service, TranslationJob job, Quota::Share places)
      : service_(service),
        job_(std::move(job)),
        places_(std::move(places)),
        open_places_(places_.size()) {}

  void Start() {
    for (size_t left = open_places_; left > 0; --left) Next();
  }

 private:
  size_t BytesOf(size_t index) const { return job_.texts[index] ? job_.texts[index]->size() : 0; }

  void Next() {
    const size_t index = ended_ ? job_.texts.size() : next_++;
    if (index < job_.texts.size()) {
      service_.Post(BytesOf(index), [self = shared_from_this(), index] { self->Translate(index); });
    } else if (--open_places_ == 0) {
      service_.Post(answered_bytes_, [self = shared_from_this()] { self->Finish(); });
    }
  }

  void Translate(size_t index) {
    const auto done = [self = shared_from_this(), index, began = Clock::now()](Translation made) {
      self->service_.metrics_.CountTranslation(kText, made.error, Clock::now() - began);
      self->service_.Post(self->BytesOf(index), [self, index, made = std::move(made)]() mutable {
        self->Record(index, std::move(made));
        self->Next();
      });
    };
    try {
      const std::optional<std::string>& text = job_.texts[index];
      if (!text) Fail(ErrorCode::kInvalidArgument, "the text is not a string");
      service_.engine_.Submit(*text, OptionsFor(index), done);
    } catch (...) {
      Translation failed;
      failed.error = CurrentError();
      done(std::move(failed));
    }
  }

  TranslationOptions OptionsFor(size_t index) {
    TranslationOptions options = job_.options;
    if (!job_.markups.empty()) options.markup = job_.markups[index];
    if (job_.on_text) {
      options.on_text = [self = shared_from_this(), index](std::string_view piece) {
        self->job_.on_text(index, piece);
      };
    }
    return options;
  }

  void Record(size_t index, Translation made) try {
    if (made.error && !HasText(made) && (job_.all_or_nothing || FailsAllTexts(*made.error))) {
      return End(*made.error);
    }
    for (const TranslationNote& note : made.notes) service_.metrics_.CountNote(NameOf(note.kind));
    answered_bytes_ += made.text.size();
    job_.on_answer(index, job_.texts[index], std::move(made));
  } catch (...) {
    End(CurrentError());
  }

  void End(const Error& error) {
    if (!ended_.exchange(true)) error_ = error;
  }

  void Finish() {
    // First, so that a client which sends its next request at once finds room.
    places_.Release();
    try {
      job_.done(error_);
    } catch (...) {
      job_.done(CurrentError());
    }
  }

  TranslationService& service_;
  const TranslationJob job_;
  Quota::Share places_;
  std::atomic<size_t> open_places_;
  std::atomic<size_t> next_ = 0;
  std::atomic<size_t> answered_bytes_ = 0;
  std::atomic<bool> ended_ = false;
  std::optional<Error> error_;
};

TranslationService::TranslationService(const TranslatorConfig& config,
                                       const std::string& glossary_file, Metrics& metrics)
    : metrics_(metrics),
      texts_at_once_(std::min(config.max_streams, config.queue_capacity)),
      places_(config.queue_capacity),
      glossary_(glossary_file, config.on_warning),
      engine_(WithAmpleQueue(config)) {
  if (config.upstream.empty()) kserve::WarmUp(engine_.generator());
}

TranslationService::~TranslationService() {
  places_.AwaitUnused();
  long_texts_.Finish();
  short_texts_.Finish();
}

Quota::Share TranslationService::TakePlaces(size_t count, const char* kind, size_t texts) {
  Quota::Share places(places_);
  if (places.Grow(count)) return places;
  const Error full(ErrorCode::kOverloaded,
                   Formatted("the queue of {} texts is full (--max-queue)", places_.limit()));
  metrics_.CountTranslation(kind, full, {}, texts);
  throw Error(full);
}

void TranslationService::Post(size_t bytes, std::function<void()> work) {
  (bytes > kLongTextBytes ? long_texts_ : short_texts_).Post(std::move(work));
}

void TranslationService::Submit(TranslationJob job) {
  TranslationOptions& options = job.options;
  options.glossary = options.glossary.Over(glossary_.For(options.source, options.target));
  options = engine_.Prepare(options);
  const size_t texts = job.texts.size();
  Quota::Share places = TakePlaces(std::clamp<size_t>(texts, 1, texts_at_once_), kText, texts);
  std::make_shared<Run>(*this, std::move(job), std::move(places))->Start();
}

void TranslationService::Generate(generation::Request request, generation::Generator::Done done) {
  generation::Check(request.sampling);
  const auto place = std::make_shared<Quota::Share>(TakePlaces(1, kChat, 1));
  engine_.generator().Submit(std::move(request), [this, place, done = std::move(done),
                                                  began = Clock::now()](generation::Reply reply) {
    const bool capped = !reply.error && reply.finish == generation::Finish::kLength;
    metrics_.CountTranslation(kChat, capped ? Error(ErrorCode::kIncomplete, "") : reply.error,
                              Clock::now() - began);
    place->Release();
    done(std::move(reply));
  });
}

}  // namespace xiyi::server
