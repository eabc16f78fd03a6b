#include "analysis/task/classification.h"

#include <algorithm>
#include <span>
#include <utility>

#include "analysis/task/class_rules.h"
#include "analysis/task/framing.h"
#include "analysis/task/words/classification.h"
#include "analysis/task/words/extraction.h"

namespace xiyi::task {
namespace {

using Clauses = std::span<const Piece>;

bool OpensRequest(const Piece& clause) {
  const Phrase start = clause.text.Before(words::kListComma);
  if (start.StartsWith(words::kCondition) || start.StartsWith(words::kOtherwise)) return false;
  if (start.Has(words::kClassifyCue) || start.Has(words::kLabelAs)) return true;
  if (start.StartsWith(words::kContext)) return false;
  const bool heads = start.key() == clause.text.key() &&
                     (clause.closer.key() != "," || start.Has(words::kQuestionWord) ||
                      !start.Is(words::kClassNoun));
  return start.Has(words::kSentiment) || start.StartsWith(words::kSubject) ||
         WithoutLeadIn(start).StartsWith(words::kHeadingVerb) ||
         (heads && (start.Before(words::kFinalBrackets).EndsWith(words::kClassNoun) ||
                    start.Has(words::kQuestionWord) || start.Has(words::kMulti)));
}

// Whether the first clause speaks about the task, as opposed to naming classes.
bool IsHeading(Clauses clauses) {
  const Piece& clause = clauses.front();
  const Phrase start = clause.text.Before(words::kChoiceSeparator);
  const bool is_list = start.key().size() != clause.text.key().size();
  if (clause.opener.key().size() > 1) return false;
  if (clause.closer.key() == ":" && !is_list) {
    Phrase noun = start;
    noun.PeelSuffixes(words::kBracket);
    if (noun.EndsWith(words::kClassNoun) || start.Has(words::kPlaceholder)) return true;
    // A class with a colon after it is one of several such.
    constexpr size_t kLookAhead = 12;
    const Clauses later = clauses.subspan(std::min<size_t>(2, clauses.size()));
    const bool has_fellow =
        std::ranges::any_of(later.first(std::min(kLookAhead, later.size())),
                            [](const Piece& other) { return other.closer.key() == ":"; });
    const bool before_class = clauses.size() > 1 && clauses[1].closer.key() == ":";
    if (clause.opener.key() == "," && (!has_fellow || before_class)) return true;
  }
  // "内容审核，通过或不通过": the classes are the list that follows.
  if (!is_list && clause.closer.key() == "," && clauses.size() > 1 && HasChoice(clauses[1].text)) {
    constexpr size_t kMinTitleLength = 4;
    const auto intro = clauses[1].text.Before(words::kChoiceSeparator).Find(words::kStrongIntro);
    if (intro || (clause.opener.empty() && start.Count(words::kCharacter) >= kMinTitleLength))
      return true;
  }
  // One of the rules "…的标记为甲，…的标记为乙".
  if (!is_list && clauses.size() > 1 && start.Has(words::kAssign) &&
      clauses[1].text.Has(words::kAssign) && !clauses[1].text.StartsWith(words::kOtherwise)) {
    return false;
  }
  if (clause.text.StartsWith(words::kStrongIntro)) return true;
  const auto intro = start.Find(words::kStrongIntro);
  const Phrase order = WithoutLeadIn(start);
  return (intro && !intro->before.StartsWith(words::kCondition)) || start.Has(words::kWhether) ||
         start.Has(words::kWhichOne) || order.StartsWith(words::kJudgeVerb) ||
         order.StartsWith(words::kContext) || start.StartsWith(words::kClassRemark);
}

// "这条评论好评还是差评" marks no start, so the first class is taken to be as long as the second.
Phrase AfterSubject(const Phrase& clause, const Phrase& second) {
  const Phrase first = clause.Before(words::kChoiceSeparator);
  const bool english = IsAscii(clause.key());
  const Pattern& unit = english ? words::kWord : words::kCharacter;
  Phrase model = second.Before(words::kChoiceSeparator).Before(words::kBracket);
  // "合格还是不合格".
  if (Phrase affirmed = model;
      affirmed.DropPrefix(words::kNot) && first.key().ends_with(affirmed.key())) {
    model = affirmed;
  }
  Phrase rest = first;
  for (size_t extra = first.Before(words::kBracket).Count(unit), kept = model.Count(unit);
       extra > std::max<size_t>(kept, 1); --extra) {
    rest = rest.Find(unit)->after;
  }
  return rest.Through(clause);
}

// The part of a heading from its first class on, if it has one.
std::optional<Phrase> ListInHeading(Clauses clauses) {
  const Phrase& clause = clauses.front().text;
  const bool before_colon = clauses.front().closer.key() == ":";
  const bool runs_on = clauses.front().closer.key() == "," && clauses.size() > 1 &&
                       !IsHeading(clauses.subspan(1)) &&
                       !clauses[1].text.StartsWith(words::kFallback);
  const Phrase start = clause.Before(words::kChoiceSeparator);
  const auto from = [&](const Cut& intro) -> std::optional<Phrase> {
    Phrase rest = clause.After(intro.match);
    rest.DropPrefix(words::kScaleIntro);
    rest.DropPrefix(words::kListOpening);
    if (rest.Before(words::kChoiceSeparator).Before(words::kBracket).Has(words::kPlaceholder) &&
        !rest.Has(words::kListComma)) {
      return std::nullopt;
    }
    const bool is_list = HasChoice(rest) || rest.key() == "(" || (runs_on && !rest.empty());
    return is_list ? std::optional(rest) : std::nullopt;
  };

  auto intro = start.FindLast(words::kStrongIntro);
  if (!intro) intro = clause.Find(words::kStrongIntro);
  if (intro) {
    if (auto list = from(*intro)) return list;
  }
  const bool has_choice = start.key().size() != clause.key().size();
  if (!HasChoice(clause) && clause.EndsWith(words::kClassifyCue)) return std::nullopt;
  // "是否包含广告或辱骂" has the answers yes and no.
  if (clause.Has(words::kYesNoCue) && !clause.Has(words::kListComma) && !runs_on)
    return std::nullopt;
  if (before_colon && !clause.Has(words::kFirmChoice)) return std::nullopt;
  const auto weak = start.Before(words::kBracket).FindLast(words::kWeakIntro);
  if (weak && (!weak->before.empty() || !weak->match.Is(words::kYesNoVerb))) {
    if (auto list = from(*weak)) return list;
  }
  const bool has_subject =
      WithoutLeadIn(start).StartsWith(words::kHeadingVerb) || start.StartsWith(words::kSubject);
  if (has_subject && has_choice) {
    return AfterSubject(clause, clause.Find(words::kChoiceSeparator)->after);
  }
  if (runs_on && IsAscii(start.key()) &&
      (start.StartsWith(words::kYesNoQuestion) || start.Has(words::kWhether)))
    return AfterSubject(clause, clauses[1].text);
  return std::nullopt;
}

// From the first class to the end of the description.
std::optional<Phrase> FindList(const Phrase& description, Clauses clauses, bool first_is_heading) {
  std::optional<Phrase> bracket;
  for (Clauses rest = clauses; !rest.empty(); rest = rest.subspan(1)) {
    const Piece& clause = rest.front();
    const bool first = rest.size() == clauses.size();
    if (!(first && first_is_heading) && !IsHeading(rest)) {
      if (bracket && clause.opener.key() != ":" && !clause.opener.key().starts_with('\n')) break;
      const bool own_line = clause.opener.key().starts_with('\n');
      return (own_line ? clause.opener : clause.text).Through(description);
    }
    if (const auto list = ListInHeading(rest)) return list->Through(description);
    if (!bracket) bracket = ListInBracket(clause.text);
  }
  return bracket;
}

// The clause at which to start looking for the classes, or the end.
Clauses::iterator FindHeading(const Phrase& description, Clauses clauses) {
  auto heading = std::ranges::find_if(clauses, OpensRequest);
  if (heading == clauses.end() && description.Count(words::kColon) == 1) {
    heading = std::ranges::adjacent_find(
        clauses, [](const Piece&, const Piece& next) { return next.opener.key() == ":"; });
  }
  if (heading != clauses.end() ||
      !(description.Has(words::kChoiceCue) || description.Has(words::kBeVerb))) {
    return heading;
  }
  return std::ranges::find_if(clauses, [](const Piece& clause) {
    const Phrase start = clause.text.Before(words::kChoiceSeparator);
    return start.Has(words::kWeakIntro) && !start.StartsWith(words::kContext) &&
           !start.StartsWith(words::kCondition) && !start.Has(words::kAssign);
  });
}

std::vector<Label> FindListedClasses(const Phrase& description, Clauses clauses) {
  const bool two_levels = description.Has(words::kTwoLevels);
  const auto read = [&](Clauses from, bool first_is_heading) {
    const auto list = FindList(description, from, first_is_heading);
    return list ? ReadClasses(*list, two_levels) : std::vector<Label>();
  };
  const auto heading = FindHeading(description, clauses);
  std::vector<Label> classes = read({heading, clauses.end()}, true);
  // The classes may come before the instruction, or stand without one.
  if (classes.size() < 2 && heading != clauses.begin()) classes = read(clauses, false);
  return classes;
}

// Rules give the classes, unless they only add to a list before them.
std::vector<Label> FindClasses(const Phrase& description, Clauses clauses) {
  const auto rules = FindRules(clauses);
  if (!rules || (*rules > 0 && FindListedClasses(description.Through(clauses[*rules - 1].text),
                                                 clauses.first(*rules))
                                       .size() > 1)) {
    return FindListedClasses(description, clauses);
  }
  const Piece& first = clauses[*rules];
  const bool own_line = first.opener.key().starts_with('\n');
  return ReadClasses((own_line ? first.opener : first.text).Through(description), false);
}

// What a yes would affirm.
std::optional<std::string> YesNoQuestion(Clauses clauses) {
  for (const Piece& clause : clauses) {
    Phrase claim = clause.text.Before(words::kFinalBrackets);
    const auto whether = claim.Find(words::kWhether);
    if (!whether && !claim.Has(words::kYesNoQuestion)) continue;
    if (whether) claim = whether->after;
    claim.DropSuffix(words::kYesNoEnd);
    if (const auto copula = claim.Find(words::kCopula); copula && !whether) claim = copula->after;
    if (!claim.empty()) return claim.Text();
  }
  return std::nullopt;
}

// "是" alone tells the model nothing, so it gets the claim, and "否" wins when that does not hold.
void GiveMeaning(std::vector<Label>& answers, const std::string& claim) {
  const auto find = [&](const Pattern& pattern) {
    return std::ranges::find_if(answers, [&](const Label& answer) {
      // As in "是的话输出甲".
      const std::string& said = answer.description.empty() ? answer.name : answer.description;
      return Phrase(said, Syntax::kName).Is(pattern);
    });
  };
  const auto yes = find(words::kYes);
  const auto no = find(words::kNo);
  if (yes == answers.end() || no == answers.end()) return;
  yes->description = yes->name == claim ? "" : claim;
  no->description.clear();
  no->catch_all = std::ranges::none_of(answers, &Label::catch_all);
}

std::vector<Label> Named(std::span<const std::string_view> names) {
  std::vector<Label> labels;
  for (const std::string_view name : names) labels.push_back({std::string(name)});
  return labels;
}

// "可多选" and "pick one", as a clause or a bracket of their own.
void EraseHowMany(const Phrase& description) {
  for (Piece& clause : description.Split(words::kAnyBreak)) {
    for (Phrase rest = clause.text; auto bracket = rest.Find(words::kBracket);
         rest = bracket->after) {
      if (Phrase(bracket->match.Notes().front()).Is(words::kHowMany)) bracket->match.Erase();
    }
    if (Phrase name = clause.text;
        !clause.opener.empty() && name.DropSuffix(words::kOnlyHowMany) && !name.empty()) {
      clause.text.After(name).Erase();
      continue;
    }
    const bool may_head = clause.opener.empty() &&
                          !(clause.closer.key() == "," && clause.text.Is(words::kOnlyHowMany));
    if (!may_head && clause.text.Is(words::kHowMany) && !clause.text.Has(words::kAlternative) &&
        !(clause.closer.key() == "," && clause.text.Has(words::kStrongIntro))) {
      clause.text.Erase();
    }
  }
}

}  // namespace

bool HasChoice(const Phrase& phrase) {
  return phrase.Has(words::kChoiceSeparator) || phrase.Has(words::kConjunction) ||
         phrase.Has(words::kWeakSeparator) || phrase.StartsWith(words::kScale) ||
         phrase.Is(words::kRunTogether);
}

std::optional<Phrase> ListInBracket(const Phrase& clause) {
  for (const std::string_view written : clause.Notes()) {
    Phrase note(written);
    if (const auto colon = note.Find(words::kColon);
        colon && !HasChoice(colon->before) && !colon->after.Has(words::kColon)) {
      note = colon->after;
    }
    note.DropPrefix(words::kExampleIntro);
    if (HasChoice(note) || note.Split(words::kAnyBreak).size() > 1) return note;
  }
  return std::nullopt;
}

Task ReadClassification(const Phrase& description, bool multi) {
  EraseHowMany(description);
  const std::vector<Piece> pieces = description.Split(words::kAnyBreak);
  const Clauses clauses = pieces;
  std::vector<Label> classes = ReadRating(description);
  if (classes.empty()) classes = FindClasses(description, clauses);

  const std::optional<std::string> claim = YesNoQuestion(clauses);
  const bool listed = classes.size() > 1 || (classes.size() == 1 && !classes[0].children.empty());
  if (!listed && claim) {
    classes = Named(ImpliedLabels(description).answers);
  } else if (!listed && description.Has(words::kSentiment)) {
    classes = Named(ImpliedLabels(description).sentiments);
  } else if (!listed) {
    FailToUnderstand("it asks for a class, but does not list two or more to choose from");
  }
  if (!listed) AppendFallback(description, classes);
  if (std::ranges::none_of(classes, &Label::catch_all))
    AppendBracketedFallback(description, classes);
  if (claim) GiveMeaning(classes, *claim);
  // "是否涉及甲、乙、丙" asks about each.
  multi |= listed && classes.size() > 2 && description.Has(words::kContains);
  return Task::FromLabels(std::move(classes), TaskKind::kClassify, multi);
}

}  // namespace xiyi::task
