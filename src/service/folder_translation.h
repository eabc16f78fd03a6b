#pragma once

#include <map>
#include <string>
#include <vector>

#include "service/translation.h"

namespace xiyi::service {

// What a person should hear of a folder, beside its entries. Paths are within the folders.
struct FolderRemarks {
  // Neither translated nor copied. Each has its reason, unless its name tells that.
  std::vector<std::string> left_out;
  // How many files were copied for want of a reader, by their extension.
  std::map<std::string, size_t> copied_kinds;
  // Outputs of earlier runs whose sources are gone. They stay.
  std::vector<std::string> without_source;
};

// Throws for a wrong call as TranslateFolder would, and needs no model.
void CheckFolders(const std::string& input, const std::string& output,
                  const TranslationOptions& options, const FolderOptions& folder);

// As Translator::TranslateFolder. It waits, and gives the entries in the order of their paths.
std::vector<FolderEntry> TranslateFolder(TranslationService& translator, const std::string& input,
                                         const std::string& output,
                                         const TranslationOptions& options,
                                         const FolderOptions& folder,
                                         FolderRemarks* remarks = nullptr);

}  // namespace xiyi::service
