#pragma once

#include "runtime/generation/generator.h"

namespace xiyi::generation {

// A decoder on this machine's CPU, with continuous batching.
class LocalGenerator final : public Generator {
 public:
  // Downloads and packs the model if need be. Throws Error. Steps are timed with `step_clock`.
  explicit LocalGenerator(const TranslatorConfig& config,
                          std::function<Clock::time_point()> step_clock = Clock::now);
  ~LocalGenerator() override;

  const std::string& name() const override;
  std::string root() const override;
  size_t CountTokens(std::string_view text) const override;
  Counts counts() const override;
  void Submit(Request request, Done done) override;
  void Close() override;

  // Throws Error(kInvalidArgument) for an id that the model does not have. Special tokens are left
  // out.
  std::string Decode(std::span<const int32_t> ids) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace xiyi::generation
