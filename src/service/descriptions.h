#pragma once

#include <string_view>
#include <vector>

#include "xiyi/config.h"
#include "xiyi/task.h"

namespace xiyi::service {

// By the grammar, or else by the tagger, which `config` says where to find. The tagger is mapped
// for the length of the call, and computes on threads of its own.
std::vector<Question> ReadDescription(std::string_view description, const Config& config);

// Packs the tagger ahead of its use, if `config` names the default model.
void PrepareTagger(const Config& config);

}  // namespace xiyi::service
