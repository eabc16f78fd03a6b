#include "analysis/task/subject.h"

#include <string>

#include "analysis/task/word_lists.h"

namespace xiyi::task {
namespace {

constexpr std::string_view kGradeParts =
    "非常|特别|比较|一般|中等|普通|轻微|严重|轻度|中度|重度|简单|容易|困难|优秀|良好|合格|及格|"
    "輕微|嚴重|"
    "很|较|較|极|極|偏|不|无|無|高|中|低|好|差|优|優|良|强|強|弱|轻|輕|重|大|小|难|難|易|"
    "零|一|二|三|四|五|六|七|八|九|十|分|级|級|星|档|檔|等|0|1|2|3|4|5|6|7|8|9|.|-| "
    "|very|low|medium|"
    "moderate|high|none|poor|fair|average|good|bad|excellent|minor|major|mild|severe|critical|easy|"
    "hard|stars|star|points|point|level";
constexpr std::string_view kClauseEnds = "，|。|：|；|？|！|（|）|\n|,|:|;|?|!|(|)|. ";
// What is graded stands before the first of these, and after the last of the next.
constexpr std::string_view kAfterSubject =
    "分为|分為|分成|划分|劃分|打分|打个|打個|打一|评分|評分|评级|評級|评为|分级|分类|进行|進行|"
    "属于|"
    "是|有多|如何|怎么样|from|between|on a|as|into|of|is|using|with";
constexpr std::string_view kBeforeSubject =
    "的|按照|按|根据|根據|给出|给|給|请|請|判断|判斷|判定|评估|評估|评价|评定|识别|确定|标注|"
    "rate|grade|score|classify|assess|judge|determine|the|its|their|by|'s";
constexpr std::string_view kNotSubjects =
    "这|這|该|該|它|以下|下面|每|你|我|范围|範圍|选项|可选|分数|等级|级别|结果|输出|类别|文本|内容|"
    "从|"
    "this|these|it|each|you|we|how|what|options|text|scale|label|labels|choose|please";

std::string AsciiLowerCase(std::string_view written) {
  std::string lower(written);
  for (char& c : lower) c = static_cast<char>(analysis::identifiers::Lower(c));
  return lower;
}

// The length of the first of `list` that `words` start with, or 0.
size_t LeadingWord(std::string_view words, std::string_view list) {
  size_t size = 0;
  AnyWord(list, [&](std::string_view word) {
    if (words.starts_with(word) && !SplitsLatinWord(words, word.size())) size = word.size();
    return size > 0;
  });
  return size;
}

bool IsBareGrade(const Label& label) {
  if (label.catch_all) return true;
  const std::string name = AsciiLowerCase(label.name);
  for (std::string_view rest = name; !rest.empty();) {
    const size_t size = LeadingWord(rest, kGradeParts);
    if (size == 0) return false;
    rest.remove_prefix(size);
  }
  return label.children.empty();
}

// Where the grades are first listed: a name, and close after it another or the rest of a range.
size_t StartOfGrades(std::string_view said, const std::vector<Label>& classes) {
  std::string names = "0|1";
  for (const Label& label : classes) names.append("|").append(AsciiLowerCase(label.name));
  for (size_t at = 0; at < said.size(); ++at) {
    const size_t size = SplitsLatinWord(said, at) ? 0 : LeadingWord(said.substr(at), names);
    if (size == 0) continue;
    const std::string_view rest = said.substr(at + size);
    if (analysis::identifiers::IsDigit(said[at]) || LeadingWord(rest, names) > 0 ||
        LeadingWord(rest, "、|/|／|,|，| |（|(|还是|或|到|至") > 0) {
      return at;
    }
  }
  return said.size();
}

// The part of `clause` that names what is graded, which may be empty.
text::Span SubjectIn(std::string_view said, text::Span clause, size_t grades) {
  const auto find = [&](std::string_view word, size_t from) {
    return FindWord(said.substr(0, clause.end), word, from);
  };
  AnyWord(kAfterSubject, [&](std::string_view word) {
    clause.end = std::min(clause.end, find(word, clause.begin));
    return false;
  });
  // "按高、中、低给风险评级" names it after the grades.
  if (grades >= clause.begin && grades < clause.end && find("给", grades) == said.npos) {
    clause.end = grades;
  }
  // In "按难度给题目分级" the measure says more than the thing.
  if (find("按", clause.begin) != said.npos && grades >= clause.end) {
    clause.end = std::min(clause.end, find("给", find("按", clause.begin)));
  }
  AnyWord(kBeforeSubject, [&](std::string_view word) {
    for (size_t at = find(word, clause.begin); at != said.npos; at = find(word, clause.begin)) {
      clause.begin = at + word.size();
    }
    return false;
  });
  clause = text::Trim(said, clause);
  clause.begin += LeadingWord(clause.In(said), "一下|对|對|把|将|將|其");
  AnyWord("打|为|為|分|等级|等級|级别|級別| level", [&](std::string_view word) {
    if (clause.size() > word.size() && clause.In(said).ends_with(word)) clause.end -= word.size();
    return false;
  });
  return clause;
}

}  // namespace

void SetSubject(std::string_view description, std::vector<Label>& classes) {
  constexpr size_t kMostGrades = 101;
  constexpr size_t kMostSubjectBytes = 30;
  constexpr size_t kMostReadBytes = 2'000;
  if (classes.size() > kMostGrades || !std::ranges::all_of(classes, IsBareGrade)) return;
  const std::string lower = AsciiLowerCase(description.substr(0, kMostReadBytes));
  const std::string_view said = lower;
  const size_t grades = StartOfGrades(said, classes);

  // The clause nearest before the grades wins, since earlier ones may be background.
  std::string_view subject;
  for (size_t begin = 0, end = 0; begin <= grades && begin < said.size();) {
    while (end < said.size() && LeadingWord(said.substr(end), kClauseEnds) == 0) ++end;
    const text::Span span = SubjectIn(said, {begin, end}, grades);
    if (span.size() > 3 && span.size() <= kMostSubjectBytes &&
        LeadingWord(span.In(said), kNotSubjects) == 0 && text::IsValidUtf8(span.In(said))) {
      subject = span.In(description);
    }
    end += std::max<size_t>(1, LeadingWord(said.substr(end), kClauseEnds));
    begin = end;
  }
  for (Label& label : classes) {
    if (!label.catch_all) label.subject = subject;
  }
}

}  // namespace xiyi::task
