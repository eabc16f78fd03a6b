#pragma once

#include "base/error.h"
#include "kserve/model_folder.h"
#include "kserve/repository.h"
#include "service/admission.h"

// The two kinds of model that a repository holds, and what they share.
namespace xiyi::kserve {

struct ModelVersion {
  const ModelFolder& folder;
  int64_t number;
  const inference::ModelConfig& config;  // Not yet complete.
  const ModelDefaults& defaults;
  std::shared_ptr<Statistics> statistics;
};

// Both return it loaded and warm. When it is destroyed it finishes its requests.
std::unique_ptr<Servable> LoadOnnxServable(const ModelVersion& version);
// A language model that takes and gives token ids.
std::unique_ptr<Servable> LoadCheckpointServable(const ModelVersion& version);

// Bounds the requests that wait, which is what Triton's max_queue_size counts.
class RequestQueue {
 public:
  // Call it once, with no error, when the request no longer waits.
  using Leave = service::Admission::Finish;

  // A `max_queue_size` of 0 leaves the limit to the defaults.
  RequestQueue(size_t max_queue_size, const ModelVersion& version)
      : limit_(std::min(max_queue_size > 0 ? max_queue_size : version.defaults.max_queue,
                        service::kMaxQueueCapacity)),
        setting_(max_queue_size > 0 ? "max_queue_size" : "--max-queue"),
        pending_(version.statistics->pending) {}

  // Throws Error(kOverloaded) if the queue is full and the client has its share of it.
  Leave Enter(uint64_t client) {
    Leave leave;
    ++pending_;
    admission_.Run({.context = {.client = client},
                    .start = [&leave](size_t /*item*/, const Leave& finish) { leave = finish; },
                    .done = [this](const std::optional<Error>&) { --pending_; }});
    if (leave) return leave;
    Fail(ErrorCode::kOverloaded, "Exceeds maximum queue size of {} ({})", limit_, setting_);
  }

 private:
  const size_t limit_;
  const std::string_view setting_;
  std::atomic<size_t>& pending_;
  service::Admission admission_{{limit_, 0}, {}};
};

}  // namespace xiyi::kserve
