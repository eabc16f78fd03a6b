#pragma once

#include <functional>

#include "analysis/query.h"
#include "compute/nn/encoder.h"
#include "models/model.h"
#include "runtime/scheduling/job.h"

// Each model family is a prompt builder and a decoder around the same encoder. A job borrows its
// arguments, and leaves its answer in the query's findings.
namespace xiyi::analysis {

// One sequence to encode, and what to do with its rows.
struct Pass final : scheduling::Step {
  using Decode = std::function<void(const nn::Sequence& sequence, nn::Output output)>;

  Pass(const nn::Encoder* weights, nn::Sequence tokens, Decode decoder)
      : encoder(weights), sequence(std::move(tokens)), decode(std::move(decoder)) {}

  size_t Cost() const override { return sequence.size(); }
  bool Joins(const Step& first) const override {
    return encoder == static_cast<const Pass&>(first).encoder;
  }

  const nn::Encoder* encoder;
  nn::Sequence sequence;
  // Runs on the worker. A job's passes are decoded in the order in which it yielded them.
  Decode decode;
};

scheduling::Job Extract(const models::AdaptedModel& model, Query& query);
scheduling::Job Classify(const models::AdaptedModel& model, Query& query);

scheduling::Job Extract(const models::RexModel& model, Query& query);
scheduling::Job Classify(const models::RexModel& model, Query& query);

// Starts the job for the model's family and the query's kind.
inline scheduling::Job Analyse(const models::Model& model, Query& query) {
  const auto start = [&](const auto& weights) {
    return query.kind == TaskKind::kExtract ? Extract(weights, query) : Classify(weights, query);
  };
  return std::visit(start, model.weights);
}

}  // namespace xiyi::analysis
