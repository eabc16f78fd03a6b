#include <algorithm>

#include "analysis/task/extraction.h"
#include "analysis/task/framing.h"
#include "analysis/task/words/background.h"
#include "analysis/task/words/extraction.h"
#include "analysis/task/words/framing.h"

namespace xiyi::task {
namespace {

bool DropOpening(Phrase& clause) {
  return clause.DropPrefix(words::kLeadIn) || clause.DropPrefix(words::kLeadingSource);
}

// Whether `verb`, with all of `clause` that is `before` it, gives an instruction.
bool Instructs(const Phrase& clause, const Phrase& before, const Cut& verb, bool first) {
  Phrase lead = before;
  while (DropOpening(lead)) {
  }
  if (!verb.match.StartsWith(words::kFindVerb)) {
    const bool has_object =
        verb.after.StartsWith(words::kArticle) || verb.after.StartsWith(words::kIts) ||
        (first && !verb.after.empty() && !verb.after.StartsWith(words::kNoObject));
    return lead.empty() && (has_object || !before.empty());
  }
  if (lead.empty()) return true;
  return first && !lead.StartsWith(words::kEach) && !clause.StartsWith(words::kEach) &&
         !(verb.after.Text().empty() && lead.StartsWith(words::kWish)) &&
         !verb.after.key().starts_with("的") &&
         (!lead.Has(words::kListComma) || verb.match.StartsWith(words::kExtractVerb));
}

// A noun before the verb may look like one: "read the note and list …".
bool DropLeadingVerb(Phrase& clause, bool first) {
  constexpr int kMaxTries = 3;
  Phrase rest = clause;
  for (int tries = 0; tries < kMaxTries; ++tries) {
    const auto verb = rest.Find(words::kVerb);
    if (!verb) break;
    rest = verb->after;
    if (!Instructs(clause, clause.Through(verb->before), *verb, first)) continue;
    // "分析并提取".
    if (Phrase second = rest;
        second.DropPrefix(words::kLeadIn) && second.DropPrefix(words::kFindVerb)) {
      rest = second;
    }
    clause = rest;
    return true;
  }
  return false;
}

// "Which tools and libraries did they use?" asks for two things, so it cannot stay one question.
bool KeepListedThings(Phrase& question) {
  Phrase things = question.Before(words::kAuxiliary);
  if (!things.DropPrefix(words::kWhich) || !things.Has(words::kItemSeparator) ||
      things.Has(words::kQuestionWord) || !question.Has(words::kAuxiliary)) {
    return false;
  }
  question = things;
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
    if (const auto object = clause.Before(words::kListComma).Find(words::kObjectMark)) {
      clause = clause.After(object->match);
    } else if (!DropWish(clause)) {
      clause.DropPrefix(words::kPlease);
    }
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
    if (rest.empty() || rest.Is(words::kPlaceOnly) ||
        (rest.Has(words::kQuestionWord) && !rest.Has(words::kHasWhich)))
      return false;
    question = rest;
    return true;
  }
  return KeepListedThings(question);
}

void ErasePreamble(const Phrase& description) {
  std::vector<Piece> clauses = description.Split(words::kAnyBreak);
  const auto last_verb = description.FindLast(words::kFindVerb);
  // In "分析这段对话，找出…" the first verb only leads to the second.
  const auto leads_on = [&](const Phrase& clause) {
    return last_verb && WithoutLeadIn(clause).StartsWith(words::kLookVerb) &&
           !last_verb->before.After(clause).empty() && !clause.Has(words::kListComma);
  };
  Phrase object;
  bool only_scenes = true;
  const auto instruction = std::ranges::find_if(clauses, [&](const Piece& clause) {
    object = clause.text;
    const bool scene =
        (object.StartsWith(words::kContext) || leads_on(object)) && !object.Has(words::kFindVerb);
    // After a comma, "list price" is the next name.
    const bool first = only_scenes || clause.opener.key() != "," || object.Has(words::kFindVerb);
    only_scenes &= scene || object.Has(words::kSentenceWord);
    return !scene && (DropInstruction(object, first) || object.StartsWith(words::kEach));
  });
  if (instruction == clauses.end()) return;
  // "抽取财报数据，字段有…" names its topic first.
  if (const auto next = instruction + 1;
      next != clauses.end() && !object.empty() && !object.Has(words::kItemSeparator) &&
      !object.Has(words::kEachWord) && next->text.StartsWith(words::kFieldsFollow)) {
    Phrase(object).Erase();
  }
  // Otherwise the things asked for came first, as in "姓名，电话，都找出来".
  const bool object_follows =
      (instruction + 1 != clauses.end() && instruction->closer.key() != "!") ||
      (!object.empty() && !object.Is(words::kUmbrella) &&
       (!instruction->text.EndsWith(words::kTrailingVerb) || instruction->text.Has(words::kWish)));
  // An instruction with an object of its own, and no "also", does not go on from earlier items.
  const bool starts_afresh =
      !object.empty() && !instruction->text.StartsWith(words::kFurther) &&
      !instruction->text.StartsWith(words::kEach) &&
      (!instruction->text.EndsWith(words::kTrailingVerb) ||
       (instruction->text.StartsWith(words::kFreshRequest) && object.Has(words::kItemSeparator)));
  for (auto clause = clauses.begin(); clause != instruction; ++clause) {
    const Phrase& said = clause->text;
    const std::string_view closer = clause->closer.key();
    const bool names_things = clause->opener.key().size() > 1 || closer == "?" ||
                              said.Has(words::kListComma) || said.Has(words::kTagIntro);
    const bool is_prose = starts_afresh || closer != "," || said.Has(words::kSentenceWord) ||
                          said.StartsWith(words::kLeadingSource) || said.Has(words::kProse);
    const bool scene = (said.StartsWith(words::kContext) || leads_on(said)) &&
                       (object_follows || !said.Has(words::kAnyThere));
    if (scene || (object_follows && is_prose && !names_things)) {
      clause->text.Erase();
      if (!clause->closer.key().starts_with('\n')) clause->closer.Erase();
    }
  }
}

}  // namespace xiyi::task
