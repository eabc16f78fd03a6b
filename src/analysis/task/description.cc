#include <algorithm>
#include <span>
#include <vector>

#include "analysis/task/class_rules.h"
#include "analysis/task/classification.h"
#include "analysis/task/extraction.h"
#include "analysis/task/framing.h"
#include "analysis/task/limits.h"
#include "analysis/task/subject.h"
#include "analysis/task/words/classification.h"
#include "analysis/task/words/extraction.h"
#include "analysis/task/words/framing.h"
#include "xiyi/task.h"

namespace xiyi {
namespace task {
namespace {

using Clauses = std::span<const Piece>;

// "Label it as A or B", but not "label people as PER and places as LOC".
bool LabelsWholeText(const Phrase& description) {
  const auto as = description.Find(words::kLabelAs);
  return as && description.Count(words::kTagIntro) <= 1 && !description.Has(words::kInTurn) &&
         !HasChoice(as->before.Through(as->match)) &&
         (HasChoice(as->after.Before(words::kComma)) || as->after.Has(words::kAlternative) ||
          as->after.StartsWith(words::kColon) || as->after.Count(words::kComma) > 1);
}

// Whether what follows the first clause reads as its options, and not as more of the same.
bool ListFollows(Clauses clauses) {
  const std::string_view closer = clauses.front().closer.key();
  if (clauses.size() < 2 || closer == ";") return false;
  const Phrase& next = clauses[1].text;
  if (next.Has(words::kQuestionWord) || next.Has(words::kFindVerb) || next.Has(words::kRemark)) {
    return false;
  }
  if (closer == ",") {
    return next.Has(words::kChoiceSeparator) || next.Has(words::kWeakSeparator) ||
           clauses[1].closer.key() == ":";
  }
  return HasChoice(next) || clauses.size() > 2;
}

// "识别意图：甲、乙", "这是哪种情况？甲、乙", "情感分析", "Is it …?".
bool OpensWithChoice(Clauses clauses) {
  const Piece& clause = clauses.front();
  Phrase head = clause.text.Before(words::kFinalBrackets);
  if (head.Has(words::kField) || head.Has(words::kEachPart)) return false;
  if (head.Has(words::kYesNoQuestion)) return !head.Has(words::kFindVerb);
  if (head.Has(words::kAlternative) && (head.Has(words::kBeVerb) || clause.closer.key() == "?") &&
      !head.Has(words::kQuestionWord) && !head.Has(words::kVerb)) {
    return true;
  }
  if (head.Has(words::kItemSeparator) && !head.Has(words::kQuestionWord)) return false;

  const std::string_view closer = clause.closer.key();
  const bool next_is_list = ListFollows(clauses);
  if (head.Has(words::kSentiment)) return next_is_list || closer != ",";
  const bool asks = head.Has(words::kQuestionWord) || head.EndsWith(words::kClassNoun);
  return asks && (next_is_list || ListInBracket(clause.text));
}

// A list with no instruction, which ends in "other" or in a polarity.
bool EndsLikeClasses(const Piece& clause) {
  const std::vector<Piece> names = clause.text.Split(words::kNameBreak);
  if (names.empty() || (names.size() == 1 && clause.opener.empty())) return false;
  const Phrase last = names.back().text.Before(words::kFinalBrackets);
  return last.Is(words::kCatchAll) || last.Is(words::kPolarity);
}

// Whether a description, its asides erased, asks for a choice among classes.
bool AsksForClass(const Phrase& description) {
  if (description.Has(words::kExtractVerb) || description.Has(words::kTakeOut)) return false;
  if (description.Has(words::kSeveralCue)) return true;
  // In "姓名、是否已婚" the later words are names.
  const Phrase opening = description.Before(words::kListComma);
  const auto cue = opening.Find(words::kClassifyCue);
  const auto find = opening.Find(words::kPlainFindVerb);
  if (find && (!cue || find->before.key().size() < cue->before.key().size())) {
    return description.Has(words::kFirmChoice) ||
           (description.Has(words::kClassesNamed) && !description.Has(words::kField)) ||
           (cue && cue->match.Is(words::kOpenQuestionCue));
  }
  if (cue || description.Has(words::kChoiceCue) || LabelsWholeText(description)) return true;

  const std::vector<Piece> clauses = description.Split(words::kAnyBreak);
  if (FindRules(clauses) && !description.Has(words::kFindVerb)) return true;
  if (clauses.size() > 1 && description.Has(words::kOrList) && !description.Has(words::kWants) &&
      !description.Has(words::kField) && description.Count(words::kColon) < 2) {
    return true;
  }
  const auto request = std::ranges::find_if(clauses, [](const Piece& clause) {
    return !clause.text.StartsWith(words::kContext) || clause.text.Has(words::kHeadingVerb);
  });
  if (request == clauses.end()) return false;
  return OpensWithChoice({request, clauses.end()}) ||
         (!description.Has(words::kField) && EndsLikeClasses(clauses.back()));
}

// Whether it lets a text have several classes. Asides count here.
bool AllowsSeveralClasses(const Phrase& description) {
  const auto says = [&](const Pattern& pattern) {
    return description.Has(pattern) ||
           std::ranges::any_of(description.Notes(), [&](std::string_view written) {
             const Phrase note(written, Syntax::kName);
             return note.Has(pattern) && note.Is(words::kHowMany);
           });
  };
  return says(words::kMulti) && !says(words::kSingle);
}

}  // namespace
}  // namespace task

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
    const Task read = task::ReadClassification(whole, multi);
    std::vector<Label> classes = read.labels();
    task::SetSubject(description, classes);
    return FromLabels(std::move(classes), read.kind(), read.multi());
  }
  if (said.Has(task::words::kExtractVerb) &&
      (said.Has(task::words::kSecondJob) ||
       task::WithoutLeadIn(said).StartsWith(task::words::kJudgeVerb))) {
    task::FailToUnderstand("it asks for an extraction and for something else; make that two tasks");
  }
  return FromLabels(task::ReadExtraction(said), TaskKind::kExtract);
}

}  // namespace xiyi
