#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "files/rows/reader.h"

namespace xiyi::rows {

// Their names are held in memory, to be sorted.
inline constexpr size_t kMaxFilesInFolders = 1'000'000;

// Orders paths as file managers do: "2.txt" before "10.txt", whatever their letter case, and a
// folder's files together. No two different paths tie.
bool IsNaturallyBefore(std::string_view a, std::string_view b);

// A row for each document that the paths name or that their folders hold.
std::unique_ptr<Reader> ReadDocuments(const InputOptions& options);

}  // namespace xiyi::rows
