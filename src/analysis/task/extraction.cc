#include "analysis/task/extraction.h"

#include <algorithm>
#include <span>
#include <utility>

#include "analysis/task/framing.h"
#include "analysis/task/item_reader.h"
#include "analysis/task/naming.h"
#include "analysis/task/words/extraction.h"
#include "analysis/task/words/framing.h"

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

bool IsAdvice(const Piece& clause) {
  const Phrase& said = clause.text;
  if (Introduces(clause.opener) || !said.Has(words::kRemark) || said.Has(words::kTagByMeans) ||
      (said.StartsWith(words::kEach) && said.Has(words::kHave))) {
    return false;
  }
  return said.StartsWith(words::kRemark) ||
         !(said.Has(words::kListComma) || said.Has(words::kFindVerb));
}

// "Banks" or "开始时间", as opposed to "Barclays" or "昨天".
bool IsKind(const Phrase& example) {
  const std::string name = Bare(example).Text();
  const bool proper = !name.empty() && name.front() >= 'A' && name.front() <= 'Z';
  return !proper && Bare(example.Before(words::kFinalBrackets)).EndsWith(words::kKindOfThing);
}

// Whether most of the examples, and at least two, could be labels.
bool ListsKinds(Clauses examples) {
  size_t all = 0;
  size_t kinds = 0;
  for (const Piece& clause : examples) {
    if (all > 0 && Introduces(clause.opener)) return false;
    for (const Piece& example : clause.text.Split(words::kItemSeparator)) {
      ++all;
      kinds += IsKind(example.text) ? 1 : 0;
    }
  }
  return kinds > 1 && 2 * kinds > all;
}

// How many of the last clauses make a list "A, B, and C", or 0.
size_t SerialLength(Clauses clauses) {
  constexpr size_t kMinLength = 3;
  const auto nests = [](const Phrase& said) {
    return said.Has(words::kEachWord) || said.Has(words::kIts);
  };
  if (clauses.empty() || !clauses.back().text.StartsWith(words::kSerialEnd) ||
      nests(clauses.back().text)) {
    return 0;
  }
  size_t first = clauses.size() - 1;
  for (; first > 0 && clauses[first].opener.key() == ","; --first) {
    const Phrase& earlier = clauses[first - 1].text;
    if (nests(earlier) || earlier.StartsWith(words::kSerialEnd) || earlier.Has(words::kListComma))
      break;
  }
  return clauses.size() - first < kMinLength ? 0 : clauses.size() - first;
}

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
    if (sentence.opener.key() != "!" || !IsComment(said)) ReadRequest(said);
  }

  // A sentence of its own after the request, which asks for nothing.
  bool IsComment(const Phrase& sentence) const {
    Phrase start = sentence.Before(words::kComma);
    return !found_.tree.empty() && start.Has(words::kPredicate) && !HasTag(sentence) &&
           !sentence.Has(words::kListComma) && !sentence.Has(words::kColon) &&
           !sentence.Has(words::kFindVerb) && !start.StartsWith(words::kEach) &&
           !start.StartsWith(words::kFurther) && !DropInstruction(start, false);
  }

  // Returns false if `said` is not a question, or only a polite way to give an instruction.
  bool ReadQuestions(Phrase& said) {
    const bool asks = said.DropPrefix(words::kQuestionIntro) || said.key().ends_with('?') ||
                      said.Has(words::kQuestionWord);
    if (Phrase request = said; !asks || said.Has(words::kColon) || said.Has(words::kDash) ||
                               said.Has(words::kFindVerb) || DropInstruction(request, true)) {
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
    std::vector<Piece> clauses = said.Split(words::kClauseBreak);
    // Closing advice must not make a lone item look like the first of several.
    const bool instructs = !clauses.empty() && clauses.front().text.Has(words::kFindVerb);
    while (instructs && clauses.size() > 1 && IsAdvice(clauses.back())) clauses.pop_back();
    serial_length_ = SerialLength(clauses);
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
    return !found_.tree.empty() && !is_item_ && IsAdvice(clause);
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
    if ((instructed || first) && !items_.RefersBack(clause))
      clause.DropPrefix(words::kLeadingSource);

    const Phrase joint = JointAfter(clauses);
    const bool introduces = Introduces(joint) || (has_sublist_ && clauses.size() == 1);
    if (!introduces) {
      const bool alone = clauses.size() == 1;
      const bool serial = !alone && clauses.size() <= serial_length_;
      items_.Read(clause, {.whole = is_item_, .alone = alone, .first = first, .serial = serial});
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
    if (IsIdentifier(clause.Text())) return clause.Is(words::kEntity);
    if (!found_.instructed && clause.Has(words::kSentenceWord)) return true;
    if (IsList(clause)) return false;
    if (clause.Has(words::kFieldSuffix) && (next.empty() || found_.one_colon)) return true;
    if (next.empty()) return instructed;
    if (!instructed || next.front().text.StartsWith(words::kIts)) return false;
    // "Terms such as drugs and dates" asks for the examples, "疾病，如感冒" for what they show.
    if (next.front().opener.StartsWith(words::kExampleIntro)) {
      return clause.EndsWith(words::kGenericNoun) && ListsKinds(next);
    }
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
    if (joint.StartsWith(words::kExampleIntro) && !next.empty()) return ReadExamples(joint, next);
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
  size_t ReadExamples(const Phrase& joint, Clauses next) {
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
      return taken + 1;
    }
    ReadLastExample(next.front().text.Through(final.front().text));
    return taken;
  }

  // The C of "X such as A, B, and C" may be the next item, so it is never just dropped: it becomes
  // a label if it is unlike A or the outer list still lacks its "and", and else joins the wording.
  void ReadLastExample(const Phrase& examples) {
    const std::vector<Piece> all = examples.Split(words::kExampleSeparator);
    if (all.size() < 2 || all.back().text.Is(words::kFiller)) return;
    const Phrase last = Bare(all.back().text);
    const auto joint = examples.FindLast(words::kExampleSeparator);
    const bool after_and = joint->match.Is(words::kAnd) && all.size() > 2;
    const Phrase& first = all.front().text;
    const bool unlike = (IsKind(last) && !IsKind(first)) ||
                        (last.EndsWith(words::kAttribute) && !first.EndsWith(words::kAttribute));
    if (unlike || (after_and && items_.awaits_and())) {
      items_.Read(all.back().text, {});
    } else if (Label& label = items_.last(); after_and && label.description.empty()) {
      label.description = WithNote(label.name, examples.Verbatim());
    }
  }

  Findings& found_;
  ItemReader items_;
  size_t serial_length_ = 0;  // Of the sentence being read.
  bool is_item_ = false;      // The clause opens a numbered or bulleted line.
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
                 .tags_lead = description.Has(words::kUseTagFor),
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
