#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "service/folder_listing.h"
#include "xiyi/file_translation.h"

namespace xiyi::service {

// The folder that translations go to. It replaces only what it wrote itself and nobody has changed
// since, and may be stopped at any moment. For one thread.
//
// Its record begins with the line "xiyi-record 1 TARGET". Each further line is "HASH complete PATH"
// or "HASH incomplete PATH", with %, CR and LF in the path escaped as in a URL. A later line does
// not void an earlier one, since it is added before its file is put in place.
class OutputFolder {
 public:
  struct Content {
    fs::path source;                          // A new file gets its permissions.
    std::optional<std::string_view> bytes{};  // By default the source's.
    bool complete = true;
  };

  // Throws Error(kInvalidArgument) if it holds a translation into another language than `target`,
  // or a record that cannot be understood.
  static void Check(const fs::path& folder, std::string_view target);

  // Creates it, and keeps other runs out. Borrows `folders`.
  OutputFolder(const FolderPair& folders, std::string_view target);

  // Paths are within the folder. One that cannot be created fails its files.
  void CreateFolder(const std::string& path) const;
  // Returns kTranslated if it has written the file, and otherwise kUnchanged or kBeside.
  FolderEntry::Outcome Place(const std::string& path, const Content& content);

  // Shortens the record. Returns the files that earlier runs wrote and whose sources are gone.
  std::vector<std::string> Finish(const FolderListing& listing);

 private:
  struct Version {
    std::string hash;
    bool complete = true;
    bool operator==(const Version&) const = default;
  };
  struct Present {
    std::string hash;  // Empty unless it leads to a regular file.
    bool is_link = false;
  };

  void Load(std::string_view lines);
  std::optional<Present> Look(const std::string& path) const;
  // Null unless it is what was once written as `path`.
  const Version* Known(const std::string& path, const Present& present) const;
  bool IsLatest(const std::string& path, const Version& version) const;
  void Record(const std::string& path, const Version& version);
  FolderEntry::Outcome PlaceBeside(const std::string& path, const Content& content,
                                   const Version& made);
  void RemoveBeside(const std::string& path);

  const FolderPair& folders_;
  const std::string header_;
  std::optional<File> lock_;
  std::optional<File> record_;
  std::map<std::string, std::vector<Version>> written_;  // The latest last.
};

}  // namespace xiyi::service
