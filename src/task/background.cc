#include "task/background.h"

#include <algorithm>
#include <span>
#include <vector>

#include "task/words/background.h"
#include "task/words/classification.h"
#include "task/words/extraction.h"

namespace xiyi::task {
namespace {

using MutableClauses = std::span<Piece>;

bool HasList(const Phrase& said) {
  return said.Has(words::kItemSeparator) || said.Has(words::kAlternative);
}

bool ShowsClassification(const Phrase& said) {
  return said.Has(words::kClassifyCue) || said.Has(words::kChoiceCue) ||
         said.Has(words::kSeveralCue) || said.Has(words::kSentiment) || said.Has(words::kSecondJob);
}

// Whether the clause may name a label, or say something of one.
bool BearsOnLabels(const Piece& clause) {
  const Phrase& said = clause.text;
  return clause.opener.key() == ":" || clause.opener.key().size() > 1 ||
         clause.closer.key() == ":" || clause.closer.key() == "?" || HasList(said) ||
         said.Has(words::kFindVerb) || said.Has(words::kQuestionWord) ||
         said.Has(words::kYesNoCue) || said.Has(words::kEachWord) || said.Has(words::kTagIntro) ||
         said.Has(words::kBracket);
}

// The same, for what only a list of classes has.
bool BearsOnClasses(const Piece& clause, const Phrase& previous) {
  const Phrase& said = clause.text;
  return said.Has(words::kAssign) || said.Has(words::kMeans) || said.Has(words::kSubdivide) ||
         said.Has(words::kCatchAll) || said.Has(words::kDigits) || said.StartsWith(words::kGloss) ||
         said.StartsWith(words::kLeadingConjunction) || previous.Is(words::kNoFit) ||
         previous.StartsWith(words::kCondition) ||
         (clause.opener.key() == "," && said.Is(words::kDegree));
}

// "老板让我整理名单，…" and "We get lots of these. …", before a list.
void EraseOpening(MutableClauses clauses) {
  auto request = std::ranges::adjacent_find(clauses, [](const Piece& clause, const Piece& next) {
    const Phrase& said = clause.text;
    // A verb in the story is not the instruction, if one follows.
    const bool names = next.text.StartsWith(words::kFreshRequest) && !said.Has(words::kExtractVerb)
                           ? HasList(said)
                           : BearsOnLabels(clause);
    return !said.StartsWith(words::kNarration) || names || ShowsClassification(said);
  });
  if (request == clauses.end()) --request;
  if (request == clauses.begin()) return;
  const bool lists =
      clauses.end() - request > 2 || HasList(request->text.Through(clauses.back().text));
  if (lists) clauses.front().text.Through(request->opener).Erase();
}

// "…，明天就要" and "…. No markdown.", after a list.
void EraseClosing(const Phrase& description, MutableClauses clauses, TaskKind kind) {
  const auto list = std::ranges::find_if(clauses, HasList, &Piece::text);
  // Where labels have colons of their own, a comma goes on with an explanation.
  const bool explains = description.Count(words::kColon) > 1;
  for (auto clause = clauses.end() - 1; clause != clauses.begin(); --clause) {
    Phrase& said = clause->text;
    const bool follows_list = list < clause && (clause->opener.key() != "," || !explains);
    const bool follows_stop = clause->opener.key() == "!" && clause - clauses.begin() > 1;
    const bool is_talk =
        said.Is(words::kSignOff) || ((follows_list || follows_stop) && said.Has(words::kTalk) &&
                                     !said.StartsWith(words::kAnotherItem));
    const bool matters = kind == TaskKind::kClassify ? BearsOnClasses(*clause, (clause - 1)->text)
                                                     : ShowsClassification(said);
    if (!is_talk || matters || BearsOnLabels(*clause)) return;
    said.Erase();
    if (clause->opener.key() == ",") clause->opener.Erase();
  }
}

}  // namespace

void EraseBackground(const Phrase& description, TaskKind kind) {
  std::vector<Piece> clauses = description.Split(words::kAnyBreak);
  if (clauses.size() < 2) return;
  EraseClosing(description, clauses, kind);
  EraseOpening(clauses);
}

}  // namespace xiyi::task
