#include "translation/job.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/mutex.h"
#include "base/text/unicode.h"
#include "translation/control_tokens.h"
#include "translation/loop_guard.h"
#include "translation/prompt.h"

namespace xiyi::translation {
namespace {

// A passage's text in two, split near its middle after a sentence or else a clause, and never
// between a pair of tags. Empty if there is no such place.
std::vector<std::string> HalvesOf(std::string_view passage) {
  std::optional<std::pair<bool, size_t>> best;  // Whether it is a mere clause, and its imbalance.
  size_t cut = 0;
  int depth = 0;
  for (size_t at = 0; at < passage.size();) {
    const std::string_view rest = passage.substr(at);
    if (rest.starts_with("<s") || rest.starts_with("</s")) {
      const std::string_view tag = rest.substr(0, rest.find('>') + 1);
      if (tag.find_first_not_of("</s0123456789>") == tag.npos && tag.size() > 3 &&
          !tag.ends_with("/>")) {
        depth += tag[1] == '/' ? -1 : 1;
      }
    }
    const text::Character character = text::Decode(passage, at);
    at += character.size;
    const auto code = static_cast<UChar32>(character.code);
    if (depth != 0 || at == passage.size() ||
        u_hasBinaryProperty(code, UCHAR_TERMINAL_PUNCTUATION) == 0) {
      continue;
    }
    // Not inside 3.5, nor before a closing quotation mark.
    const auto next = static_cast<UChar32>(text::Decode(passage, at).code);
    if (next != ' ' && (code < 0x80 || u_ispunct(next) != 0)) continue;
    const size_t after = passage.size() - at;
    const std::pair rank(u_hasBinaryProperty(code, UCHAR_S_TERM) == 0,
                         std::max(at, after) - std::min(at, after));
    if (!best || rank < *best) {
      best = rank;
      cut = at;
    }
  }
  const std::string_view first = text::Trim(passage.substr(0, cut));
  const std::string_view second = text::Trim(passage.substr(cut));
  if (WeightOf(first) == 0 || WeightOf(second) == 0) return {};
  return {std::string(first), std::string(second)};
}

// Asks for passages a window at a time. Those of a text it gives out in order, and those of a list
// as they end.
//
// It has no thread. Replies are posted to it, and whichever thread finds it idle works through
// them, so its steps never overlap, nor nest when a generator answers at once.
class Job : public std::enable_shared_from_this<Job> {
 public:
  using Done = std::function<void(Translation)>;

  // Borrows `setup` and, until it is done, `text`, which it parses. Throws Error.
  Job(Setup& setup, std::string_view text, TranslationOptions options, CallContext context,
      bool whole_passages)
      : setup_(setup),
        text_(text),
        options_(std::move(options)),
        context_(std::move(context)),
        whole_passages_(whole_passages),
        document_(Parse()),
        passages_(document_->passages()),
        planner_(setup, options_, passages_),
        translation_(planner_.heading()),
        writer_(std::in_place, *document_, translation_.text),
        lead_bytes_(translation_.text.size()),
        whole_bytes_(lead_bytes_) {}

  Job(Setup& setup, PassageList list, TranslationOptions options, CallContext context)
      : setup_(setup),
        options_(std::move(options)),
        context_(std::move(context)),
        list_(std::move(list)),
        passages_(list_.passages),
        planner_(setup, options_, passages_, list_.contexts) {}

  void Start(Done done) {
    done_ = std::move(done);
    ++setup_.unfinished_texts;
    Post([] {});
  }

 private:
  // A passage that is incomplete, or lacks a term, is asked for again with a prompt that says so.
  // If it is then still incomplete, its halves are asked for, one after the other.
  enum class Try { kFirst, kSecond, kFirstHalf, kSecondHalf };

  // A passage that has been asked for, and not yet given out.
  struct Slot {
    MaskedText source;
    std::vector<Term> terms;
    std::string certain{};           // What its text is known to begin with.
    std::optional<Answer> answer{};  // The best so far.
    Try current = Try::kFirst;
    std::vector<std::string> halves{};
    std::string first_half{};  // Its reply.
    bool final = false;
  };

  std::unique_ptr<const markup::Document> Parse() const {
    context_.Check();
    const std::string language =
        options_.markup == Markup::kText ? "" : LanguageTag(options_.target);
    return std::make_unique<markup::Document>(
        text_, options_.markup, std::bind_front(&Setup::Fits, &setup_),
        [this] { context_.Check(); }, markup::Destination{language});
  }

  void Post(std::function<void()> step) {
    const MutexLock lock(mutex_);
    steps_.push_back(std::move(step));
    if (std::exchange(working_, true)) return;
    while (!steps_.empty()) {
      const std::vector<std::function<void()>> steps = std::exchange(steps_, {});
      const MutexUnlock unlock(mutex_);
      for (const auto& next : steps) Run(next);
    }
    working_ = false;
  }

  void Run(const std::function<void()>& step) {
    if (*finished_) return;
    try {
      context_.Check();
      step();
      FillWindow();
      if (writer_) GiveOut();
    } catch (...) {
      return Finish(Failed(CurrentError()));
    }
    if (!slots_.empty()) return;
    translation_.error = IncompleteError(translation_.notes, [this](size_t note) {
      const std::string_view before = text_.substr(0, translation_.notes[note].start_pos);
      return Formatted("line {}", 1 + std::ranges::count(before, '\n'));
    });
    Finish(std::move(translation_));
  }

  // Alone a text may fill every stream. Among many it gets its share, which also bounds the
  // generator's queue.
  void FillWindow() {
    const size_t streams = setup_.max_streams;
    const size_t window = std::clamp<size_t>(2 * streams / setup_.unfinished_texts, 1, streams);
    for (; awaited_ < window && asked_ < passages_.size(); ++asked_, ++awaited_) {
      const markup::Passage& passage = passages_[asked_];
      slots_.emplace(asked_,
                     Slot{MaskedText(passage.text), options_.glossary.TermsIn(passage.words)});
      Ask(asked_, Try::kFirst);
    }
  }

  void Ask(size_t passage, Try which) {
    Slot& slot = slots_.at(passage);
    slot.current = which;
    const bool tagged = passages_[passage].tagged || slot.source.has_placeholders();
    const bool whole = which == Try::kFirst || which == Try::kSecond;
    const std::string& text =
        whole ? slot.source.text() : slot.halves[which == Try::kFirstHalf ? 0 : 1];
    generation::Request request = planner_.RequestFor(
        passage, text, tagged, whole ? slot.terms : options_.glossary.TermsIn(text),
        slot.answer ? &*slot.answer : nullptr);
    // A request watches one flag. Where that is the caller's, a failure stops it at its next piece.
    request.context = context_;
    if (!context_.cancelled) request.context.cancelled = finished_;

    const auto self = shared_from_this();
    const auto guard = std::make_shared<LoopGuard>(passages_[passage].text);
    request.on_text = [self, guard, passage, streams = which == Try::kFirst && CanStream(passage)](
                          std::string_view piece) {
      if (*self->finished_ || !guard->Add(piece)) return false;
      if (!streams) return true;
      self->Post([job = self.get(), passage, settled = std::string(guard->Settled())] {
        job->Stream(passage, settled);
      });
      return true;
    };
    setup_.generator.Submit(std::move(request), [self, guard, passage](generation::Reply reply) {
      self->Post([job = self.get(), guard, passage, reply = std::move(reply)] {
        job->Receive(passage, reply, *guard);
      });
    });
  }

  // Anything else may yet be retried, mended or escaped.
  bool CanStream(size_t passage) const {
    const markup::Passage& part = passages_[passage];
    return options_.on_text && !whole_passages_ && options_.markup == Markup::kText &&
           !part.tagged && slots_.at(passage).terms.empty() && part.source.In(text_) == part.text;
  }

  // What has been given out cannot be taken back, so a beginning waits while it may be the
  // source's, or in the wrong script.
  void Stream(size_t passage, std::string_view settled) {
    Slot& slot = slots_.at(passage);
    const std::string_view certain = CertainBeginning(settled);
    if (!slot.certain.empty() ||
        (!slot.source.text().starts_with(certain) && planner_.scripts().BeginsWell(certain))) {
      slot.certain = certain;
    }
  }

  void Receive(size_t passage, const generation::Reply& reply, LoopGuard& guard) {
    Slot& slot = slots_.at(passage);
    // An earlier try still serves if a later one fails.
    if (reply.error && (!slot.answer || reply.error->code() == ErrorCode::kCancelled)) {
      throw Error(*reply.error);
    }
    if (!reply.error) {
      translation_.prompt_tokens += reply.prompt_tokens;
      translation_.output_tokens += reply.output_tokens;
      Fault ending = Fault::kNone;
      if (reply.finish == generation::Finish::kLength) {
        ending = Fault::kCutShort;
        guard.EndAtCap();
      }
      if (guard.looped()) ending = Fault::kLooped;
      const std::string words(Unwrapped(guard.text(), slot.source.text()));
      std::optional<Try> next;
      if (slot.current == Try::kFirst || slot.current == Try::kSecond) {
        Consider(passage, words, ending);
        next = NextTry(slot);
      } else if (ending == Fault::kNone && IsWholeHalf(slot, words)) {
        // Rendering joins an answer's lines as their script needs.
        if (slot.current == Try::kSecondHalf)
          Consider(passage, slot.first_half + '\n' + words, ending);
        if (slot.current == Try::kFirstHalf) next = Try::kSecondHalf;
        slot.first_half = words;
      }
      if (next) return Ask(passage, *next);
    }
    slot.final = true;
    --awaited_;
    if (writer_) return;
    list_.on_answer(passage, *slot.answer);
    slots_.erase(passage);
  }

  // Each half is checked alone, since a good one could hide the other's fault.
  bool IsWholeHalf(const Slot& slot, std::string_view reply) const {
    const std::string& half = slot.halves[slot.current == Try::kFirstHalf ? 0 : 1];
    return WeightOf(reply) > 0 && FaultOfWords(reply, half, slot.terms, planner_.scripts(),
                                               setup_.upstream) == Fault::kNone;
  }

  void Consider(size_t passage, const std::string& reply, Fault ending) {
    Slot& slot = slots_.at(passage);
    std::string restored = slot.source.Restore(reply);
    if (slot.answer && slot.answer->fault() == Fault::kStoppedAtDollar) {
      for (size_t at = 0; (at = restored.find(kWideDollar, at)) != restored.npos;) {
        restored.replace(at, kWideDollar.size(), "$");
      }
    }
    markup::Rendering rendering = document_ ? document_->Render(passage, restored)
                                            : markup::RenderApart(passages_[passage], restored);
    Answer answer({passages_[passage], slot.terms, planner_.scripts(), setup_.upstream},
                  std::move(restored), std::move(rendering), ending);
    // A later try must go on from what has been given out. Other passages have given out nothing.
    if (passage != slots_.begin()->first) slot.certain.clear();
    if (!slot.answer ||
        (answer.IsBetterThan(*slot.answer) && answer.text().starts_with(slot.certain))) {
      slot.answer = std::move(answer);
    }
  }

  static std::optional<Try> NextTry(Slot& slot) {
    const bool complete = slot.answer->fault() == Fault::kNone;
    if (slot.current == Try::kFirst && !(complete && slot.answer->missed().empty()))
      return Try::kSecond;
    if (complete) return std::nullopt;
    slot.halves = HalvesOf(slot.source.text());
    return slot.halves.empty() ? std::nullopt : std::optional(Try::kFirstHalf);
  }

  void GiveOut() {
    std::string& text = translation_.text;
    for (auto first = slots_.begin(); first != slots_.end(); first = slots_.erase(first)) {
      const Slot& slot = first->second;
      const std::string given = text.substr(whole_bytes_);
      text.resize(whole_bytes_);
      if (slot.final) {
        const bool mended = writer_->Add(slot.answer->reply()).mended;
        AddNotes(slot.answer->fault(), mended, slot.answer->missed(),
                 passages_[first->first].source, translation_.notes);
      } else {
        text += slot.certain;
      }
      if (!std::string_view(text).substr(whole_bytes_).starts_with(given)) {
        Fail(ErrorCode::kInternal, "a translation differs from what was streamed of it");
      }
      if (!slot.final) break;
      whole_bytes_ = text.size();
    }
    // What precedes the first passage waits for its words, so that a refusal comes before any text.
    const bool begun = text.size() > lead_bytes_ || slots_.empty();
    if (!options_.on_text || !begun || told_bytes_ == text.size()) return;
    options_.on_text(std::string_view(text).substr(std::exchange(told_bytes_, text.size())));
  }

  void Finish(Translation translation) {
    *finished_ = true;
    --setup_.unfinished_texts;
    options_.on_text = nullptr;
    std::exchange(done_, nullptr)(std::move(translation));
  }

  Setup& setup_;
  const std::string_view text_;
  TranslationOptions options_;
  const CallContext context_;
  const bool whole_passages_ = false;
  const std::unique_ptr<const markup::Document> document_;  // Of a text.
  const PassageList list_;
  const std::span<const markup::Passage> passages_;
  const Planner planner_;
  Done done_;
  const std::shared_ptr<std::atomic<bool>> finished_ = std::make_shared<std::atomic<bool>>(false);

  Mutex mutex_;
  std::vector<std::function<void()>> steps_ XIYI_GUARDED_BY(mutex_);
  bool working_ XIYI_GUARDED_BY(mutex_) = false;

  Translation translation_;
  std::optional<markup::Document::Writer> writer_;
  const size_t lead_bytes_ = 0;
  std::map<size_t, Slot> slots_;
  size_t asked_ = 0;
  size_t awaited_ = 0;
  size_t whole_bytes_ = 0;  // Of translation_.text: without the passage that is under way.
  size_t told_bytes_ = 0;
};

// `done` may run on the generator's thread, where an exception would harm other texts.
template <typename... Arguments>
void StartJob(const Job::Done& done, Arguments&&... arguments) {
  const Job::Done finish = [done](Translation translation) {
    try {
      done(std::move(translation));
    } catch (...) {  // NOLINT(bugprone-empty-catch)
    }
  };
  std::shared_ptr<Job> job;
  try {
    job = std::make_shared<Job>(std::forward<Arguments>(arguments)...);
  } catch (...) {
    return finish(Failed(CurrentError()));
  }
  job->Start(finish);
}

}  // namespace

void TranslateText(Setup& setup, std::string_view text, TranslationOptions options,
                   const CallContext& context, bool whole_passages,
                   const std::function<void(Translation)>& done) {
  StartJob(done, setup, text, std::move(options), context, whole_passages);
}

void TranslateList(Setup& setup, PassageList list, TranslationOptions options,
                   const CallContext& context, const std::function<void(Translation)>& done) {
  options.on_text = nullptr;
  StartJob(done, setup, std::move(list), std::move(options), context);
}

}  // namespace xiyi::translation
