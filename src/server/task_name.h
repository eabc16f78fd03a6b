#pragma once

#include <string_view>

namespace xiyi::server {

// Whether a request's `task` reads as a name, such as "refund_v2" or "工单分类", and not as a
// description: it is one ASCII word, or a few words that give no instruction and ask no question.
bool ReadsAsName(std::string_view task);

}  // namespace xiyi::server
