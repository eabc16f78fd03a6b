#include "translation/job.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace xiyi::translation {

void CheckStillWanted(const TranslationOptions& options) {
  if (options.cancelled && *options.cancelled) {
    Fail(ErrorCode::kCancelled, "the request was cancelled");
  }
  if (options.deadline && std::chrono::steady_clock::now() >= *options.deadline) {
    Fail(ErrorCode::kDeadlineExceeded, "the request's deadline passed");
  }
}

Quota::Share UseGenerator(Workshop& workshop) {
  Quota::Share use(workshop.generator_uses);
  if (!use.Grow(1)) Fail(ErrorCode::kCancelled, "the translator is being destroyed");
  return use;
}

Job::Job(Workshop& workshop, Quota::Share place_in_queue, std::string text,
         TranslationOptions options)
    : workshop_(workshop),
      place_in_queue_(std::move(place_in_queue)),
      text_(std::move(text)),
      options_(std::move(options)),
      document_(text_, options_.markup,
                [&setup = workshop.setup](std::string_view passage) {
                  return setup.generator.CountTokens(passage) <= setup.passage_tokens;
                }),
      planner_(workshop.setup, options_, document_.passages()),
      translation_(planner_.heading()) {
  translation_.text = document_.Lead();
  whole_bytes_ = translation_.text.size();
}

void Job::Start(Done done) {
  done_ = std::move(done);
  Post([] {});
}

void Job::Post(std::function<void()> step) {
  std::unique_lock lock(mutex_);
  steps_.push_back(std::move(step));
  if (std::exchange(working_, true)) return;
  while (!steps_.empty()) {
    const std::vector<std::function<void()>> steps = std::exchange(steps_, {});
    lock.unlock();
    for (const auto& next : steps) Run(next);
    lock.lock();
  }
  working_ = false;
}

void Job::Run(const std::function<void()>& step) {
  if (*finished_) return;
  try {
    CheckStillWanted(options_);
    step();
    FillWindow();
    GiveOut();
  } catch (...) {
    Translation failed;
    failed.error = CurrentError();
    return Finish(std::move(failed));
  }
  if (slots_.empty()) Finish(std::move(translation_));
}

// Alone a text may fill every stream. Among many it gets its share, which also bounds the
// generator's queue.
void Job::FillWindow() {
  const size_t streams = workshop_.max_streams;
  const size_t window = std::clamp<size_t>(2 * streams / workshop_.queue.used(), 1, streams);
  const std::span<const markup::Passage> passages = document_.passages();
  for (; awaited_ < window && asked_ < passages.size(); ++asked_, ++awaited_) {
    slots_[asked_].terms = options_.glossary.TermsIn(passages[asked_].words);
    Ask(asked_, {});
  }
}

void Job::Ask(size_t passage, std::span<const Term> missed) {
  const Quota::Share use = UseGenerator(workshop_);
  generation::Request request = planner_.RequestFor(passage, slots_.at(passage).terms, missed);
  // A request watches one flag. Where that is the caller's, a failure stops it at its next piece.
  if (!request.cancelled) request.cancelled = finished_;

  const auto self = shared_from_this();
  const auto guard = std::make_shared<LoopGuard>(document_.passages()[passage].text);
  request.on_text = [self, guard, passage, streams = CanStream(passage)](std::string_view piece) {
    if (*self->finished_ || !guard->Add(piece)) return false;
    if (!streams) return true;
    self->Post([job = self.get(), passage, text = std::string(CertainBeginning(guard->Settled()))] {
      job->slots_.at(passage).certain = text;
    });
    return true;
  };
  workshop_.setup.generator.Submit(
      std::move(request), [self, guard, passage](generation::Reply reply) {
        self->Post([job = self.get(), guard, passage, reply = std::move(reply)] {
          job->Receive(passage, reply, *guard);
        });
      });
}

// Anything else may yet be retried, mended or escaped.
bool Job::CanStream(size_t passage) const {
  const markup::Passage& part = document_.passages()[passage];
  return options_.on_text && options_.markup == Markup::kText && !part.tagged &&
         slots_.at(passage).terms.empty() && part.source.In(text_) == part.text;
}

void Job::Receive(size_t passage, const generation::Reply& reply, LoopGuard& guard) {
  Slot& slot = slots_.at(passage);
  const bool second_try = slot.answer.has_value();
  if (reply.error) {
    // The first try still serves if the second fails.
    if (!second_try || reply.error->code() == ErrorCode::kCancelled) throw Error(*reply.error);
  } else {
    translation_.prompt_tokens += reply.prompt_tokens;
    translation_.output_tokens += reply.output_tokens;
    Ending ending = Ending::kWhole;
    if (reply.finish == generation::Finish::kLength) {
      ending = Ending::kCutShort;
      guard.EndAtCap();
    }
    if (guard.looped()) ending = Ending::kLooped;
    Answer answer(document_, passage, guard.text(), ending, slot.terms);
    if (!second_try || answer.IsBetterThan(*slot.answer)) slot.answer = std::move(answer);
  }
  if (!second_try && !slot.answer->missed().empty()) return Ask(passage, slot.answer->missed());
  slot.final = true;
  --awaited_;
}

void Job::GiveOut() {
  std::string& text = translation_.text;
  for (auto first = slots_.begin(); first != slots_.end(); first = slots_.erase(first)) {
    const Slot& slot = first->second;
    const std::string& known = slot.final ? slot.answer->text() : slot.certain;
    const std::string_view given = std::string_view(text).substr(whole_bytes_);
    if (!known.starts_with(given)) {
      Fail(ErrorCode::kInternal, "a translation differs from what was streamed of it");
    }
    text.append(known, given.size());
    if (!slot.final) break;
    whole_bytes_ = text.size();
    slot.answer->AddNotes(translation_.notes);
  }
  // What precedes the first passage waits for its words, so that a refusal comes before any text.
  const bool begun = text.size() > document_.Lead().size() || slots_.empty();
  if (!options_.on_text || !begun || told_bytes_ == text.size()) return;
  options_.on_text(std::string_view(text).substr(std::exchange(told_bytes_, text.size())));
}

void Job::Finish(Translation translation) {
  *finished_ = true;
  place_in_queue_.Release();
  options_.on_text = nullptr;
  std::exchange(done_, nullptr)(std::move(translation));
}

}  // namespace xiyi::translation
