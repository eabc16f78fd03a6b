#include "analysis/conversation/excerpts.h"

#include <list>

#include "analysis/jobs.h"
#include "base/format.h"
#include "models/hub/sha256.h"

namespace xiyi::analysis::conversation {
namespace {

// Enough to fill batches, and few enough that a long meeting's memory stays small.
constexpr size_t kExcerptsAtOnce = 16;

const std::vector<Label>& SiblingsOf(const Finding& finding, const std::vector<Finding>& all,
                                     const Task& task) {
  return finding.parent == kNoParent ? task.labels() : all[finding.parent].label->children;
}

void Remember(std::string key, const std::vector<Finding>& findings, const Task& task,
              Memory& memory) {
  auto kept = std::make_shared<std::vector<Kept>>();
  size_t bytes = 0;
  for (const Finding& finding : findings) {
    kept->push_back(
        {static_cast<size_t>(finding.label - SiblingsOf(finding, findings, task).data()), finding});
    bytes += sizeof(Kept) + finding.value.text.size();
  }
  memory.spans.Keep(std::move(key), std::move(kept), bytes);
}

std::vector<Finding> Recalled(const std::vector<Kept>& kept, const Task& task) {
  std::vector<Finding> findings;
  findings.reserve(kept.size());
  for (const auto& [label, finding] : kept) {
    findings.push_back(finding);
    findings.back().label = &SiblingsOf(finding, findings, task)[label];
  }
  return findings;
}

struct Underway {
  Underway(const models::Model& model, const Query& whole, size_t window, Excerpt& part,
           std::string hash)
      : excerpt(part),
        key(std::move(hash)),
        query(whole.About(part.text)),
        job(Analyse(model, query)) {
    query.in_conversation = true;
    query.owned = part.owned;
    query.extract_window = std::max(window, part.text.size());
    query.options.top = 0;
  }

  Excerpt& excerpt;
  std::string key;
  Query query;
  scheduling::Job job;
};

}  // namespace

std::string FingerprintOf(const models::Model& model, const Query& query) {
  const auto day = query.today ? std::chrono::sys_days(*query.today).time_since_epoch().count() : 0;
  return hub::Sha256(Formatted("{} {} {} {} {} {}", model.version, query.task.ToJson(),
                               query.options.threshold.value_or(-1), query.options.top,
                               query.today.has_value(), day));
}

scheduling::Job ReadExcerpts(const models::Model& model, const Query& query, size_t window,
                             Memory& memory, std::vector<Excerpt>& excerpts) {
  const std::string fingerprint = FingerprintOf(model, query);
  std::list<Underway> underway;
  for (auto next = excerpts.begin(); next != excerpts.end() || !underway.empty();) {
    for (; next != excerpts.end() && underway.size() < kExcerptsAtOnce; ++next) {
      std::string key = hub::Sha256(
          Formatted("{} {} {} {}", fingerprint, next->owned.begin, next->owned.end, next->text));
      if (const auto kept = memory.spans.Find(key)) {
        next->findings = Recalled(*kept, query.task);
      } else {
        underway.emplace_back(model, query, window, *next, std::move(key));
      }
    }
    for (Underway& one : underway) {
      while (const std::unique_ptr<scheduling::Step> step = one.job.Advance()) {
        co_yield static_cast<Pass&>(*step);
      }
      if (!one.job.done()) continue;
      Remember(std::move(one.key), one.query.findings, query.task, memory);
      one.excerpt.findings = std::move(one.query.findings);
    }
    underway.remove_if([](const Underway& one) { return one.job.done(); });
    if (!underway.empty()) co_yield scheduling::AwaitSteps();
  }
}

}  // namespace xiyi::analysis::conversation
