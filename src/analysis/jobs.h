#pragma once

#include "analysis/pass.h"
#include "analysis/query.h"
#include "models/model.h"
#include "runtime/scheduling/job.h"

// Each model family is a prompt builder and a decoder around the same encoder. A job borrows its
// arguments, and leaves its answer in the query's findings.
namespace xiyi::analysis {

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
