#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "xiyi/translator.h"

// The JSON of files' and folders' translations, and of their options.
namespace xiyi::service {

// {"format","source","target","passages","passages_sent","notes","warnings"}, and any "error".
OrderedJson FileReportJson(const FileReport& report);
// The same after {"path","outcome"}.
OrderedJson FolderEntryJson(const FolderEntry& entry);
OrderedJson FolderJson(const std::vector<FolderEntry>& entries);
// A kIncomplete that names the first file with an error, if there is one.
std::optional<Error> FolderError(const std::vector<FolderEntry>& entries);

struct FileArguments {
  TranslationOptions options;
  FolderOptions folder;
};

// Those of a text, with those of FileOptions in place of "markup". A folder also has "exclude".
FileArguments FileArgumentsFromJson(std::string_view json, bool of_folder);

}  // namespace xiyi::service
