#include "task/framing.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "task/background.h"
#include "task/outline.h"
#include "task/words/background.h"
#include "task/words/classification.h"
#include "task/words/framing.h"

namespace xiyi::task {
namespace {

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
  Fail(ErrorCode::kInvalidArgument,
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

}  // namespace xiyi::task
