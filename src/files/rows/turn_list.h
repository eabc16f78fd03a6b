#pragma once

#include <string>
#include <string_view>

#include "base/json.h"

namespace xiyi::rows {

// The transcript of [{"speaker","text","time"}], or of a chat API's [{"role","content"}]. Other
// keys are ignored. Both throw Error, naming the turn at fault.
std::string TranscriptOfTurns(const OrderedJson& turns);
std::string TranscriptOfJson(std::string_view json);

}  // namespace xiyi::rows
