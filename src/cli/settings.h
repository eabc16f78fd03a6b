#pragma once

#include <memory>

#include "cli/arguments.h"
#include "rows/reader.h"
#include "xiyi/analyzer.h"

// From the command line to what it names.
namespace xiyi::cli {

// A file that the caller names and that cannot be opened is a wrong call.
template <typename Open>
auto OpenNamedFile(const Open& open) {
  try {
    return open();
  } catch (const Error& error) {
    throw Error(ErrorCode::kInvalidArgument, error.what());
  }
}

// Enough short rows to fill a worker's next batch while one runs.
inline constexpr size_t kRowsInFlight = 128;

// The same for all of an analyzer's workers.
size_t RowsInFlight(const SemanticAnalyzer& analyzer, const Config& config);

// The arguments must hold a task. `kind` is what a bare schema means.
Task ReadTask(const Arguments& arguments, TaskKind kind);

// What --config says, and then that with the options that overrule it.
Config ReadConfigFile(const Arguments& arguments);
Config ReadConfig(const Arguments& arguments);

// Arguments::translator, with the model's options that analysis has too, progress and warnings.
TranslatorConfig ReadTranslatorConfig(const Arguments& arguments);

std::unique_ptr<rows::Reader> OpenRows(const rows::InputOptions& input);

}  // namespace xiyi::cli
