#pragma once

#include <functional>

#include "analysis/conversation/conversation.h"
#include "analysis/jobs.h"
#include "analysis/query.h"
#include "support/temporary_folder.h"
#include "support/tiny_model.h"

namespace xiyi::testing {

// Runs a family's jobs with rows that the test makes up, so that the right answer is known.
template <typename Weights>
class JobRunner {
 public:
  // Fills the zeroed row of one output token.
  using Oracle = std::function<void(const nn::Sequence&, uint32_t token, std::span<float> row)>;

  JobRunner(const TinyModel& tiny, Oracle oracle)
      : config(tiny.Write(folder.path())),
        loaded(models::LoadModel(config, device)),
        model(std::get<Weights>(loaded.weights)),
        oracle_(std::move(oracle)) {}

  int32_t Id(std::string_view character) const {
    return model.tokenizer.Encode(character).back().id;
  }

  // The results, as "type:text" for a span and "type" for a class, with children in brackets.
  std::string Ask(std::string_view text, const Task& task) {
    analysis::Query query(text, task, options, config, device.kernels);
    scheduling::Job job = analysis::IsConversation(options)
                              ? analysis::conversation::Follow(loaded, query, memory)
                              : analysis::Analyse(loaded, query);
    passes.clear();
    while (!job.done()) {
      if (const auto step = job.Advance()) Answer(static_cast<analysis::Pass&>(*step));
    }
    results = analysis::ResultsOf(query);
    return Show(ExtractionResult::kNoParent, query.kind == TaskKind::kExtract);
  }

  size_t Tokens() const {
    size_t tokens = 0;
    for (const nn::Sequence& sequence : passes) tokens += sequence.size();
    return tokens;
  }

  TemporaryFolder folder;
  kernels::Device device{kernels::ChooseIsa(), 1};
  Config config;
  models::Model loaded;
  Weights& model;
  Options options;
  analysis::conversation::Memory memory;
  // Of the last run.
  std::vector<nn::Sequence> passes;
  std::vector<ExtractionResult> results;

 private:
  void Answer(const analysis::Pass& pass) {
    const nn::Sequence& sequence = passes.emplace_back(pass.sequence);
    std::vector<float> rows(sequence.outputs.size() * pass.encoder->head.matrix.columns);
    const nn::Output output{rows.data(), pass.encoder->head.matrix.columns};
    for (size_t i = 0; i < sequence.outputs.size(); ++i)
      oracle_(sequence, sequence.outputs[i], output[i]);
    pass.decode(sequence, output);
  }

  std::string Show(int parent, bool spans) const {
    std::string shown;
    for (int i = parent + 1; i < std::ssize(results); ++i) {
      if (results[i].parent != parent) continue;
      shown += (shown.empty() ? "" : " ") + results[i].type + (spans ? ":" + results[i].text : "");
      if (const std::string children = Show(i, spans); !children.empty())
        shown += "(" + children + ")";
    }
    return shown;
  }

  Oracle oracle_;
};

inline std::string Repeat(std::string_view text, size_t times) {
  std::string repeated;
  while (times-- > 0) repeated += text;
  return repeated;
}

}  // namespace xiyi::testing
