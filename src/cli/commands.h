#pragma once

#include "cli/arguments.h"
#include "xiyi/task.h"

// Each returns the exit status, or throws Error.
namespace xiyi::cli {

inline constexpr int kFailed = 1;
inline constexpr int kWrongCall = 2;

// `kind` is what a bare schema means.
int Analyze(const Arguments& arguments, TaskKind kind);
int Explain(const Arguments& arguments);
int Tokenize(const Arguments& arguments);
int Pull(const Arguments& arguments);
int Bench(const Arguments& arguments);
int Evaluate(const Arguments& arguments);
int Finetune(const Arguments& arguments);

}  // namespace xiyi::cli
