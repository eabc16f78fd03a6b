#include "server/stop_filter.h"

#include <algorithm>

namespace xiyi::server {

std::string StopFilter::Add(std::string_view piece) {
  if (stopped_) return {};
  held_ += piece;
  // The stop that ends first counts, so that the text does not depend on its pieces.
  size_t stop_end = std::string::npos;
  size_t sure = held_.size();
  for (const std::string& stop : stops_) {
    const size_t at = held_.find(stop);
    if (at == std::string::npos || at + stop.size() >= stop_end) continue;
    stop_end = at + stop.size();
    sure = at;
    stopped_ = true;
  }
  for (size_t at = 0; !stopped_ && at < sure; ++at) {
    const std::string_view rest = std::string_view(held_).substr(at);
    const auto begun = [rest](const std::string& stop) { return stop.starts_with(rest); };
    if (std::ranges::any_of(stops_, begun)) sure = at;
  }
  std::string text = held_.substr(0, sure);
  held_.erase(0, stopped_ ? std::string::npos : sure);
  return text;
}

}  // namespace xiyi::server
