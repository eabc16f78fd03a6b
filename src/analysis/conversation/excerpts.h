#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/memo.h"
#include "analysis/query.h"
#include "models/model.h"
#include "runtime/scheduling/job.h"

// The model reads a conversation an excerpt at a time. What it made of each is remembered, so a
// live chat that comes again with one more turn costs only its last excerpt.
namespace xiyi::analysis::conversation {

// A finding, with its label's index among its siblings, since another task has other addresses.
struct Kept {
  size_t label;
  Finding finding;
};

struct Memory {
  static constexpr size_t kBytes = size_t{16} << 20;

  Memo<std::vector<Kept>> spans{kBytes};
  LogitMemo logits{kBytes};
};

struct Excerpt {
  std::string text;
  // Top-level spans are looked for here. The rest is context.
  Span owned;
  std::vector<Finding> findings{};
};

// The same whenever the model would give an excerpt the same answer.
std::string FingerprintOf(const models::Model& model, const Query& query);

// Fills in each excerpt's findings. Each is read in one window of `window` bytes.
scheduling::Job ReadExcerpts(const models::Model& model, const Query& query, size_t window,
                             Memory& memory, std::vector<Excerpt>& excerpts);

}  // namespace xiyi::analysis::conversation
