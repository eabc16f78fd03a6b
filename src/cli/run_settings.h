#pragma once

#include "cli/arguments.h"
#include "rows/writer.h"
#include "xiyi/task.h"

// What --resume compares. Each gives the `settings` and `find_mismatch` of an output, and is called
// once the model has loaded. A file counts by its content, and so may move.
namespace xiyi::cli {

rows::OutputOptions AnalysisSettings(const Arguments& arguments, const Config& config,
                                     const Task& task, Format format);

rows::OutputOptions TokenizerSettings(const Arguments& arguments, const Config& config);

rows::OutputOptions TranslationSettings(const Arguments& arguments, const TranslatorConfig& config,
                                        const TranslationOptions& options);

}  // namespace xiyi::cli
