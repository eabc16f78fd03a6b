#include "analysis/heads/engine.h"

#include <array>

#include "analysis/heads/jobs.h"
#include "analysis/query.h"
#include "base/error.h"

namespace xiyi::analysis::heads {

Engine::Engine(const Config& config)
    : limits_(config.limits),
      devices_(config),
      model_(devices_.LoadFineTunedModel(config)),
      workers_(config, devices_, std::array{&model_.encoder}) {}

void Engine::Submit(const Request& request, Input input, const CallContext& context,
                    Prediction& prediction, std::function<void()> done) {
  // What the special tokens add to a text's work, and a query's tokens each, in bytes of text.
  constexpr size_t kBytesOfAFrame = 8;
  constexpr size_t kBytesOfAToken = 4;
  const auto finish = [&prediction, done = std::move(done)](std::optional<Error> error) {
    if (error) prediction = {.error = std::move(error)};
    done();
  };
  try {
    const std::string_view pair = input.pair.value_or("");
    CheckLength(input.text, limits_);
    CheckLength(pair, limits_);
    const size_t bytes = kBytesOfAFrame + request.prompt.size() +
                         kBytesOfAToken * request.query.size() + input.text.size() + pair.size();
    workers_.Submit(Predict(request, input, prediction), bytes, context, finish);
  } catch (...) {
    finish(CurrentError());
  }
}

}  // namespace xiyi::analysis::heads
