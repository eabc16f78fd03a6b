#include "translation/file_job.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include "base/error.h"
#include "translation/formats/format.h"
#include "translation/job.h"
#include "translation/memory.h"
#include "translation/terms.h"

namespace xiyi::translation {
namespace {

// Passages from all through a file, for detecting its language.
class PassageSample {
 public:
  void Add(const markup::Passage& passage) {
    if (seen_++ % stride_ != 0) return;
    passages_.push_back(passage);
    if (passages_.size() < kMost) return;
    for (size_t i = 1; i < kMost / 2; ++i) passages_[i] = std::move(passages_[2 * i]);
    passages_.resize(kMost / 2);
    stride_ *= 2;
  }

  std::span<const markup::Passage> passages() const { return passages_; }

 private:
  static constexpr size_t kMost = 64;

  std::vector<markup::Passage> passages_;
  size_t seen_ = 0;
  size_t stride_ = 1;
};

// What decides every answer of a call, beside the model.
std::string SharedQuestion(const Setup& setup, const TranslationOptions& options) {
  const Sampling& sampling = options.sampling;
  return Formatted("{} {} {} {} {} {} {} {} {} {}", static_cast<int>(setup.generation),
                   TargetLanguage(options.target, setup.generation).code,
                   SourceLanguage(options.source).value_or(Language{}).code, sampling.temperature,
                   sampling.top_p, sampling.top_k, sampling.repetition_penalty, sampling.seed,
                   options.context.size(), options.context);
}

// One run of a reader: gives it the memory's answers, and gathers the passages that have none.
class Pass final : public formats::Answers {
 public:
  // Unless it `waits`, it also asks for what another file is asking for.
  Pass(const Setup& setup, const TranslationOptions& options, Memory& memory, bool waits)
      : setup_(setup), options_(options), memory_(memory), waits_(waits) {
    const auto [high, low] = memory.KeyOf(SharedQuestion(setup, options));
    shared_ = Formatted("{:016x}{:016x}", high, low);
  }

  std::optional<Answer> Find(const markup::Passage& passage,
                             const formats::Origin& origin) override {
    ++passages;
    sample.Add(passage);
    std::string context = ContextBefore(setup_, options_, preceding_, origin.context);
    Remember(passage);
    terms_ = options_.glossary.TermsIn(passage.words);
    // No passage or term has a line end.
    std::string question = shared_ + passage.text;
    for (const Term& term : terms_) question += Formatted("\n{}\n{}", term.source, term.target);
    const Memory::Key key = memory_.KeyOf(question.append("\n\n").append(context));

    const Memory::Found found = memory_.Find(key, claim);
    if (found.entry != nullptr) {
      fault_ = found.entry->fault;
      size_ = passage.source.size();
      return Answer{found.entry->answer, fault_ == Fault::kNone};
    }
    if (found.awaited == nullptr ||
        (!waits_ && found.awaited != claim && also_asked_.insert(key).second)) {
      keys.push_back(key);
      missing.passages.push_back(passage);
      missing.contexts.push_back(std::move(context));
    } else if (waits_ && found.awaited != claim) {
      awaited.insert(found.awaited);
    }
    return std::nullopt;
  }

  void Used(const markup::Rendering& rendering, const formats::Origin& origin) override {
    AddNotes(fault_, rendering.mended, MissedTerms(terms_, rendering.words),
             {origin.offset, origin.offset + size_}, notes);
    if (places.size() < notes.size()) places.resize(notes.size(), std::string(origin.place));
  }

  const std::shared_ptr<Memory::Claim> claim = Memory::NewClaim();
  PassageList missing;
  std::vector<Memory::Key> keys;                     // Of those.
  std::set<std::shared_ptr<Memory::Claim>> awaited;  // Other files' claims on its passages.
  size_t passages = 0;
  PassageSample sample;
  std::vector<TranslationNote> notes;
  std::vector<std::string> places;  // Of the notes. Empty where a line is meant.

 private:
  void Remember(const markup::Passage& passage) {
    // More than a prompt can show.
    const size_t wanted = std::min<size_t>(options_.context_sentences, 1024);
    if (wanted == 0) return;
    if (preceding_.size() == 2 * wanted) {
      preceding_.erase(preceding_.begin(), preceding_.begin() + static_cast<ptrdiff_t>(wanted));
    }
    preceding_.push_back(passage);
  }

  const Setup& setup_;
  const TranslationOptions& options_;
  Memory& memory_;
  const bool waits_;
  std::set<Memory::Key> also_asked_;
  std::string shared_;
  std::vector<markup::Passage> preceding_;
  // Of the passage that was found last.
  std::vector<Term> terms_;
  Fault fault_ = Fault::kNone;
  size_t size_ = 0;
};

// Words the empty places as lines of `text`.
void PlaceOnLines(std::string_view text, std::span<TranslationNote> notes,
                  std::span<std::string> places) {
  std::vector<size_t> order(notes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t index) { return notes[index].start_pos; });
  size_t line = 1;
  size_t counted = 0;
  for (const size_t index : order) {
    TranslationNote& note = notes[index];
    note.start_pos = std::min(note.start_pos, text.size());
    note.end_pos = std::min(note.end_pos, text.size());
    for (; counted < note.start_pos; ++counted) {
      const std::string_view rest = text.substr(counted);
      line += rest[0] == '\n' || (rest[0] == '\r' && !rest.starts_with("\r\n")) ? 1 : 0;
    }
    if (places[index].empty()) places[index] = Formatted("line {}", line);
  }
}

class FileJob : public std::enable_shared_from_this<FileJob> {
 public:
  FileJob(Setup& setup, FileRequest request, size_t max_text_bytes, TranslationOptions options,
          CallContext context, FileDone done)
      : setup_(setup),
        request_(std::move(request)),
        max_text_bytes_(max_text_bytes),
        options_(std::move(options)),
        context_(std::move(context)),
        done_(std::move(done)),
        memory_(request_.memory ? request_.memory : std::make_shared<Memory>()) {}

  void PostPass() {
    request_.post([self = shared_from_this()] {
      try {
        self->RunPass();
      } catch (...) {
        self->result_.file.error = CurrentError();
        self->End();
      }
    });
  }

 private:
  // A reader asks for the same passages each time, so two passes do unless another file fails.
  static constexpr size_t kMostPasses = 8;

  void RunPass() {
    context_.Check();
    if (++passes_ > kMostPasses) Fail(ErrorCode::kInternal, "a file's passages keep changing");
    if (!source_) source_.emplace(request_.name, request_.bytes, request_.options, max_text_bytes_);
    FileTranslation& file = result_.file;
    file.format = source_->format().name;
    const formats::Settings settings{std::bind_front(&Setup::Fits, &setup_),
                                     [this] { context_.Check(); },
                                     request_.name,
                                     LanguageTag(options_.source),
                                     LanguageTag(options_.target),
                                     request_.options.bilingual,
                                     request_.site.get()};
    // What is missing after one wait is likely to fail again, for each file in turn.
    Pass pass(setup_, options_, *memory_, passes_ == 1);
    claim_ = pass.claim;
    formats::Segments segments(settings, pass);
    file.bytes = source_->Translate(segments);
    const Translation heading = Planner(setup_, options_, pass.sample.passages()).heading();
    file.source = heading.source;
    file.target = heading.target;
    result_.source_confidence = heading.source_confidence;
    if (segments.discarded()) return Ask(pass);

    file.passages = pass.passages;
    file.warnings = segments.warnings();
    pass.notes.insert(pass.notes.begin(), heading.notes.begin(), heading.notes.end());
    pass.places.insert(pass.places.begin(), heading.notes.size(), "the start");
    PlaceOnLines(source_->text(), pass.notes, pass.places);
    file.error = IncompleteError(pass.notes, [&](size_t note) { return pass.places[note]; });
    for (size_t i = 0; i < pass.notes.size(); ++i) {
      file.notes.push_back({pass.notes[i].kind, pass.notes[i].message, std::move(pass.places[i])});
    }
    result_.notes = std::move(pass.notes);
    End();
  }

  void Ask(Pass& pass) {
    const auto self = shared_from_this();
    awaited_.assign(pass.awaited.begin(), pass.awaited.end());
    const size_t total = result_.file.passages_sent + pass.keys.size();
    pass.missing.on_answer = [self, total, keys = std::move(pass.keys)](size_t passage,
                                                                        const Answer& answer) {
      self->memory_->Put(keys[passage], {answer.reply(), answer.fault()});
      const size_t done = ++self->result_.file.passages_sent;
      if (self->request_.on_progress) self->request_.on_progress(done, total);
    };
    TranslateList(setup_, std::move(pass.missing), options_, context_, [self](Translation made) {
      self->result_.file.prompt_tokens += made.prompt_tokens;
      self->result_.file.output_tokens += made.output_tokens;
      self->result_.file.error = std::move(made.error);
      if (self->result_.file.error) return self->End();
      self->memory_->Release(*self->claim_);
      self->AwaitOthers();
    });
  }

  // Its own claim is released by now, so no two files wait for each other.
  void AwaitOthers() {
    if (awaited_.empty()) return PostPass();
    const std::shared_ptr<Memory::Claim> other = std::move(awaited_.back());
    awaited_.pop_back();
    memory_->After(*other, [self = shared_from_this()] { self->AwaitOthers(); });
  }

  void End() {
    if (claim_) memory_->Release(*claim_);
    source_.reset();
    try {
      std::exchange(done_, nullptr)(std::move(result_));
    } catch (...) {  // NOLINT(bugprone-empty-catch): it may run on the model's thread.
    }
  }

  Setup& setup_;
  const FileRequest request_;
  const size_t max_text_bytes_;
  const TranslationOptions options_;
  const CallContext context_;
  FileDone done_;
  const std::shared_ptr<Memory> memory_;

  // One step follows another, so these need no lock.
  std::optional<formats::SourceFile> source_;
  std::shared_ptr<Memory::Claim> claim_;
  std::vector<std::shared_ptr<Memory::Claim>> awaited_;
  size_t passes_ = 0;
  FileResult result_;
};

}  // namespace

void TranslateFile(Setup& setup, FileRequest request, size_t max_text_bytes,
                   TranslationOptions prepared, const CallContext& context, FileDone done) {
  std::make_shared<FileJob>(setup, std::move(request), max_text_bytes, std::move(prepared), context,
                            std::move(done))
      ->PostPass();
}

void CheckFile(const std::string& name, std::string_view bytes, const FileOptions& options,
               size_t max_text_bytes) {
  struct NoAnswers final : formats::Answers {
    std::optional<Answer> Find(const markup::Passage& /*passage*/,
                               const formats::Origin& /*origin*/) override {
      return std::nullopt;
    }
  } none;
  const formats::Settings settings{.fits = [](std::string_view /*passage*/) { return true; },
                                   .name = name};
  formats::Segments segments(settings, none);
  formats::SourceFile(name, bytes, options, max_text_bytes).Translate(segments);
}

}  // namespace xiyi::translation
