#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "translation/answer.h"
#include "translation/control_tokens.h"
#include "translation/loop_guard.h"
#include "translation/planner.h"

namespace xiyi::translation {

// Translates one text: asks for its passages a window at a time, and gives them out in order.
//
// It has no thread. Replies are posted to it, and whichever thread finds it idle works through
// them, so its steps never overlap, nor nest when a generator answers at once.
class Job : public std::enable_shared_from_this<Job> {
 public:
  using Done = std::function<void(Translation)>;

  // Borrows `setup` and, until it is done, `text`, which it parses. Throws Error.
  Job(Setup& setup, std::string_view text, TranslationOptions options, CallContext context);

  void Start(Done done, bool whole_passages);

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

  void Post(std::function<void()> step);
  void Run(const std::function<void()>& step);
  void FillWindow();
  void Ask(size_t passage, Try which);
  bool CanStream(size_t passage) const;
  void Stream(size_t passage, std::string_view settled);
  void Receive(size_t passage, const generation::Reply& reply, LoopGuard& guard);
  bool IsWholeHalf(const Slot& slot, std::string_view reply) const;
  void Consider(size_t passage, const std::string& reply, Fault ending);
  static std::optional<Try> NextTry(Slot& slot);
  void GiveOut();
  void Finish(Translation translation);

  Setup& setup_;
  const std::string_view text_;
  TranslationOptions options_;
  const CallContext context_;
  const markup::Document document_;
  const Planner planner_;
  Done done_;
  bool whole_passages_ = false;
  const std::shared_ptr<std::atomic<bool>> finished_ = std::make_shared<std::atomic<bool>>(false);

  Mutex mutex_;
  std::vector<std::function<void()>> steps_ XIYI_GUARDED_BY(mutex_);
  bool working_ XIYI_GUARDED_BY(mutex_) = false;

  Translation translation_;
  std::map<size_t, Slot> slots_;
  size_t asked_ = 0;
  size_t awaited_ = 0;
  size_t whole_bytes_ = 0;  // Of translation_.text: without the passage that is under way.
  size_t told_bytes_ = 0;
};

}  // namespace xiyi::translation
