#include "analysis/conversation/conversation.h"

#include <algorithm>
#include <map>

#include "analysis/conversation/mentions.h"
#include "analysis/jobs.h"
#include "analysis/learning/ngrams.h"
#include "analysis/typing.h"
#include "base/error.h"

namespace xiyi::analysis::conversation {
namespace {

using transcripts::Turn;

// An excerpt is longer than a window of prose, since the answer to a turn comes in the next ones.
size_t ExcerptBytes(const Query& query) { return query.extract_window * 11 / 7; }

// The turns of the speaker of this name or, if there is none, of those whose names begin with it.
std::vector<bool> SaidBy(std::string_view name, std::span<const Turn> turns,
                         std::string_view transcript) {
  const auto speaker = [&](const Turn& turn) { return turn.speaker.In(transcript); };
  if (!name.empty() && !turns.empty() &&
      std::ranges::all_of(turns, &std::string_view::empty, speaker)) {
    Invalid("a speaker is asked for, but the text names none; write turns as \"{}：…\"", name);
  }
  const std::string wanted = learning::Normalised(name);
  std::vector<std::string> names(turns.size());
  std::ranges::transform(turns, names.begin(),
                         [&](const Turn& turn) { return learning::Normalised(speaker(turn)); });
  const bool exact = !wanted.empty() && std::ranges::count(names, wanted) > 0;
  std::vector<bool> said(turns.size());
  for (size_t i = 0; i < turns.size(); ++i) {
    said[i] = exact ? names[i] == wanted : names[i].starts_with(wanted);
  }
  return said;
}

// Each excerpt owns some lines, and shows the one before them and some that follow. It depends on
// no later line, so all but the last stay as they are when a chat grows.
std::vector<std::pair<Span, Span>> CutExcerpts(const Dialogue& dialogue, size_t size,
                                               size_t following) {
  const std::vector<Dialogue::Line>& lines = dialogue.lines();
  std::vector<std::pair<Span, Span>> cuts;
  for (size_t first = 0; first < lines.size();) {
    const bool shows_previous = first > 0 && lines[first - 1].whole.size() <= size / 4;
    const size_t begin = lines[first - (shows_previous ? 1 : 0)].whole.begin;
    size_t last = first;
    while (last + 1 < lines.size() && lines[last + 1].whole.end - begin <= size) ++last;
    const size_t end = lines[last].whole.end;
    while (end < dialogue.text().size() && last > first &&
           end - lines[last].whole.end < following) {
      --last;
    }
    cuts.emplace_back(Span{begin, end}, Span{lines[first].whole.begin, lines[last].whole.end});
    first = last + 1;
  }
  return cuts;
}

// Two values of a field that no excerpt showed together. The model reads their lines side by side,
// and so tells whether the later replaces the earlier or adds to it.
struct Comparison {
  size_t earlier;  // Among the mentions.
  // In the excerpt.
  Span earlier_span;
  Span later_span;
};

Span LinesAround(const Dialogue& dialogue, Span span, size_t most) {
  const std::vector<Dialogue::Line>& lines = dialogue.lines();
  const size_t line = dialogue.LineOf(span);
  Span around = lines[line].whole;
  if (line + 1 < lines.size() && lines[line + 1].whole.end - around.begin <= most) {
    around.end = lines[line + 1].whole.end;
  }
  if (line > 0 && around.end - lines[line - 1].whole.begin <= most) {
    around.begin = lines[line - 1].whole.begin;
  }
  return around;
}

class ConversationExtraction {
 public:
  ConversationExtraction(Query& query, std::span<const Turn> turns)
      : query_(query),
        turns_(turns),
        said_(SaidBy(query.options.speaker, turns, query.text)),
        size_(ExcerptBytes(query)),
        dialogue_(query.text, turns, size_ / 2) {}

  size_t size() const { return size_; }

  std::vector<Excerpt> Excerpts() {
    const bool nested = std::ranges::any_of(
        query_.task.labels(), [](const Label& label) { return !label.children.empty(); });
    cuts_ = CutExcerpts(dialogue_, size_, size_ / (nested ? 3 : 5));
    std::vector<Excerpt> excerpts;
    excerpts.reserve(cuts_.size());
    for (const auto& [shown, owned] : cuts_) {
      excerpts.push_back({std::string(shown.In(dialogue_.text())),
                          {owned.begin - shown.begin, owned.end - shown.begin}});
    }
    return excerpts;
  }

  // Takes those excerpts' findings, and returns the excerpts that compare values.
  std::vector<Excerpt> Gather(const std::vector<Excerpt>& read) {
    const People people(dialogue_);
    for (size_t i = 0; i < read.size(); ++i) {
      query_.CountSpans(read[i].findings.size());
      query_.CountParents(std::ranges::count_if(
          read[i].findings, [](const Finding& one) { return !one.label->children.empty(); }));
      std::ranges::move(MentionsOf(read[i].findings, cuts_[i].first.begin, dialogue_, people),
                        std::back_inserter(mentions_));
    }
    MergeRepeats(mentions_, dialogue_.text());

    std::vector<Excerpt> excerpts;
    std::map<const Label*, size_t> latest;
    for (size_t i = 0; i < mentions_.size(); ++i) {
      const Finding& finding = mentions_[i].finding;
      if (!finding.label->children.empty()) continue;
      const auto [entry, is_first] = latest.try_emplace(finding.label, i);
      const size_t earlier = std::exchange(entry->second, i);
      if (!is_first) Compare(earlier, finding.span, excerpts);
    }
    return excerpts;
  }

  void Finish(const std::vector<Excerpt>& compared) {
    std::vector<bool> replaced(mentions_.size());
    for (size_t i = 0; i < compared.size(); ++i) {
      const Comparison& pair = comparisons_[i];
      const auto found_at = [&](Span span) {
        return std::ranges::any_of(compared[i].findings, [&](const Finding& finding) {
          return finding.label == mentions_[pair.earlier].finding.label &&
                 finding.span.begin < span.end && span.begin < finding.span.end;
        });
      };
      replaced[pair.earlier] = found_at(pair.later_span) && !found_at(pair.earlier_span);
    }
    std::vector<Mention> kept;
    for (size_t i = 0; i < mentions_.size(); ++i) {
      if (!replaced[i] && MoveToSpeaker(mentions_[i].finding))
        kept.push_back(std::move(mentions_[i]));
    }
    if (const size_t top = query_.options.top; top > 0 && kept.size() > top) {
      std::ranges::stable_sort(kept, std::greater(),
                               [](const Mention& one) { return one.finding.confidence; });
      kept.resize(top);
    }
    for (Mention& mention : kept) AddFinding(mention, kNoParent);
  }

 private:
  void Compare(size_t earlier, Span later, std::vector<Excerpt>& excerpts) {
    const Span span = mentions_[earlier].finding.span;
    const auto cut = std::ranges::partition_point(
        cuts_, [&](const auto& one) { return one.second.end <= span.begin; });
    if (cut == cuts_.end() || later.end <= cut->first.end) return;
    const Span first = LinesAround(dialogue_, span, size_ / 2);
    Span second = LinesAround(dialogue_, later, size_ / 2);
    if (first.end > later.begin) return;
    second.begin = std::max(second.begin, first.end + 1);
    std::string text(first.In(dialogue_.text()));
    text += '\n';
    const size_t later_begin = text.size() + later.begin - second.begin;
    text += second.In(dialogue_.text());
    comparisons_.push_back({earlier,
                            {span.begin - first.begin, span.end - first.begin},
                            {later_begin, later_begin + later.size()}});
    const Span all{0, text.size()};
    excerpts.push_back({std::move(text), all});
  }

  bool IsWanted(size_t line) const { return said_[dialogue_.lines()[line].turn - turns_.data()]; }

  // Where other words say the same. A pronoun in another mouth is another person.
  std::optional<Span> Repeated(const Finding& finding, std::string_view other) const {
    if (finding.label->type != ValueType::kText && !finding.value.text.empty()) {
      return PlaceOf(finding.value, *finding.label, other, query_.today);
    }
    const std::string_view words = finding.span.In(dialogue_.text());
    const size_t at = other.rfind(words);
    if (at == std::string_view::npos || IsPronoun(words)) return std::nullopt;
    return Span{at, at + words.size()};
  }

  // The other side often repeats a value last. Returns false if the speaker never said it.
  bool MoveToSpeaker(Finding& finding) const {
    constexpr size_t kLinesBack = 64;
    const size_t own = dialogue_.LineOf(finding.span);
    if (IsWanted(own)) return true;
    for (size_t back = 1; back <= std::min(own, kLinesBack); ++back) {
      if (!IsWanted(own - back)) continue;
      const Span line = dialogue_.lines()[own - back].words;
      if (const std::optional<Span> place = Repeated(finding, line.In(dialogue_.text()))) {
        finding.span = {line.begin + place->begin, line.begin + place->end};
        return true;
      }
    }
    return false;
  }

  void AddFinding(Mention& mention, int parent) {
    Finding& finding = mention.finding;
    const Turn& turn = *dialogue_.lines()[dialogue_.LineOf(finding.span)].turn;
    finding.span = dialogue_.InTranscript(finding.span);
    finding.parent = parent;
    finding.speaker = turn.speaker;
    finding.time = turn.time;
    query_.findings.push_back(std::move(finding));
    const auto index = static_cast<int>(query_.findings.size() - 1);
    for (Mention& child : mention.children) AddFinding(child, index);
  }

  Query& query_;
  std::span<const Turn> turns_;
  const std::vector<bool> said_;
  const size_t size_;
  const Dialogue dialogue_;
  std::vector<std::pair<Span, Span>> cuts_;  // What each excerpt shows, and what it owns.
  std::vector<Mention> mentions_;
  std::vector<Comparison> comparisons_;
};

scheduling::Job ExtractFromTurns(const models::Model& model, Query& query, Memory& memory) {
  const std::vector<Turn> turns = transcripts::ReadTurns(query.text);
  ConversationExtraction extraction(query, turns);
  std::vector<Excerpt> excerpts = extraction.Excerpts();
  for (const bool compares : {false, true}) {
    if (compares) excerpts = extraction.Gather(excerpts);
    for (scheduling::Job job = ReadExcerpts(model, query, extraction.size(), memory, excerpts);;) {
      while (const auto step = job.Advance()) co_yield static_cast<Pass&>(*step);
      if (job.done()) break;
      co_yield scheduling::AwaitSteps();
    }
  }
  extraction.Finish(excerpts);
}

scheduling::Job ClassifyTurns(const models::Model& model, Query& query, Memory& memory) {
  const std::string spoken = Spoken(query.text, query.options.speaker);
  Query inner = query.About(spoken);
  inner.memo = &memory.logits;
  inner.fingerprint = FingerprintOf(model, query);
  inner.learner = query.learner;
  for (scheduling::Job job = Analyse(model, inner);;) {
    while (const auto step = job.Advance()) co_yield static_cast<Pass&>(*step);
    if (job.done()) break;
    co_yield scheduling::AwaitSteps();
  }
  query.verdict = std::move(inner.verdict);
  query.findings = std::move(inner.findings);
}

}  // namespace

std::string Spoken(std::string_view transcript, std::string_view speaker) {
  const std::vector<Turn> turns = transcripts::ReadTurns(transcript);
  const std::vector<bool> said = SaidBy(speaker, turns, transcript);
  std::vector<Turn> wanted;
  for (size_t i = 0; i < turns.size(); ++i) {
    if (!said[i]) continue;
    wanted.push_back(turns[i]);
    // One side's words need no name before them.
    if (!speaker.empty()) wanted.back().speaker = {};
  }
  return Dialogue(transcript, wanted, transcript.size() + 1).text();
}

scheduling::Job Follow(const models::Model& model, Query& query, Memory& memory) {
  return query.kind == TaskKind::kExtract ? ExtractFromTurns(model, query, memory)
                                          : ClassifyTurns(model, query, memory);
}

}  // namespace xiyi::analysis::conversation
