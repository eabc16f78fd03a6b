#include "service/descriptions.h"

#include <algorithm>

#include "analysis/tagging/tagger.h"
#include "base/error.h"
#include "base/topology.h"
#include "models/source.h"

namespace xiyi::service {
namespace {

// More would only take cores from the requests that are running.
kernels::Device DeviceForTagger(const Config& config) {
  constexpr size_t kMostThreads = 4;
  const size_t threads = config.threads > 0 ? config.threads : ReadTopology().UsableCores();
  return {kernels::ChooseIsa(config.instruction_set), std::min(threads, kMostThreads)};
}

}  // namespace

std::vector<Question> ReadDescription(std::string_view description, const Config& config) {
  return task::ReadDescription(description, [&](std::string_view words) {
    kernels::Device device = DeviceForTagger(config);
    const models::Tagger tagger = WithPrefix(
        "this description is in free wording, which needs the default model (a schema does not)",
        [&] { return models::LoadTagger(config, device); });
    return tagging::Tag(words, tagger, device);
  });
}

void PrepareTagger(const Config& config) {
  if (!models::NamesDefaultModel(config)) return;
  kernels::Device device = DeviceForTagger(config);
  models::LoadTagger(config, device);
}

}  // namespace xiyi::service
