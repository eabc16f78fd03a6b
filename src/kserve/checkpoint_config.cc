#include "kserve/checkpoint_config.h"

#include <algorithm>

#include "base/error.h"
#include "kserve/completion.h"
#include "kserve/model_config.pb.h"

namespace xiyi::kserve {
namespace {

using inference::ModelConfig;

constexpr ErrorCode kBadConfig = ErrorCode::kInvalidArgument;

// Returns its rank: [length], [rows, length] or [rows, 1, length].
template <typename Configured>
int CompleteIds(Configured& tensor, bool batches) {
  if (tensor.data_type() == inference::TYPE_INVALID) tensor.set_data_type(inference::TYPE_INT64);
  if (tensor.data_type() != inference::TYPE_INT64 && tensor.name() != kAttentionMask) {
    Fail(kBadConfig, "'{}' must have data_type TYPE_INT64", tensor.name());
  }
  if (tensor.has_reshape()) Fail(kBadConfig, "reshape is not supported for a checkpoint");
  if (tensor.dims().empty()) {
    tensor.add_dims(-1);
    if (!batches) tensor.add_dims(-1);
  }
  const int rank = tensor.dims_size() + (batches ? 1 : 0);
  const bool free = tensor.name() != kOutputIds ||
                    std::ranges::all_of(tensor.dims(), [](int64_t size) { return size == -1; });
  if (rank > 3 || !free) Fail(kBadConfig, "'{}' must have dims [-1] or [-1, -1]", tensor.name());
  return rank;
}

void CompleteTensors(ModelConfig& config) {
  const bool batches = config.max_batch_size() > 0;
  if (config.input().empty()) config.add_input()->set_name(kInputIds);
  if (config.output().empty()) config.add_output()->set_name(kOutputIds);
  int ids_rank = 0;
  bool has_mask = false;
  for (inference::ModelInput& input : *config.mutable_input()) {
    if (input.name() == kInputIds && ids_rank == 0) {
      input.set_optional(false);
      ids_rank = CompleteIds(input, batches);
    } else if (input.name() == kAttentionMask && !std::exchange(has_mask, true)) {
      input.set_optional(true);
      CompleteIds(input, batches);
    } else {
      Fail(kBadConfig, "a checkpoint takes {} and {}, once each, and no input '{}'", kInputIds,
           kAttentionMask, input.name());
    }
  }
  if (ids_rank == 0) Fail(kBadConfig, "the input '{}' is not in the configuration", kInputIds);
  if (config.output_size() > 1 || config.output(0).name() != kOutputIds) {
    Fail(kBadConfig, "a checkpoint's only output is '{}'", kOutputIds);
  }
  if (CompleteIds(*config.mutable_output(0), batches) == 1 && ids_rank > 1) {
    Fail(kBadConfig, "'{}' has rows, so '{}' needs dims [-1, -1]", kInputIds, kOutputIds);
  }
}

}  // namespace

void CompleteForCheckpoint(ModelConfig& config) {
  constexpr int kDefaultBatchSize = 16;
  if (config.platform().empty()) config.set_platform("xiyi");
  if (config.backend().empty()) config.set_backend("xiyi");
  if (config.version_policy().choice_case() == inference::VersionPolicy::CHOICE_NOT_SET) {
    config.mutable_version_policy()->mutable_latest()->set_num_versions(1);
  }
  if (config.max_batch_size() == 0 && config.input().empty() && config.output().empty()) {
    config.set_max_batch_size(kDefaultBatchSize);
  }
  if (!OptionsOf(config).cuda_devices.empty()) {
    Fail(kBadConfig,
         "a checkpoint runs only on the CPU, so its instance_group must be KIND_CPU; to translate "
         "on a GPU, use --upstream");
  }
  CompleteTensors(config);
}

TranslatorConfig TranslatorConfigOf(const ModelConfig& config, TranslatorConfig defaults) {
  defaults.upstream.clear();
  if (config.max_batch_size() > 0) defaults.max_streams = config.max_batch_size();
  defaults.batch_tokens = std::max(defaults.batch_tokens, 2 * defaults.max_streams);
  if (const size_t threads = OptionsOf(config).threads; threads > 0) defaults.threads = threads;
  const auto generation = config.parameters().find("generation");
  if (generation != config.parameters().end()) {
    defaults.generation = generation->second.string_value();
  }
  return defaults;
}

}  // namespace xiyi::kserve
