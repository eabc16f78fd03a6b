#pragma once

#include <memory>

#include "kserve/servable.h"

namespace xiyi::server {

class AnalysisService;

// The analyzer as the KServe model "xiyi", with string tensors.
std::shared_ptr<kserve::Servable> ServeAnalyzer(AnalysisService& service);

}  // namespace xiyi::server
