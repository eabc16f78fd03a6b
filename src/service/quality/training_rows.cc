#include "service/quality/training_rows.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/adapted/wordings.h"
#include "analysis/query.h"
#include "base/text/windows.h"
#include "models/source.h"

namespace xiyi::quality {
namespace {

using analysis::SpanWording;
using analysis::adapted::ExplainedClass;
using analysis::adapted::kBytesPerChineseCharacter;

class Exporter {
 public:
  Exporter(const LabelledRow& row, const Config& config)
      : row_(row), config_(config), children_(row.answers.size() + 1) {
    for (size_t i = 0; i < row.answers.size(); ++i) {
      children_[row.answers[i].parent + 1].push_back(static_cast<int>(i));
    }
  }

  std::vector<OrderedJson> Export(const Task& task) && {
    const Span all{0, row_.text.size()};
    if (task.kind() == TaskKind::kExtract) {
      AddSearch(task.labels(), kNoParent, "", all);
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
      classes["choices"].push_back(ExplainedClass(label));
      for (const int answer : AnswersOf(label, parent)) {
        classes["classes"].push_back(ExplainedClass(label));
        AddChoices(label.children, answer, classes);
      }
    }
  }

  // In code points from the window's beginning, and cut at its edges.
  void AddPlaces(const Answer& answer, Span window, OrderedJson& spans) const {
    const auto offset = [&](size_t at) {
      return text::CountCodePoints(
          Span{window.begin, std::clamp(at, window.begin, window.end)}.In(row_.text));
    };
    for (const Span place : answer.places) {
      if (place.begin >= window.end || place.end <= window.begin) continue;
      spans.push_back({offset(place.begin), offset(place.end)});
    }
  }

  void AddSearch(const std::vector<Label>& labels, int parent, const std::string& prefix,
                 Span region) {
    const size_t window_size = config_.extract_window * kBytesPerChineseCharacter;
    text::WindowCutter cutter(row_.text, region, window_size);
    while (const std::optional<text::Window> window = cutter.Next()) {
      OrderedJson wordings;
      for (const Label& label : labels) {
        OrderedJson& spans =
            wordings.emplace(SpanWording(label), OrderedJson::array()).first.value();
        for (const int answer : AnswersOf(label, parent))
          AddPlaces(row_.answers[answer], window->span, spans);
      }
      rows_.push_back(
          {{"text", window->span.In(row_.text)}, {"prefix", prefix}, {"labels", wordings}});
    }
    for (const Label& label : labels) {
      if (label.children.empty()) continue;
      for (const int answer : AnswersOf(label, parent)) {
        const Span place = row_.answers[answer].places.front();
        AddSearch(label.children, answer, analysis::adapted::Prefix(label, place.In(row_.text)),
                  text::SpanAround(row_.text, place, window_size));
      }
    }
  }

  const LabelledRow& row_;
  const Config& config_;
  std::vector<std::vector<int>> children_;  // The top-level answers, then each answer's children.
  std::vector<OrderedJson> rows_;
};

constexpr size_t kOneIn = 5;

}  // namespace

std::vector<OrderedJson> TrainingRowsOf(const LabelledRow& row, const Config& config) {
  return row.task ? Exporter(row, config).Export(*row.task) : std::vector<OrderedJson>();
}

std::vector<LabelledRow> HoldOut(std::vector<LabelledRow>& rows) {
  std::set<std::string_view> seen;
  std::map<std::string, std::vector<std::string_view>> texts_by_label;
  for (const LabelledRow& row : rows) {
    if (!seen.insert(row.text).second) continue;
    texts_by_label[row.answers.empty() ? "" : row.answers.front().type].push_back(row.text);
  }
  std::set<std::string, std::less<>> held;
  size_t passed = 0;
  for (const auto& [label, texts] : texts_by_label) {
    for (size_t i = 0; i < texts.size(); ++i) {
      if (++passed / kOneIn > held.size() && i > 0) held.emplace(texts[i]);
    }
  }
  const auto moved = std::ranges::stable_partition(
      rows, [&](const LabelledRow& row) { return !held.contains(row.text); });
  std::vector<LabelledRow> test(moved.begin(), moved.end());
  rows.erase(moved.begin(), moved.end());
  return test;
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
  const models::AdapterSource source(path, models::Cache(config));
  return source.Open().metadata["format"] == "xiyi-adapter";
} catch (const Error&) {
  return false;
}

}  // namespace xiyi::quality
