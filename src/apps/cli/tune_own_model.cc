// `xiyi tune` on a user's own BERT-like model, whose best settings are a file for --config.
#include <algorithm>

#include "apps/cli/own_model.h"
#include "apps/cli/trials.h"
#include "base/error.h"

namespace xiyi::cli {
namespace {

// Its other settings are kept.
OrderedJson ReadEarlierSettings(const std::string& path) {
  constexpr size_t kMostBytes = 1 << 20;
  if (path.empty() || !fs::exists(path) || fs::is_empty(path)) return OrderedJson::object();
  OpenNamedFile([&] { return Config::FromFile(path); });
  return ParseJson<OrderedJson>(ReadFile(path, kMostBytes), path, ErrorCode::kInvalidArgument);
}

// Every vocabulary has "a" as one token.
std::string TextOfLength(size_t tokens) {
  constexpr size_t kSpecialTokens = 2;
  std::string text = "a";
  for (size_t count = 1 + kSpecialTokens; count < tokens; ++count) text += " a";
  return text;
}

}  // namespace

int TuneOwnModel(const CLI::App& command, const TuneArguments& tuning) {
  Config config = ReadConfig(command);
  if (service::TakesTasks(config)) {
    Invalid(
        "tune is for ONNX files and your own BERT models; try settings for {} with `xiyi bench`",
        tuning.model);
  }
  OrderedJson settings = ReadEarlierSettings(tuning.output);
  const ModelInfo info = service::PredictionService(config).info();
  const std::string text = TextOfLength(std::min<size_t>(tuning.length, info.max_tokens));
  config.on_warning = {};
  config.queue_capacity = service::kMaxQueueCapacity;

  const auto load = [&](const Trial& setting) -> SendRequest {
    config.threads = setting.threads * setting.instances;
    config.workers = setting.instances;
    config.batching.max_batch_size = setting.batch_size;
    const auto model = std::make_shared<service::PredictionService>(config);
    return [&, model](std::function<void(std::optional<Error>)> done) {
      model->Submit({JobOf(info.kind), service::Texts::Borrow(text)},
                    [end = std::move(done)](const service::Predictions& made) {
                      end(made.error ? made.error : made.each[0].error);
                    });
    };
  };
  const std::optional<Trial> best = ChooseTrial(tuning, Sweep(tuning, tuning.max_batch_size, load));
  if (!best) return kFailed;
  settings["threads"] = best->threads * best->instances;
  settings["workers"] = best->instances;
  // As it was measured: what arrives during a batch makes the next.
  settings["batching"] = {{"max_batch_size", best->batch_size}};
  if (tuning.output.empty()) {
    Tell(Formatted("the best settings, as a file for --config: {}", ToJsonLine(settings)));
  } else {
    WriteTunedFile(tuning.output, settings.dump(2) + "\n");
  }
  return 0;
}

}  // namespace xiyi::cli
