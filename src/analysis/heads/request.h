#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/heads/tags.h"
#include "models/fine_tuned_model.h"

namespace xiyi::analysis::heads {

enum class JobKind { kClassify, kExtract, kEmbed, kRerank };

// Of a query or a prompt, which is read again with every text of its call.
inline constexpr size_t kMaxSharedBytes = 64 << 10;

// What the texts of one call share.
struct Request {
  // The model and kernels are borrowed. Throws if no text could run so, saying what the model can
  // do instead.
  Request(const models::FineTunedModel& weights, const kernels::Kernels& arithmetic, JobKind kind,
          PredictOptions chosen, std::string_view asked = {});

  const models::FineTunedModel& model;
  const kernels::Kernels& kernels;
  const JobKind job;
  const PredictOptions options;

  std::vector<Tag> tags;  // To extract: one for each label.
  std::string prompt;     // To embed.
  size_t unpooled = 0;    // How many of a sequence's first tokens are left out of its vector.
  std::vector<text::Token> query;  // To rerank.
};

// One text, which is borrowed.
struct Input {
  std::string_view text;
  std::optional<std::string_view> pair{};
};

// Throws Error(kLimitExceeded) if `what` has more tokens than `room` and may not be cut.
void CheckCut(const Request& request, std::string_view what, size_t tokens, size_t room);

}  // namespace xiyi::analysis::heads
