#pragma once

#include <memory>
#include <string>
#include <vector>

#include "apps/cli/options.h"
#include "files/rows/writer.h"

namespace xiyi::cli {

// The help of --format, for an output that takes workbooks.
inline constexpr const char* kFormatsWithWorkbooks =
    "Default: pretty on a terminal, csv for a .csv file, a workbook for an .xlsx file, else jsonl";

// --output, --resume and --format.
struct Output {
  // `formats` are those that it has beside pretty, jsonl and csv.
  void AddTo(CLI::App& command, std::vector<std::pair<std::string, Format>> formats,
             const std::string& help);

  bool IsStandard() const { return path.empty() || path == "-"; }
  bool IsTerminal() const;
  // Never kAuto.
  Format ChosenFormat() const;

  // Call these last, since they create the output. The first is for what --resume cannot continue.
  std::unique_ptr<rows::OutputFile> OpenFile() const;
  // `options` have the added columns, and the settings that --resume compares.
  std::unique_ptr<rows::Writer> OpenWriter(const rows::Reader& reader, Format chosen,
                                           rows::OutputOptions options) const;

  std::string path;
  Format format = Format::kAuto;
  bool resume = false;
  bool takes_workbooks = false;
};

// The settings that every subcommand records for --resume.
OrderedJson CommonSettings(const char* subcommand, const rows::InputOptions& input);
// Stands for `content` in those settings, so that a record holds none of the user's words.
OrderedJson Digest(std::string_view content);

struct NamedFile {
  const char* role;
  fs::path path;
};

// Throws Error(kInvalidArgument) if --output, or else standard output, is a file that the run
// reads, by any name: one that an option or `config` names, or one of `others`. So it does
// if --save-examples is one of those, other than a file of examples.
void RefuseToWriteReadFile(const CLI::App& command, const Config& config,
                           std::vector<NamedFile> others = {});
void RefuseToWriteReadFile(const CLI::App& command, const TranslatorConfig& config,
                           std::vector<NamedFile> others = {});

// ReadConfig and that check, for a subcommand that brings its own task. It loads no named tasks.
Config ReadRunConfig(const CLI::App& command, std::vector<NamedFile> others = {});

}  // namespace xiyi::cli
