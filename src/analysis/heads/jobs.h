#pragma once

#include "analysis/heads/request.h"
#include "analysis/pass.h"

// What the head of a user's own model makes of one text. A job borrows its arguments.
namespace xiyi::analysis::heads {

// A long text is read in windows. Where one label applies, and in a regression, their scores are
// averaged, each weighted by the tokens that it owns. A label that is judged alone gets its
// highest. Of a pair the longer half is read so, and each window has the other beside it.
scheduling::Job Classify(const Request& request, Input input, Prediction& prediction);

// A word has the tag of its first token, in the window that owns that token.
scheduling::Job Extract(const Request& request, Input input, Prediction& prediction);

scheduling::Job Embed(const Request& request, Input input, Prediction& prediction);
scheduling::Job Rerank(const Request& request, Input input, Prediction& prediction);

inline scheduling::Job Predict(const Request& request, Input input, Prediction& prediction) {
  constexpr std::array kJobs = {&Classify, &Extract, &Embed, &Rerank};
  return kJobs[static_cast<size_t>(request.job)](request, input, prediction);
}

}  // namespace xiyi::analysis::heads
