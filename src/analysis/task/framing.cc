#include "analysis/task/framing.h"

#include <algorithm>
#include <span>
#include <utility>

#include "analysis/task/words/background.h"
#include "analysis/task/words/classification.h"
#include "analysis/task/words/extraction.h"
#include "analysis/task/words/framing.h"
#include "base/error.h"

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

// Erases the talk around a request: the clauses at either end that are sentences in their own
// right, and hold no list, no request and no rule. `kind` is what the description is read as.
void EraseBackground(const Phrase& description, TaskKind kind) {
  std::vector<Piece> clauses = description.Split(words::kAnyBreak);
  if (clauses.size() < 2) return;
  EraseClosing(description, clauses, kind);
  EraseOpening(clauses);
}

// "注意：…" to the end of its line, or with the numbered lines after it.
void EraseAdvice(const Phrase& description) {
  bool in_advice = false;
  bool first = true;
  for (Entry& entry : Outline(description)) {
    if (in_advice && entry.marked && !entry.text.Has(words::kCatchAll)) entry.text.Erase();
    if (entry.marked) continue;
    in_advice = false;
    for (Piece& sentence : entry.text.Split(words::kStop)) {
      if (sentence.text.Is(words::kOutputLine)) sentence.text.Erase();
      auto colon = sentence.text.Find(words::kColon);
      if (std::exchange(first, false) || !colon || !colon->before.Is(words::kAdviceHeading)) {
        continue;
      }
      in_advice = colon->after.empty();
      const bool names_class = colon->after.Has(words::kCatchAll);
      colon->before.Through(names_class ? colon->match : sentence.text).Erase();
    }
  }
}

}  // namespace

void FailToUnderstand(std::string_view reason) {
  Invalid(
      "cannot understand the task: {}. Write it like \"提取人名、公司和日期\", "
      "\"提取每个人物的职位和年龄\" or \"分类为：甲类、乙类、其他\" (in English, \"Extract names "
      "and "
      "dates\" or \"Classify as A, B or other\"), or give a JSON schema",
      reason);
}

std::string Quoted(const Phrase& phrase) {
  constexpr size_t kMaxShownBytes = 90;
  const std::string written = phrase.Verbatim();
  size_t end = 0;
  while (end < std::min(written.size(), kMaxShownBytes)) end += text::Decode(written, end).size;
  return Formatted("\"{}{}\"", written.substr(0, end), end < written.size() ? "…" : "");
}

void EraseAsides(Phrase& description, TaskKind kind) {
  description.EraseAll(words::kBackgroundSection);
  EraseAdvice(description);
  for (Piece& clause : description.Split(words::kAnyBreak)) {
    Phrase& said = clause.text;
    if (auto title = said.Find(words::kBracket);
        title && title->before.empty() && !title->after.empty() &&
        Phrase(title->match.Notes().front(), Syntax::kName).Is(words::kSectionTitle)) {
      title->match.Erase();
      said = said.Trimmed();
    }
    if (Phrase kept = said; kept.DropSuffix(words::kSoftener)) {
      said.After(kept).Erase();
      said = kept;
    }
    const bool opens_sentence = clause.opener.key() != "," && clause.opener.key() != ":";
    const bool heads_list = clause.closer.key() == ":";
    const bool names_class =
        said.EndsWith(words::kCatchAll) ||
        (kind == TaskKind::kClassify && (said.EndsWith(words::kQuotedClass) ||
                                         said.Through(description).StartsWith(words::kFallback)));
    if ((!heads_list && said.StartsWith(words::kAside) && !names_class) ||
        (opens_sentence && said.Is(words::kAsideSentence) && clause.closer.key() != "," &&
         !clause.opener.key().starts_with('\n'))) {
      said.Erase();
      continue;
    }
    if (!said.Has(words::kFormat)) continue;
    said.EraseAll(words::kFormat);
    if (Phrase kept = said; kept.DropSuffix(words::kBareOutput)) said.After(kept).Erase();
  }
  EraseBackground(description, kind);
  description = description.Trimmed();
}

Phrase WithoutLeadIn(Phrase clause) {
  while (clause.DropPrefix(words::kLeadIn)) {
  }
  return clause;
}

bool IsAscii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

const words::Implied& ImpliedLabels(const Phrase& description) {
  return IsAscii(description.key()) ? words::kImpliedEnglish : words::kImpliedChinese;
}

std::vector<Entry> Outline(const Phrase& text) {
  using Rank = std::pair<size_t, int>;
  std::vector<Entry> entries;
  std::vector<std::pair<Rank, size_t>> open;
  for (const Piece& line : text.Split(words::kLineBreak)) {
    const std::string_view opener = line.opener.key();
    const int mark = opener.ends_with(kBulletMark) ? 2 : opener.ends_with(kNumberMark) ? 1 : 0;
    const Rank rank{opener.empty() ? 0 : line.opener.Indentation() + 1, mark};
    while (!open.empty() && open.back().first >= rank) open.pop_back();
    entries.push_back({line.text, mark != 0});
    if (!open.empty()) {
      entries.back().parent = open.back().second;
      entries.back().indented = rank.first > std::max<size_t>(open.back().first.first, 1);
    }
    open.emplace_back(rank, entries.size() - 1);
  }
  return entries;
}

}  // namespace xiyi::task
