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
int Translate(const Arguments& arguments);
int PullTranslator(const Arguments& arguments);
int EvaluateTranslation(const Arguments& arguments);

// Takes what --to and --from leave open from the NAME.schema.json beside `eval`'s file, if that
// names a source and a target language and no task is given.
void ReadLanguagesBeside(Arguments& arguments);

}  // namespace xiyi::cli
