#include "analysis/rex/hint.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "base/error.h"

namespace xiyi::analysis::rex {
namespace {

// From [CLS] to the first [SEP].
constexpr size_t kHintTokens = 256;
// Upstream silently drops a group whose path is longer, and any label over the same length. Here
// the middle of the path is removed, and the label gets a hint of its own.
constexpr size_t kLongestPath = 124;
constexpr size_t kLongestLabel = kHintTokens - 4;

// Stands for the end of the sequence until its text is known.
constexpr uint32_t kEnd = std::numeric_limits<uint32_t>::max();

std::string WordingOf(const Label& label, TaskKind kind) {
  return kind == TaskKind::kClassify ? ClassWording(label) : SpanWording(label);
}

std::vector<int32_t> PrefixOf(const Group& group, int32_t prefix_token) {
  std::vector<int32_t> ids = group.path;
  if (ids.size() > kLongestPath)
    ids.erase(ids.begin() + kLongestPath / 2, ids.end() - kLongestPath / 2);
  ids.insert(ids.begin(), prefix_token);
  return ids;
}

}  // namespace

std::array<text::WordPiece::Literal, 9> Literals(const models::SpecialTokens& special) {
  return {{{"[PAD]", special.pad},
           {"[CLS]", special.cls},
           {"[SEP]", special.sep},
           {"[UNK]", special.unknown},
           {"[MASK]", special.mask},
           {"[PREFIX]", special.prefix},
           {"[TYPE]", special.type},
           {kClassifyMarker, special.classify},
           {kMultiClassifyMarker, special.multi_classify}}};
}

void CheckLabelLengths(const models::RexModel& model, const std::vector<Label>& labels,
                       TaskKind kind) {
  for (const Label& label : labels) {
    const std::string wording = WordingOf(label, kind);
    const size_t tokens =
        wording.size() > kLongestLabel ? model.tokenizer.Encode(wording).size() : 0;
    if (tokens > kLongestLabel) {
      Fail(ErrorCode::kLimitExceeded,
           "RexUniNLU reads labels of up to {} tokens, and \"{}\" has {}", kLongestLabel,
           label.name, tokens);
    }
    CheckLabelLengths(model, label.children, kind);
  }
}

Group Group::Extended(const models::RexModel& model, const Label& label, TaskKind kind,
                      std::span<const int32_t> span, int index) const {
  // Both separators are words by themselves, so the parts can be tokenised apart.
  const std::vector<int32_t> step =
      IdsOf(model.tokenizer.Encode((path.empty() ? "" : ",") + WordingOf(label, kind) + ":"));
  Group child{path, &label.children, index};
  child.path.insert(child.path.end(), step.begin(), step.end());
  child.path.insert(child.path.end(), span.begin(), span.end());
  return child;
}

nn::Sequence Hint::WithText(std::span<const int32_t> text, size_t read) const {
  nn::Sequence whole = sequence;
  const uint32_t begin = whole.Append(text, whole.positions.back() + 1).begin;
  whole.Append({&sequence.ids.back(), 1}, whole.positions.back() + 1);
  whole.Read({begin, begin + static_cast<uint32_t>(read)});
  whole.second_type_begin = begin;
  const nn::TokenRange back{begin - 1, whole.size()};
  for (nn::Segment& segment : whole.segments) {
    for (nn::TokenRange& keys : segment.keys) {
      if (keys.end == kEnd) keys = {std::min(keys.begin, back.begin), back.end};
    }
  }
  whole.segments.push_back({back, {{{0, back.end}}}});
  return whole;
}

void HintWriter::Begin(std::span<const Group> groups) {
  groups_ = groups;
  next_label_ = 0;
}

const std::vector<HintWriter::Wording>& HintWriter::WordingsOf(const std::vector<Label>& labels) {
  std::vector<Wording>& wordings = wordings_[&labels];
  if (!wordings.empty()) return wordings;
  for (const Label& label : labels) {
    if (label.catch_all) continue;
    Wording& wording = wordings.emplace_back(&label, WordingOf(label, kind_));
    wording.ids = IdsOf(model_.tokenizer.Encode(wording.text));
    wording.ids.insert(wording.ids.begin(), model_.special.type);
  }
  std::ranges::stable_sort(wordings, {}, &Wording::text);
  return wordings;
}

void HintWriter::AddGroup(const std::vector<Wording>& wordings, Hint& hint) {
  nn::Sequence& sequence = hint.sequence;
  const std::vector<int32_t> prefix_ids = PrefixOf(groups_.front(), model_.special.prefix);
  const auto fits = [&](size_t more) {
    return hint.questions.empty() ||
           sequence.size() + more + wordings[next_label_].ids.size() + 1 <= kHintTokens;
  };
  if (!fits(prefix_ids.size())) return;

  const nn::TokenRange first{0, 1};
  const nn::TokenRange text{kEnd, kEnd};
  const nn::TokenRange prefix = sequence.Append(prefix_ids, 1);
  const size_t prefix_segment = sequence.segments.size();
  sequence.segments.emplace_back();
  for (; next_label_ < wordings.size() && fits(0); ++next_label_) {
    const Wording& wording = wordings[next_label_];
    const nn::TokenRange label =
        sequence.Append(wording.ids, static_cast<int32_t>(prefix_ids.size() + 1));
    sequence.segments.push_back({label, {first, prefix, label, text}});
    sequence.Read({label.begin, label.begin + 1});
    hint.questions.push_back({groups_.data(), wording.label});
  }
  sequence.segments[prefix_segment] = {prefix, {first, {prefix.begin, sequence.size()}, text}};
}

std::shared_ptr<const Hint> HintWriter::Next() {
  if (groups_.empty()) return nullptr;
  const auto hint = std::make_shared<Hint>();
  nn::Sequence& sequence = hint->sequence;
  sequence.segments.push_back({sequence.Append({&model_.special.cls, 1}, 0), {{{0, kEnd}}}});
  for (; !groups_.empty(); Begin(groups_.subspan(1))) {
    const std::vector<Wording>& wordings = WordingsOf(*groups_.front().labels);
    AddGroup(wordings, *hint);
    if (next_label_ < wordings.size()) break;
  }
  sequence.Append({&model_.special.sep, 1}, std::ranges::max(sequence.positions) + 1);
  return hint;
}

Links::Links(const models::RexModel& model, const kernels::Kernels& kernels, const Hint& hint,
             const nn::Sequence& sequence, nn::Output rows)
    : kernels_(kernels),
      rows_(rows),
      questions_(hint.questions.size()),
      tokens_(sequence.outputs.size() - questions_) {
  const size_t width = rows.width / 2;
  for (size_t row = 0; row < sequence.outputs.size(); ++row) {
    const float* rope = &model.rope_table[sequence.positions[sequence.outputs[row]] * width];
    for (float* half : {rows[row].data(), rows[row].data() + width}) {
      for (size_t i = 0; i < width; i += 2) {
        const float first = half[i];
        half[i] = first * rope[i] - half[i + 1] * rope[i + 1];
        half[i + 1] = half[i + 1] * rope[i] + first * rope[i + 1];
      }
    }
  }
}

float Links::Logit(size_t from, size_t to) const {
  const size_t width = rows_.width / 2;
  return kernels_.dot(rows_[from].first(width), &rows_[to][width]);
}

std::vector<Hit> Links::HitsAbove(float floor) const {
  std::vector<Hit> hits;
  std::vector<std::pair<size_t, float>> starts;
  for (size_t question = 0; question < questions_; ++question) {
    starts.clear();
    for (size_t last = 0; last < tokens_; ++last) {
      if (const float start = Start(last, question); start > floor)
        starts.emplace_back(last, start);
      const float end = starts.empty() ? floor : End(last, question);
      if (!(end > floor)) continue;
      for (const auto& [first, start] : starts) {
        const float pair = Pair(first, last);
        if (pair > floor) hits.push_back({first, last, question, std::min({start, end, pair})});
      }
    }
  }
  std::ranges::sort(hits, {},
                    [](const Hit& hit) { return std::tuple(hit.first, hit.last, hit.question); });
  return hits;
}

}  // namespace xiyi::analysis::rex
