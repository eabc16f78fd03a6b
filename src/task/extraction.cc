#include "task/extraction.h"

#include <algorithm>
#include <span>
#include <utility>

#include "task/framing.h"
#include "task/item_reader.h"
#include "task/naming.h"
#include "task/outline.h"
#include "task/request.h"
#include "task/words/extraction.h"
#include "task/words/framing.h"

namespace xiyi::task {
namespace {

using Node = LabelTree::Node;
using Clauses = std::span<const Piece>;

bool IsList(const Phrase& phrase) { return phrase.Has(words::kItemSeparator); }

// What joins the first clause to the second.
Phrase JointAfter(Clauses clauses) {
  return clauses.size() > 1 ? clauses[1].opener : clauses[0].closer;
}

// A colon, "including" or "such as".
bool Introduces(const Phrase& joint) { return !joint.empty() && joint.key() != ","; }

// Reads the sentences of one line, and settles what each clause is: items, a heading for the
// items after it, a tag, an explanation, examples or advice.
class LineReader {
 public:
  LineReader(Findings& findings, Node base) : found_(findings), items_(findings, base) {}

  // Returns the label that the lines under this one belong to.
  Node Read(const Entry& line, bool has_sublist) {
    const std::vector<Piece> sentences = line.text.Split(words::kStop);
    for (const Piece& sentence : sentences) {
      if (!items_.open() && (!under_colon_ || sentence.opener.key() != ";")) {
        items_.Restart();
        under_colon_ = false;
      }
      is_item_ = line.marked && &sentence == &sentences.front();
      has_sublist_ = has_sublist && &sentence == &sentences.back();
      ReadSentence(sentence);
    }
    if (!items_.open() && !under_colon_) items_.Restart();
    return items_.scope();
  }

 private:
  void ReadSentence(const Piece& sentence) {
    Phrase said = sentence.text;
    if (sentence.closer.key() == "?") said = said.Through(sentence.closer);
    if (ReadQuestions(said)) return;
    said.DropSuffix(words::kStop);
    ReadRequest(said);
  }

  // Returns false if `said` is not a question, or only a polite way to give an instruction.
  bool ReadQuestions(Phrase& said) {
    const bool asks = said.DropPrefix(words::kQuestionIntro) || said.key().ends_with('?') ||
                      said.Has(words::kQuestionWord);
    if (Phrase request = said; !asks || said.Has(words::kColon) || said.Has(words::kFindVerb) ||
                               DropInstruction(request, true)) {
      return false;
    }
    found_.instructed = true;
    if (auto comma = said.Find(words::kComma); comma && comma->before.Is(words::kPlaceOnly)) {
      said = comma->after;
    }
    for (const Piece& question : said.Split(words::kQuestionBreak)) {
      Phrase things = question.text;
      things.DropSuffix(words::kStop);
      if (ReduceQuestion(things)) {
        ReadRequest(things);
      } else if (!things.empty()) {
        items_.AddQuestion(question.text);
      }
    }
    return true;
  }

  void ReadRequest(Phrase said) {
    auto respective = said.Find(words::kRespectiveTags);
    if (!respective && said.DropSuffix(words::kRespectively)) {
      respective = said.FindLast(words::kTagIntro);
    }
    if (respective) said = respective->before;

    items_.BeginList(said);
    const std::vector<Piece> clauses = said.Split(words::kClauseBreak);
    for (Clauses rest = clauses; !rest.empty(); is_item_ = false) {
      const bool first = rest.size() == clauses.size();
      if (IsRemark(rest.front())) {
        rest = rest.subspan(first ? rest.size() : 1);
      } else {
        rest = rest.subspan(ReadClause(rest, first));
      }
    }
    if (respective) items_.ApplyTags(respective->after);
  }

  bool IsRemark(const Piece& clause) const {
    const Phrase& said = clause.text;
    return !found_.tree.empty() && !is_item_ && !Introduces(clause.opener) &&
           said.Has(words::kRemark) &&
           (said.StartsWith(words::kRemark) ||
            !(said.Has(words::kListComma) || said.Has(words::kFindVerb))) &&
           !said.Has(words::kTagByMeans);
  }

  // Reads the first of `clauses` and any that only explain it, and returns how many that was.
  size_t ReadClause(Clauses clauses, bool first) {
    Phrase clause = clauses.front().text;
    if (!found_.tree.empty() && !is_item_ && clauses.front().opener.key() == "," &&
        (clause.StartsWith(words::kTagIntro) || clause.StartsWith(words::kTagByMeans))) {
      if (const Phrase tags = TakeTags(clause); !tags.empty()) items_.ApplyTags(tags);
      return 1;
    }
    const bool may_be_first =
        !is_item_ &&
        (found_.tree.empty() ? !found_.instructed : first && clause.Has(words::kFindVerb));
    const bool instructed = DropInstruction(clause, may_be_first);
    found_.instructed |= instructed;
    if (instructed) ReduceQuestion(clause);
    clause.DropPrefix(words::kAnyThere);
    if (instructed && !items_.open()) items_.Restart();
    if (clauses.front().opener.key() == ",") items_.PassComma(clause);
    if (instructed || first) clause.DropPrefix(words::kLeadingSource);

    const Phrase joint = JointAfter(clauses);
    const bool introduces = Introduces(joint) || (has_sublist_ && clauses.size() == 1);
    if (!introduces) {
      items_.Read(clause, {.whole = is_item_, .alone = clauses.size() == 1, .first = first});
      return 1;
    }
    const Clauses next = clauses.subspan(1);
    if (IsHeading(clause, instructed, next)) {
      found_.instructed = true;
      return 1;
    }
    const bool added = items_.Read(clause, {.whole = is_item_, .first = first, .introduces = true});
    if (!added) {
      under_colon_ |= items_.open();
      return 1;
    }
    return 1 + ReadElaboration(joint, next);
  }

  // "提取合同信息：…" asks for what follows, and not for 合同信息.
  bool IsHeading(const Phrase& clause, bool instructed, Clauses next) const {
    if (!found_.tree.empty() || is_item_ || clause.Has(words::kEachWord)) return false;
    if (IsIdentifier(clause.Text())) return false;
    if (!found_.instructed && clause.Has(words::kSentenceWord)) return true;
    if (IsList(clause)) return false;
    if (clause.Has(words::kFieldSuffix) && (next.empty() || found_.one_colon)) return true;
    if (next.empty()) return instructed;
    if (!instructed || next.front().opener.StartsWith(words::kExampleIntro)) return false;
    return Introduces(JointAfter(next)) || (found_.one_colon && NamesParts(next));
  }

  static bool NamesParts(Clauses next) {
    const Phrase& first = next.front().text;
    if (first.StartsWith(words::kFormNote) || first.StartsWith(words::kExampleIntro)) return false;
    if (next.front().opener.Has(words::kIncluding) || first.StartsWith(words::kIts)) return true;
    if (first.Has(words::kProse)) return false;
    return IsList(first) || first.Has(words::kWeakSeparator) ||
           (next.size() > 1 && !Introduces(JointAfter(next.subspan(1))) &&
            !next[1].text.Has(words::kProse) && !next[1].text.Has(words::kRemark));
  }

  // What follows the colon after a label, or its "such as". Returns how many clauses it took.
  size_t ReadElaboration(const Phrase& joint, Clauses next) {
    if (joint.StartsWith(words::kExampleIntro) && !next.empty()) return SkipExamples(joint, next);
    Label& label = items_.last();
    const bool is_tag = IsIdentifier(label.name) && label.description.empty();
    if (next.empty() || items_.last_is_each() || (!is_tag && NamesParts(next))) {
      items_.EnterLast();
      under_colon_ = next.empty() || items_.last_is_each();
      return 0;
    }
    size_t taken = 1;
    while (taken < next.size() && !Introduces(JointAfter(next.subspan(taken))) &&
           !next[taken].text.StartsWith(words::kTagIntro)) {
      ++taken;
    }
    found_.instructed = true;
    if (!is_tag && IsIdentifier(next.front().text.Text())) {
      items_.ApplyTags(next.front().text);
      return 1;
    }
    if (is_tag) {
      items_.ReadMeaning(next.front().text);
      return taken;
    }
    Explain(label, next.front().text.Through(next[taken - 1].text));
    return taken;
  }

  // Examples are left out, since they would only lengthen the wording.
  size_t SkipExamples(const Phrase& joint, Clauses next) {
    const bool set_off = joint.key().starts_with(',');
    size_t taken = 1;
    // Only English parts its examples with commas.
    for (; IsAscii(joint.key()) && taken < next.size() && !IsList(next[taken - 1].text); ++taken) {
      const Phrase& said = next[taken].text;
      if (said.StartsWith(words::kAlso) || Introduces(JointAfter(next.subspan(taken))) ||
          (set_off && taken == 1 && said.StartsWith(words::kItemSeparator))) {
        break;
      }
    }
    // "… such as flu and drugs such as aspirin".
    const Clauses final = next.subspan(taken - 1);
    if (const auto more = final.front().text.FindLast(words::kItemSeparator);
        more && final.size() > 1 && JointAfter(final).StartsWith(words::kExampleIntro)) {
      items_.Read(more->after, {});
      ++taken;
    }
    return taken;
  }

  Findings& found_;
  ItemReader items_;
  bool is_item_ = false;  // The clause opens a numbered or bulleted line.
  bool has_sublist_ = false;
  bool under_colon_ = false;  // The scope lasts over semicolons and into the lines below.
};

// One bracket in capitals may be a unit or an abbreviation; several are tags.
bool BracketsAreTags(const Phrase& description) {
  return std::ranges::count_if(description.Notes(), IsIdentifier) > 1;
}

}  // namespace

std::vector<Label> ReadExtraction(const Phrase& description) {
  ErasePreamble(description);
  Findings found{.brackets_are_tags = BracketsAreTags(description),
                 .one_colon = description.Count(words::kColon) <= 1};
  const std::vector<Entry> lines = Outline(description);
  std::vector<Node> subjects;
  for (size_t index = 0; index < lines.size(); ++index) {
    const Entry& line = lines[index];
    const bool has_sublist = index + 1 < lines.size() && lines[index + 1].parent == index &&
                             (lines[index + 1].marked || lines[index + 1].indented);
    found.instructed |= line.marked;
    const Node base = line.parent ? subjects[*line.parent] : LabelTree::kRoot;
    subjects.push_back(LineReader(found, base).Read(line, has_sublist));
  }
  if (found.tree.empty() && description.Has(words::kEntity)) {
    for (const std::string_view name : ImpliedLabels(description).entities) {
      found.tree.Add(LabelTree::kRoot, std::string(name));
    }
  }
  if (found.tree.empty()) FailToUnderstand("it does not say what to extract");
  return std::move(found.tree).Build(TaskKind::kExtract);
}

}  // namespace xiyi::task
