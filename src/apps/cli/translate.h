#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "apps/cli/inputs.h"
#include "apps/cli/output.h"
#include "service/translation.h"

// The parts of `xiyi translate`. Each function that translates returns the exit status.
namespace xiyi::cli {

struct TranslateArguments {
  const CLI::App& command;
  Input input{};
  Output output{};
  TranslatorConfig config{};
  TranslationOptions options{};
  const service::FileFormat* markup = nullptr;  // What --markup names.
  bool bilingual = false;
  std::vector<std::string> exclude{};
};

// Texts that are translated one by one.
struct RowInput {
  std::unique_ptr<rows::Reader> reader;
  Format format;  // Of the output: kText, kJsonLines or kCsv.
  const service::FileFormat* markup;
};

// A file whose translation is a file of the same format.
struct FileInput {
  std::string bytes;
  const service::FileFormat* format;
};

// Opens a text, a file or a pipe as docs/cli.md says. Throws if the output does not suit it.
std::variant<RowInput, FileInput> OpenTranslationInput(const TranslateArguments& arguments);

int TranslateRows(const TranslateArguments& arguments, const RowInput& input);
int TranslateFile(const TranslateArguments& arguments, const FileInput& input);
int TranslateFolder(const TranslateArguments& arguments);

// One text to standard output, with its last line ended. A terminal gets it as it is made.
int PrintTranslation(const TranslateArguments& arguments, std::string_view text, Markup markup);

}  // namespace xiyi::cli
