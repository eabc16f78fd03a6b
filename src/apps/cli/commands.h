#pragma once

#include <functional>
#include <memory>

#include "apps/cli/options.h"

namespace xiyi::cli {

// Runs a subcommand whose options have been parsed. Returns the exit status, or throws Error.
using Runner = std::function<int()>;

// Each adds its subcommand's options to `command`.
Runner SetUpExtract(CLI::App& command);
Runner SetUpClassify(CLI::App& command);
Runner SetUpExplain(CLI::App& command);
Runner SetUpTokenize(CLI::App& command);
Runner SetUpTranslate(CLI::App& command);
Runner SetUpEval(CLI::App& command);
Runner SetUpFinetune(CLI::App& command);
Runner SetUpBench(CLI::App& command);

// For a class whose constructor adds the options, and which has `int Run()`.
template <typename Subcommand>
Runner SetUp(CLI::App& command, auto... parameters) {
  return [own = std::make_shared<Subcommand>(command, parameters...)] { return own->Run(); };
}

}  // namespace xiyi::cli
