#pragma once

#include <string>
#include <vector>

#include "service/translation.h"

namespace xiyi::service {

// As Translator::TranslateFolder. It waits, and gives the entries in the order of their paths.
std::vector<FolderEntry> TranslateFolder(TranslationService& translator, const std::string& input,
                                         const std::string& output,
                                         const TranslationOptions& options,
                                         const FolderOptions& folder);

}  // namespace xiyi::service
