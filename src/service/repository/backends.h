#pragma once

#include "base/error.h"
#include "service/admission.h"
#include "service/repository/repository.h"

// The three kinds of model that a repository holds, and what they share.
namespace xiyi::kserve {

struct ModelVersion {
  const ModelFolder& folder;
  int64_t number;
  const inference::ModelConfig& config;  // Not yet complete.
  const ModelDefaults& defaults;
  std::shared_ptr<Statistics> statistics;
};

// Each returns it loaded and warm. When it is destroyed it finishes its requests.
std::unique_ptr<Servable> LoadOnnxServable(const ModelVersion& version);
// A language model that takes and gives token ids.
std::unique_ptr<Servable> LoadCheckpointServable(const ModelVersion& version);
// A BERT-like model that takes strings.
std::unique_ptr<Servable> LoadPredictorServable(const ModelVersion& version);

// Bounds the requests that wait, which is what Triton's max_queue_size counts.
class RequestQueue {
 public:
  // A request's place in the queue, which it leaves at the latest when this is destroyed.
  class Place {
   public:
    Place() = default;
    Place(const Place&) = delete;
    ~Place() { Leave(); }

    void Leave() {
      if (finish_) std::exchange(finish_, nullptr)(std::nullopt);
    }

   private:
    friend class RequestQueue;
    service::Admission::Finish finish_;
  };

  // A `max_queue_size` of 0 leaves the limit to the defaults.
  RequestQueue(size_t max_queue_size, const ModelVersion& version)
      : limit_(std::min(max_queue_size > 0 ? max_queue_size : version.defaults.max_queue,
                        service::kMaxQueueCapacity)),
        setting_(max_queue_size > 0 ? "max_queue_size" : "--max-queue"),
        pending_(version.statistics->pending) {}

  // Throws Error(kOverloaded) if the queue is full and the client has its share of it.
  void Enter(uint64_t client, Place& place) {
    ++pending_;
    admission_.Run({.context = {.client = client},
                    .start = [&place](size_t, const auto& finish) { place.finish_ = finish; },
                    .done = [this](const std::optional<Error>&) { --pending_; }});
    if (place.finish_) return;
    Fail(ErrorCode::kOverloaded, "Exceeds maximum queue size of {} ({})", limit_, setting_);
  }

 private:
  const size_t limit_;
  const std::string_view setting_;
  std::atomic<size_t>& pending_;
  service::Admission admission_{{limit_, 0}, {}};
};

}  // namespace xiyi::kserve
