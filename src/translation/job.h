#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/quota.h"
#include "translation/answer.h"
#include "translation/loop_guard.h"
#include "translation/planner.h"

namespace xiyi::translation {

// What an engine's jobs share.
struct Workshop {
  const Setup setup;
  const size_t max_streams;
  Quota queue;
  // Held while the generator is used, and closed before it is destroyed.
  Quota generator_uses{};
};

// Translates one text: asks for its passages a window at a time, and gives them out in order.
//
// It has no thread. Replies are posted to it, and whichever thread finds it idle works through
// them, so its steps never overlap, nor nest when a generator answers at once.
class Job : public std::enable_shared_from_this<Job> {
 public:
  using Done = std::function<void(Translation)>;

  // Parses `text`, so the caller must hold one of the workshop's generator_uses. Throws Error.
  Job(Workshop& workshop, Quota::Share place_in_queue, std::string text,
      TranslationOptions options);

  void Start(Done done);

 private:
  // A passage that has been asked for, and not yet given out.
  struct Slot {
    std::vector<Term> terms{};
    std::string certain{};  // What its text is known to begin with.
    std::optional<Answer> answer{};
    bool final = false;
  };

  void Post(std::function<void()> step);
  void Run(const std::function<void()>& step);
  void FillWindow();
  void Ask(size_t passage, std::span<const Term> missed);
  bool CanStream(size_t passage) const;
  void Receive(size_t passage, const generation::Reply& reply, LoopGuard& guard);
  void GiveOut();
  void Finish(Translation translation);

  Workshop& workshop_;
  Quota::Share place_in_queue_;
  const std::string text_;
  TranslationOptions options_;
  const markup::Document document_;
  const Planner planner_;
  Done done_;
  const std::shared_ptr<std::atomic<bool>> finished_ = std::make_shared<std::atomic<bool>>(false);

  std::mutex mutex_;  // For these two alone.
  std::vector<std::function<void()>> steps_;
  bool working_ = false;

  Translation translation_;
  std::map<size_t, Slot> slots_;
  size_t asked_ = 0;
  size_t awaited_ = 0;
  size_t whole_bytes_ = 0;  // Of translation_.text: without the passage that is under way.
  size_t told_bytes_ = 0;
};

// Throws Error(kCancelled) or Error(kDeadlineExceeded) if it is time to.
void CheckStillWanted(const TranslationOptions& options);

// Throws Error(kCancelled) once the engine is being destroyed.
Quota::Share UseGenerator(Workshop& workshop);

}  // namespace xiyi::translation
