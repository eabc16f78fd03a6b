#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "service/executor.h"
#include "service/prediction.h"
#include "service/repository/servable.h"

namespace xiyi::kserve {

// What a server gives each of its users' own models.
struct PredictorHost {
  Config config{};  // All but the model.
  // Writes large outputs. Without one, the model's own thread does.
  service::Executor* executor = nullptr;
  // As ServiceOptions::observer, with the name that the model is served under.
  std::function<void(const std::string& model, const service::Report&)> observer{};
};

// Whether a text that fails is an error of its whole call.
enum class FailedText { kFailsAlone, kFailsCall };

// A user's own BERT-like model. KServe gives it tensors of strings, and other protocols call
// Predict. When it is destroyed it finishes its requests.
class PredictorServable final : public Servable {
 public:
  // Loads and warms `model`, which a command line has named. An empty name means the model's own.
  static std::unique_ptr<PredictorServable> Load(const std::string& model, const std::string& name,
                                                 const PredictorHost& host);
  // The same with a configuration, which it completes.
  static std::unique_ptr<PredictorServable> Load(const std::string& model,
                                                 inference::ModelConfig config, int64_t version,
                                                 std::shared_ptr<Statistics> statistics,
                                                 const PredictorHost& host);
  ~PredictorServable() override;

  const service::PredictionService& service() const { return *service_; }
  const ModelInfo& info() const { return service_->info(); }
  // What it runs with.
  const Config& settings() const { return settings_; }
  bool Does(service::PredictionJob job) const;
  // Of one call, so that a small request cannot ask for gigabytes.
  size_t max_texts() const;

  // Throws if the call is refused, and otherwise calls `done` once, on any thread.
  void Predict(service::PredictionCall call, FailedText failed,
               std::function<void(service::Predictions)> done);

  void Flush() override { service_->Flush(); }
  bool Lost() const override { return service_->Lost(); }
  std::vector<std::string> Warnings() const override { return service_->Warnings(); }

 private:
  PredictorServable(std::shared_ptr<const inference::ModelConfig> config, int64_t version,
                    std::shared_ptr<Statistics> statistics, Config settings,
                    service::Executor* executor, std::unique_ptr<service::PredictionService> model);

  void Start(InferRequest request, const Done& done) override;
  void Check(const service::PredictionCall& call) const;
  void Submit(service::PredictionCall call, FailedText failed,
              std::function<void(service::Predictions)> done);

  const Config settings_;
  service::Executor* const executor_;
  // For what is written on the executor, which may outlast the model.
  const std::shared_ptr<const ModelInfo> info_;
  std::vector<service::PredictionJob> jobs_;
  Mutex mutex_;
  ConditionVariable idle_;
  size_t unfinished_ XIYI_GUARDED_BY(mutex_) = 0;
  std::unique_ptr<service::PredictionService> service_;  // Last, so that its threads end first.
};

// About the bytes of their JSON, as a cost for the executor.
size_t WritingCost(const service::Predictions& predictions);

}  // namespace xiyi::kserve
