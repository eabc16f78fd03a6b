#include "service/repository/predictor_servable.h"

#include <algorithm>

#include "base/text/unicode.h"
#include "service/repository/backends.h"
#include "service/repository/config_file.h"
#include "service/repository/model_config.pb.h"
#include "service/repository/prediction_tensors.h"

namespace xiyi::kserve {
namespace {

using service::PredictionJob;

// `settings`, with what a model's configuration says in their place.
Config SettingsOf(const inference::ModelConfig& config, Config settings) {
  const OnnxOptions options = OptionsOf(config);
  if (options.threads > 0) settings.threads = options.threads;
  if (config.max_batch_size() > 0) settings.batching = options.batching;
  if (const size_t size = config.dynamic_batching().default_queue_policy().max_queue_size();
      size > 0) {
    settings.queue_capacity = std::min(size, service::kMaxQueueCapacity);
  }
  if (std::ranges::count(config.instance_group(), inference::InstanceGroup::KIND_CPU,
                         &inference::InstanceGroup::kind) > 0) {
    settings.device.clear();
  }
  const std::set<int> cards(options.cuda_devices.begin(), options.cuda_devices.end());
  if (!cards.empty()) settings.device.clear();
  for (const int card : cards) {
    settings.device += Formatted("{}{}", settings.device.empty() ? "cuda:" : ",", card);
  }
  return settings;
}

std::optional<Error> FirstFailure(const service::Predictions& made) {
  for (size_t i = 0; i < made.each.size(); ++i) {
    if (const std::optional<Error>& error = made.each[i].error) {
      return Error(error->code(), Formatted("text {}: {}", i, error->what()));
    }
  }
  return std::nullopt;
}

}  // namespace

std::unique_ptr<PredictorServable> PredictorServable::Load(const std::string& model,
                                                           const std::string& name,
                                                           const PredictorHost& host) {
  inference::ModelConfig config;
  config.set_name(name);
  const auto statistics = std::make_shared<Statistics>();
  const Clock::time_point began = Clock::now();
  auto loaded = Load(model, std::move(config), 1, statistics, host);
  statistics->load_seconds = std::chrono::duration<double>(Clock::now() - began).count();
  return loaded;
}

std::unique_ptr<PredictorServable> PredictorServable::Load(const std::string& model,
                                                           inference::ModelConfig config,
                                                           int64_t version,
                                                           std::shared_ptr<Statistics> statistics,
                                                           const PredictorHost& host) {
  const auto completed = std::make_shared<inference::ModelConfig>(std::move(config));
  Config settings = SettingsOf(*completed, host.config);
  settings.model = model;
  service::ServiceOptions options;
  if (host.observer) {
    options.observer = [observer = host.observer, completed](const service::Report& report) {
      observer(completed->name(), report);
    };
  }
  auto loaded = std::make_unique<service::PredictionService>(settings, std::move(options));
  if (completed->name().empty()) completed->set_name(loaded->info().name);
  if (!text::IsValidUtf8(completed->name())) {
    Invalid("the name of the model {} is not UTF-8; give it one, as NAME=MODEL", model);
  }
  CompleteForPredictor(*completed, loaded->info());
  loaded->WarmUp();
  return std::unique_ptr<PredictorServable>(
      new PredictorServable(completed, version, std::move(statistics), std::move(settings),
                            host.executor, std::move(loaded)));
}

PredictorServable::PredictorServable(std::shared_ptr<const inference::ModelConfig> config,
                                     int64_t version, std::shared_ptr<Statistics> statistics,
                                     Config settings, service::Executor* executor,
                                     std::unique_ptr<service::PredictionService> model)
    : Servable(std::move(config), version, std::move(statistics)),
      settings_(std::move(settings)),
      executor_(executor),
      info_(std::make_shared<const ModelInfo>(model->info())),
      service_(std::move(model)) {
  for (const PredictionJob job : {PredictionJob::kClassify, PredictionJob::kExtract,
                                  PredictionJob::kEmbed, PredictionJob::kRerank}) {
    try {
      service_->Validate(job, {});
      jobs_.push_back(job);
    } catch (const Error&) {
      continue;
    }
  }
}

PredictorServable::~PredictorServable() {
  service_->Flush();
  const MutexLock lock(mutex_);
  while (unfinished_ > 0) idle_.Wait(mutex_);
}

bool PredictorServable::Does(PredictionJob job) const { return std::ranges::count(jobs_, job) > 0; }

size_t PredictorServable::max_texts() const {
  constexpr size_t kMostFloats = 8 << 20;
  constexpr size_t kMostClasses = 1 << 20;
  size_t most = service::PredictionService::kMaxTexts;
  if (info().kind == ModelKind::kEmbedder) {
    most = std::min(most, kMostFloats / std::max<size_t>(info().dimensions, 1));
  } else if (info().kind == ModelKind::kSequenceClassifier) {
    most = std::min(most, kMostClasses / std::max<size_t>(info().labels.size(), 1));
  }
  return std::max<size_t>(most, 1);
}

void PredictorServable::Check(const service::PredictionCall& call) const {
  service_->Validate(call.job, call.options);
  if (call.texts.size() <= max_texts()) return;
  Fail(ErrorCode::kLimitExceeded, "there are {} texts, but the model {} takes {} in one request",
       call.texts.size(), name(), max_texts());
}

void PredictorServable::Predict(service::PredictionCall call, FailedText failed,
                                std::function<void(service::Predictions)> done) {
  try {
    Check(call);
  } catch (const Error& error) {
    statistics()->CountFailure(error, false, {});
    throw;
  }
  Submit(std::move(call), failed, std::move(done));
}

void PredictorServable::Submit(service::PredictionCall call, FailedText failed,
                               std::function<void(service::Predictions)> done) {
  std::function<void(service::Predictions)> conclude =
      [this, failed, done = std::move(done), began = Clock::now()](service::Predictions made) {
        const Clock::duration time = Clock::now() - began;
        const bool ran = !made.error;
        if (ran && failed == FailedText::kFailsCall) made.error = FirstFailure(made);
        if (made.error) {
          statistics()->CountFailure(*made.error, ran, time);
        } else {
          statistics()->CountBatch(std::min<size_t>(made.texts.size(), 1), {.infer = time});
          statistics()->CountSuccess(made.texts.size(), time, {}, {.infer = time});
        }
        done(std::move(made));
        const MutexLock lock(mutex_);
        if (--unfinished_ == 0) idle_.NotifyAll();
      };
  {
    const MutexLock lock(mutex_);
    ++unfinished_;
  }
  service_->Submit(std::move(call), std::move(conclude));
}

void PredictorServable::Start(InferRequest request, const Done& done) {
  constexpr uint64_t kLastPriority = 100;
  service::PredictionCall call = ReadPredictionTensors(request, info());
  call.options.priority = static_cast<int>(std::min(LevelOf(request.parameters), kLastPriority));
  Check(call);
  Submit(std::move(call), FailedText::kFailsCall,
         [this, done, wanted = std::move(request.outputs)](service::Predictions made) {
           if (made.error) return done({{}, std::move(made.error)});
           const size_t cost = WritingCost(made);
           auto write = [done, wanted, model = info_, batched = batches(), made = std::move(made)] {
             done(WritePredictionTensors(made, *model, wanted, batched));
           };
           executor_ != nullptr ? executor_->Dispatch(cost, std::move(write)) : write();
         });
}

size_t WritingCost(const service::Predictions& predictions) {
  constexpr size_t kCostOfAResult = 256;
  constexpr size_t kCostOfAFloat = 12;
  size_t cost = predictions.texts.bytes();
  for (const Prediction& each : predictions.each) {
    cost += (1 + each.results.size()) * kCostOfAResult + each.embedding.size() * kCostOfAFloat;
  }
  return cost;
}

std::unique_ptr<Servable> LoadPredictorServable(const ModelVersion& version) {
  PredictorHost host = version.defaults.predictors;
  host.config.on_warning = nullptr;  // The repository logs them, with the model's name.
  return PredictorServable::Load(version.folder.Checkpoint(version.number), version.config,
                                 version.number, version.statistics, host);
}

}  // namespace xiyi::kserve
