#include "service/quality/training_rows.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/adapted/wordings.h"
#include "analysis/query.h"
#include "base/text/windows.h"
#include "models/adapter_pack.h"
#include "models/source.h"

namespace xiyi::quality {
namespace {

using analysis::kBytesPerChineseCharacter;
using analysis::SpanWording;
using analysis::adapted::ExplainedClass;

class Exporter {
 public:
  Exporter(const LabelledRow& row, const Config& config, bool grades,
           const std::set<std::string>* known)
      : row_(row),
        grades_(grades),
        config_(config),
        known_(known),
        paths_(PathsOf(row.answers)),
        children_(row.answers.size() + 1) {
    for (size_t i = 0; i < row.answers.size(); ++i) {
      children_[row.answers[i].parent + 1].push_back(static_cast<int>(i));
    }
  }

  std::vector<OrderedJson> Export(const Task& task) && {
    const Span all{0, row_.text.size()};
    if (task.kind() == TaskKind::kExtract) {
      AddSearch(task.labels(), kNoParent, all);
    } else {
      OrderedJson classes = {{"choices", OrderedJson::array()}, {"classes", OrderedJson::array()}};
      AddChoices(task.labels(), kNoParent, classes);
      text::WindowCutter cutter(row_.text, all,
                                config_.classify_window * kBytesPerChineseCharacter);
      while (const std::optional<text::Window> window = cutter.Next()) {
        rows_.emplace_back(classes)["text"] = window->span.In(row_.text);
      }
    }
    return std::move(rows_);
  }

 private:
  std::vector<int> AnswersOf(const Label& label, int parent) const {
    std::vector<int> answers;
    std::ranges::copy_if(children_[parent + 1], std::back_inserter(answers),
                         [&](int i) { return row_.answers[i].type == label.name; });
    return answers;
  }

  // Subclasses compete only under a true class.
  void AddChoices(const std::vector<Label>& labels, int parent, OrderedJson& classes) const {
    for (const Label& label : labels) {
      if (label.catch_all) continue;
      classes["choices"].push_back(ExplainedClass(label, labels, grades_));
      for (const int answer : AnswersOf(label, parent)) {
        classes["classes"].push_back(ExplainedClass(label, labels, grades_));
        AddChoices(label.children, answer, classes);
      }
    }
  }

  // In code points from the window's beginning, and cut at its edges.
  void AddPlaces(std::span<const Span> places, Span window, OrderedJson& spans) const {
    const auto offset = [&](size_t at) {
      return text::CountCodePoints(
          Span{window.begin, std::clamp(at, window.begin, window.end)}.In(row_.text));
    };
    for (const Span place : places) {
      if (place.begin >= window.end || place.end <= window.begin) continue;
      spans.push_back({offset(place.begin), offset(place.end)});
    }
  }

  OrderedJson AncestorsIn(Span window) const {
    OrderedJson ancestors = OrderedJson::array();
    for (const auto& [label, place] : ancestors_) {
      OrderedJson spans;
      AddPlaces({&place, 1}, window, spans);
      ancestors.push_back({{"label", SpanWording(*label)},
                           {"text", place.In(row_.text)},
                           {"span", spans.is_null() ? spans : spans[0]}});
    }
    return ancestors;
  }

  bool IsKnown(const Label& label, int parent) const {
    return known_ == nullptr ||
           known_->contains(parent == kNoParent ? label.name
                                                : paths_[parent] + kPathSeparator + label.name);
  }

  void AddSearch(const std::vector<Label>& labels, int parent, Span region) {
    const size_t window_size = config_.extract_window * kBytesPerChineseCharacter;
    text::WindowCutter cutter(row_.text, region, window_size);
    while (const std::optional<text::Window> window = cutter.Next()) {
      OrderedJson wordings;
      for (const Label& label : labels) {
        OrderedJson& spans = wordings[SpanWording(label)];
        if (!IsKnown(label, parent)) continue;
        if (spans.is_null()) spans = OrderedJson::array();
        for (const int answer : AnswersOf(label, parent))
          AddPlaces(row_.answers[answer].places, window->span, spans);
      }
      if (std::ranges::all_of(wordings, &OrderedJson::is_null)) continue;
      rows_.push_back({{"text", window->span.In(row_.text)},
                       {"ancestors", AncestorsIn(window->span)},
                       {"labels", wordings}});
    }
    for (const Label& label : labels) {
      if (label.children.empty()) continue;
      for (const int answer : AnswersOf(label, parent)) {
        const Span place = row_.answers[answer].places.front();
        ancestors_.emplace_back(&label, place);
        AddSearch(label.children, answer, text::SpanAround(row_.text, place, window_size));
        ancestors_.pop_back();
      }
    }
  }

  const LabelledRow& row_;
  const bool grades_;
  const Config& config_;
  const std::set<std::string>* known_;
  const std::vector<std::string> paths_;
  std::vector<std::vector<int>> children_;  // The top-level answers, then each answer's children.
  std::vector<std::pair<const Label*, Span>> ancestors_;  // Of the current search.
  std::vector<OrderedJson> rows_;
};

bool HasGrades(const std::vector<Label>& labels) {
  return std::ranges::any_of(labels, [](const Label& label) {
    return !label.subject.empty() || HasGrades(label.children);
  });
}

auto AdapterMetadata(const std::string& path, const Config& config) {
  return models::AdapterSource(path, models::Cache(config)).Open().metadata;
}

}  // namespace

std::vector<OrderedJson> TrainingRowsOf(const LabelledRow& row, const Config& config,
                                        const std::set<std::string>* known) {
  if (!row.task) return {};
  const bool graded = HasGrades(row.task->labels()) &&
                      AdapterMetadata(config.adapter, config)["classify_prompts"] == "2";
  return Exporter(row, config, graded, known).Export(*row.task);
}

std::vector<size_t> DealFolds(const std::vector<LabelledRow>& rows, size_t folds) {
  std::map<std::string, size_t> counts;
  for (const LabelledRow& row : rows) {
    for (const std::string& path : PathsOf(row.answers)) ++counts[path];
  }
  // Each row goes by its rarest label, and is dealt in turn with the others that do.
  std::multimap<std::pair<size_t, std::string>, std::string_view> texts;
  for (const LabelledRow& row : rows) {
    std::pair<size_t, std::string> rarest(SIZE_MAX, "");
    for (const std::string& path : PathsOf(row.answers)) {
      rarest = std::min(rarest, {counts[path], path});
    }
    texts.emplace(rarest, row.text);
  }
  std::map<std::string_view, size_t> dealt;
  for (const auto& [label, text] : texts) dealt.try_emplace(text, dealt.size() % folds);
  std::vector<size_t> places(rows.size());
  std::ranges::transform(rows, places.begin(),
                         [&](const LabelledRow& row) { return dealt[row.text]; });
  return places;
}

size_t DropSeen(std::vector<LabelledRow>& test, const std::vector<LabelledRow>& trained) {
  std::set<std::string_view> seen;
  for (const LabelledRow& row : trained) seen.insert(row.text);
  return std::erase_if(test, [&](const LabelledRow& row) { return seen.contains(row.text); });
}

std::string AdapterBytes(const Config& config) {
  return std::string(models::AdapterSource(config.adapter, models::Cache(config)).bytes());
}

bool IsAdapter(const std::string& path, const Config& config) try {
  return AdapterMetadata(path, config)["format"] == "xiyi-adapter";
} catch (const Error&) {
  return false;
}

void Uncache(const Config& config) { models::RemoveAdapterPacks(config); }

}  // namespace xiyi::quality
