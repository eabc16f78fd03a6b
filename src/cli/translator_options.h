#pragma once

#include <CLI/CLI.hpp>

#include "xiyi/translator_config.h"

namespace xiyi::cli {

// The options that only a translator has, as a group. They are written straight into `config`.
CLI::App& AddTranslatorOptions(CLI::App& command, TranslatorConfig& config);

}  // namespace xiyi::cli
