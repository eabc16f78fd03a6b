#include "service/provenance.h"

#include <string>

#include "analysis/conversation/conversation.h"
#include "analysis/learning/learner.h"
#include "analysis/query.h"

namespace xiyi::service {

bool IsByModelLabelledExample(const Analyses& analyses, size_t text, size_t task) {
  if (analyses.outcomes.empty() || analyses.Of(text, task).answered_by != Answerer::kExample) {
    return false;
  }
  const BoundTask& bound = analyses.tasks[task];
  std::string judged(analyses.texts[text].value_or(""));
  if (analysis::IsConversation(bound.options)) {
    judged = analysis::conversation::Spoken(judged, bound.options.speaker);
  }
  const Example* example = bound.learner->EqualTo(judged);
  return example != nullptr && example->model_labelled;
}

}  // namespace xiyi::service
