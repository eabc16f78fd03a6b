#pragma once

#include <unistd.h>

#include <functional>
#include <memory>

#include "mailbox.h"
#include "xiyi/analyzer.h"
#include "xiyi/translator.h"

namespace xiyi::python {

// A child of fork has none of an engine's threads, and would wait for them for ever if it destroyed
// its copy. So only the process that made an engine does.
template <typename Engine, typename Settings>
std::shared_ptr<Engine> MakeEngine(const Settings& settings) {
  return {new Engine(settings), [maker = getpid()](Engine* engine) {
            if (getpid() == maker) delete engine;
          }};
}

// Any number of texts with the same options, and so with one deadline.
class Call {
 public:
  // These throw if no text could run so.
  Call(std::shared_ptr<SemanticAnalyzer> analyzer, Task task, Options options);
  Call(std::shared_ptr<Translator> translator, TranslationOptions options);

  // Returns false if the queue is full. Otherwise `mailbox` gets one letter with this ticket.
  bool Submit(const std::shared_ptr<Mailbox>& mailbox, uint64_t ticket, std::string text) const;
  void Cancel() { *cancelled_ = true; }

 private:
  using Done = std::function<void(Mailbox::Content)>;

  std::shared_ptr<std::atomic<bool>> cancelled_ = std::make_shared<std::atomic<bool>>();
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  std::function<void(std::string text, Done done)> submit_;
};

}  // namespace xiyi::python
