#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cli/arguments.h"
#include "cli/pipeline.h"

// The input and output that the command line names, for the commands that answer rows.
namespace xiyi::cli {

// In any letter case.
bool HasExtension(const std::string& path, std::initializer_list<const char*> extensions);

bool WritesToStandardOutput(const Arguments& arguments);
bool WritesToTerminal(const Arguments& arguments);

// Never kAuto.
Format FormatOf(const Arguments& arguments);

// A text on the command line is a file of one row.
std::unique_ptr<rows::Reader> OpenInput(const Arguments& arguments);

// --output, or standard output, for what --resume cannot continue.
std::unique_ptr<rows::OutputFile> OpenOutputFile(const Arguments& arguments);

// `keys` are all that an answer may have, and `options` come from run_settings.h. Call it last,
// since it creates the output.
std::unique_ptr<rows::Writer> OpenOutput(const Arguments& arguments, const rows::Reader& reader,
                                         Format format, const std::vector<std::string>& keys,
                                         rows::OutputOptions options);

// Returns the exit status.
int AnswerInput(const Arguments& arguments, rows::Reader& reader, rows::Writer& writer,
                size_t in_flight, const StartAnswer& start);

}  // namespace xiyi::cli
