#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "service/analysis.h"

namespace xiyi::analysis {
class Engine;
}

namespace xiyi::service {

// Asks Config::upstream about an analyzer's doubtful answers. A call is first screened, text by
// text, and then confirmed as a whole. It has left the analyzer's queue by then, so its waiting
// holds up no other call. Safe from any thread.
class SecondOpinion {
 public:
  using Record = std::function<void(Outcome)>;
  // Runs the analyzer on one text with these options.
  using Analyse = std::function<void(const Options& options, const Record& done)>;

  // Makes no connection. Throws for a faulty URL or key. The engine finds what `mask_upstream`
  // hides, and is not used before the first call.
  SecondOpinion(const Config& config, analysis::Engine& engine,
                std::function<void(const std::string&)> log);
  ~SecondOpinion();

  // Throws if the options need an upstream and there is none.
  void Check(const Options& options) const;
  // The same, and if answers cannot be added to the file of `save_examples`, which it may read.
  void Prepare(const Task& task, const Options& options) const;

  // Gets the analyzer's own outcome, and marks it unconfirmed if it is doubtful. The task must have
  // an `ask_below`, and live until `record` is called.
  static void Screen(std::string_view text, const BoundTask& task, const Analyse& analyse,
                     const Record& record);

  // Replaces the marked outcomes, or says in them why not, and calls `done` with what ends the
  // call. That is `error`, the screening's own, or a cancellation. It never waits.
  void Confirm(Analyses& analyses, const CallContext& context, WhenFull when_full,
               std::optional<Error> error, std::function<void(std::optional<Error>)> done);

  // Ends unfinished and later calls with kCancelled, and waits until no callback is running.
  void Close();

  bool OnOwnThread() const;
  // Why answers are not being saved, for each file of which that is so.
  std::vector<std::string> SavingFailures() const;

 private:
  class Client;
  std::unique_ptr<Client> client_;  // Null without an upstream.
};

}  // namespace xiyi::service
