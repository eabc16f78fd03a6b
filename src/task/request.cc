#include "task/request.h"

#include <algorithm>

#include "task/framing.h"
#include "task/words/extraction.h"
#include "task/words/framing.h"

namespace xiyi::task {
namespace {

bool DropOpening(Phrase& clause) {
  return clause.DropPrefix(words::kLeadIn) || clause.DropPrefix(words::kLeadingSource);
}

bool DropLeadingVerb(Phrase& clause, bool first) {
  const auto verb = clause.Find(words::kVerb);
  if (!verb) return false;
  Phrase lead = verb->before;
  while (DropOpening(lead)) {
  }
  if (!verb->match.StartsWith(words::kFindVerb)) {
    const bool has_object =
        verb->after.StartsWith(words::kArticle) || verb->after.StartsWith(words::kIts) ||
        (first && !verb->after.empty() && !verb->after.StartsWith(words::kNoObject));
    if (!lead.empty() || (!has_object && verb->before.empty())) return false;
  } else if (!lead.empty()) {
    if (!first || lead.StartsWith(words::kEach) || clause.StartsWith(words::kEach) ||
        (verb->after.Text().empty() && lead.StartsWith(words::kWish)) ||
        verb->after.key().starts_with("的") ||
        (lead.Has(words::kListComma) && !verb->match.StartsWith(words::kExtractVerb))) {
      return false;
    }
  }
  clause = verb->after;
  return true;
}

bool DropWish(Phrase& clause) {
  bool found = false;
  for (Phrase rest = clause;;) {
    if (rest.DropPrefix(words::kWish)) {
      clause = rest;
      found = true;
    } else if (!rest.DropPrefix(words::kLeadIn)) {
      return found;
    }
  }
}

}  // namespace

bool DropInstruction(Phrase& clause, bool first) {
  if (clause.DropSuffix(words::kTrailingVerb)) {
    // With no 把 before it, only a verb's own lead-in can be told from the start of a name.
    Phrase rest = clause;
    while (DropOpening(rest)) {
    }
    if (rest.empty()) clause = rest;
    if (!DropWish(clause)) clause.DropPrefix(words::kPlease);
    return true;
  }
  return DropLeadingVerb(clause, first) || DropWish(clause);
}

bool ReduceQuestion(Phrase& question) {
  Phrase rest = question;
  if (rest.DropSuffix(words::kAskingSuffix) ||
      (rest.DropPrefix(words::kAskingPrefix) && !rest.EndsWith(words::kDangling)) ||
      (rest.DropPrefix(words::kWhich) && rest.DropSuffix(words::kWhichSuffix)) ||
      (rest.StartsWith(words::kEach) && rest.Has(words::kHasWhich))) {
    if (rest.empty() || (rest.Has(words::kQuestionWord) && !rest.Has(words::kHasWhich)))
      return false;
    question = rest;
    return true;
  }
  return false;
}

void ErasePreamble(const Phrase& description) {
  std::vector<Piece> clauses = description.Split(words::kAnyBreak);
  Phrase object;
  const auto instruction = std::ranges::find_if(clauses, [&](const Piece& clause) {
    object = clause.text;
    const bool scene = object.StartsWith(words::kContext) && !object.Has(words::kFindVerb);
    // After a comma, "list price" is the next name.
    const bool first = clause.opener.key() != "," || object.Has(words::kFindVerb);
    return !scene && (DropInstruction(object, first) || object.StartsWith(words::kEach));
  });
  if (instruction == clauses.end()) return;
  // Otherwise the things asked for came first, as in "姓名，电话，都找出来".
  const bool object_follows =
      (instruction + 1 != clauses.end() && instruction->closer.key() != "!") ||
      (!object.empty() && !object.Is(words::kUmbrella) &&
       (!instruction->text.EndsWith(words::kTrailingVerb) || instruction->text.Has(words::kWish)));
  for (auto clause = clauses.begin(); clause != instruction; ++clause) {
    const Phrase& said = clause->text;
    const std::string_view closer = clause->closer.key();
    const bool names_things = clause->opener.key().size() > 1 || closer == "?" ||
                              said.Has(words::kListComma) || said.Has(words::kTagIntro);
    const bool is_prose = closer != "," || said.Has(words::kSentenceWord) ||
                          said.StartsWith(words::kLeadingSource) || said.Has(words::kProse);
    const bool scene =
        said.StartsWith(words::kContext) && (object_follows || !said.Has(words::kAnyThere));
    if (scene || (object_follows && is_prose && !names_things)) {
      clause->text.Erase();
      if (!clause->closer.key().starts_with('\n')) clause->closer.Erase();
    }
  }
}

}  // namespace xiyi::task
