#include "analysis/task/classification.h"
#include "analysis/task/extraction.h"
#include "analysis/task/framing.h"
#include "analysis/task/kind.h"
#include "analysis/task/limits.h"
#include "analysis/task/words/framing.h"
#include "xiyi/task.h"

namespace xiyi {

Task Task::FromDescription(std::string_view description) {
  task::CheckText("the task description", description, task::kMaxDescriptionBytes);
  task::Phrase said(description);
  if (said.empty()) task::FailToUnderstand("the description is empty");
  if (task::WithoutLeadIn(said).StartsWith(task::words::kOtherJob)) {
    task::FailToUnderstand("a task extracts words from a text or classifies it, and writes none");
  }

  task::EraseAsides(said, TaskKind::kExtract);
  if (task::AsksForClass(said)) {
    task::Phrase whole(description);
    const bool multi = task::AllowsSeveralClasses(whole);
    task::EraseAsides(whole, TaskKind::kClassify);
    return task::ReadClassification(whole, multi);
  }
  if (said.Has(task::words::kExtractVerb) &&
      (said.Has(task::words::kSecondJob) ||
       task::WithoutLeadIn(said).StartsWith(task::words::kJudgeVerb))) {
    task::FailToUnderstand("it asks for an extraction and for something else; make that two tasks");
  }
  return FromLabels(task::ReadExtraction(said), TaskKind::kExtract);
}

}  // namespace xiyi
