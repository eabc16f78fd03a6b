#include "models/hub/language_model.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "models/hub/environment.h"
#include "models/hub/local_copies.h"

namespace xiyi::hub {
namespace {

using Names = std::vector<std::string>;

constexpr std::string_view kShardIndex = "model.safetensors.index.json";
constexpr std::string_view kGgufExtension = ".gguf";
constexpr std::string_view kUsualType = "Q4_K_M";
constexpr size_t kLongestIndex = 64 << 20;

bool Contains(const Names& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

bool IsOfCheckpoint(std::string_view name) {
  return name == "config.json" || name == "tokenizer.json" || name == kShardIndex ||
         (name.starts_with("model") && name.ends_with(".safetensors"));
}

std::optional<std::string> MissingApartFromShards(const Names& names) {
  for (const char* name : {"config.json", "tokenizer.json"}) {
    if (!Contains(names, name)) return name;
  }
  if (Contains(names, "model.safetensors") || Contains(names, kShardIndex)) return std::nullopt;
  return "model.safetensors";
}

Names FileNamesIn(const fs::path& folder) {
  Names names;
  for (const fs::path& path : ListFolder(folder)) {
    if (std::error_code ignored; fs::is_regular_file(path, ignored))
      names.push_back(path.filename());
  }
  return names;
}

// A file without which `folder` is no checkpoint.
std::optional<std::string> FileMissingFrom(const fs::path& folder) {
  const Names names = FileNamesIn(folder);
  if (std::optional<std::string> missing = MissingApartFromShards(names)) return missing;
  if (!Contains(names, kShardIndex)) return std::nullopt;
  try {
    const Json index =
        ParseJson(ReadFile(folder / kShardIndex, kLongestIndex), kShardIndex, ErrorCode::kModel);
    for (const Json& shard : index.at("weight_map")) {
      std::string name = shard.get<std::string>();
      if (IsOfCheckpoint(name) && !Contains(names, name)) return name;
    }
    return std::nullopt;
  } catch (const std::exception&) {
    return Formatted("a valid {}", kShardIndex);
  }
}

// In lower case, and without the extension.
std::string StemOf(std::string_view name) {
  return InLowerCase(name.substr(0, name.size() - (IsGguf(name) ? kGgufExtension.size() : 0)));
}

// Repositories keep a vision projector or an importance matrix in the same format, and macOS leaves
// hidden files beside those that it copies.
bool IsGgufModel(std::string_view name) {
  const std::string stem = StemOf(name);
  return IsGguf(name) && !stem.starts_with('.') && stem.find("mmproj") == std::string::npos &&
         stem != "imatrix" && !stem.ends_with(".imatrix");
}

Names OfType(const Names& files, std::string_view type) {
  const std::string wanted = StemOf(type);
  Names found;
  for (const std::string& file : files) {
    const std::string stem = StemOf(file);
    if (stem == wanted) return {file};
    const bool ends = stem.ends_with(wanted);
    if (ends && std::string_view("-._").find(stem[stem.size() - wanted.size() - 1]) != stem.npos) {
      found.push_back(file);
    }
  }
  return found;
}

// Spares the download of a file that the reader would refuse.
void RefuseByName(const std::string& file, std::string_view place) {
  const std::string stem = StemOf(file);
  const std::string_view last = std::string_view(stem).substr(stem.find_last_of("-.") + 1);
  constexpr std::array<std::string_view, 15> kOthers = {"iq1",  "iq2",  "iq3",  "iq4",   "tq1",
                                                        "tq2",  "q1_",  "q2_",  "q3_k",  "q4_0",
                                                        "q4_1", "q5_0", "q5_1", "25bit", "2bit"};
  if (std::ranges::any_of(kOthers, [&](auto other) { return last.starts_with(other); })) {
    Fail(ErrorCode::kModel,
         "{} in {} is of a type that xiyi does not read; use Q4_K_M, Q5_K_M, Q6_K, Q8_0, F16 or "
         "BF16",
         file, place);
  }
  if (stem.find("-of-0000") != std::string::npos) {
    Fail(ErrorCode::kModel,
         "{} in {} is a part of a split model; download the parts, and join them with "
         "`llama-gguf-split --merge`",
         file, place);
  }
}

Names NamesOf(const std::vector<PinnedFile>& files) {
  Names names(files.size());
  std::ranges::transform(files, names.begin(), &PinnedFile::name);
  return names;
}

std::optional<Names> ReadNote(const fs::path& note) try {
  return ParseJson(ReadFile(note, kLongestIndex), "", ErrorCode::kIo).get<Names>();
} catch (const std::exception&) {
  return std::nullopt;
}

}  // namespace

std::string InLowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

bool IsFileName(std::string_view name) {
  return !name.empty() && name != "." && name != ".." &&
         std::ranges::none_of(name, [](unsigned char c) { return c == '/' || c < ' '; });
}

bool IsNamePart(std::string_view part) {
  return IsFileName(part) &&
         part.find_first_not_of(
             "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.") ==
             std::string_view::npos;
}

bool IsRepositoryName(std::string_view repository) {
  const size_t slash = repository.find('/');
  return IsNamePart(repository.substr(0, slash)) &&
         (slash == std::string_view::npos || IsNamePart(repository.substr(slash + 1)));
}

bool IsGguf(std::string_view name) { return InLowerCase(name).ends_with(kGgufExtension); }

bool IsOfLanguageModel(std::string_view name) { return IsOfCheckpoint(name) || IsGguf(name); }

std::string ChooseGguf(const Names& names, std::string_view type, std::string_view place) {
  Names files;
  std::ranges::copy_if(names, std::back_inserter(files), IsGgufModel);
  if (type.empty() && (files.empty() || !MissingApartFromShards(names))) return {};
  if (type.empty() && files.size() == 1) return files[0];
  if (files.empty())
    Fail(ErrorCode::kModel, R"({} has no GGUF file, so leave out ":{}")", place, type);

  if (type.empty()) type = kUsualType;
  const Names found = OfType(files, type);
  if (found.size() == 1) return found[0];
  std::string choices;
  for (const std::string& file : found.empty() ? files : found) {
    choices.append(choices.empty() ? "" : ", ").append(file);
  }
  Fail(ErrorCode::kModel,
       "{} has {} of the type {}; choose one of these by its type or its name, after a colon: {}",
       place, found.empty() ? "no GGUF file" : "several GGUF files", type, choices);
}

std::vector<PinnedFile> ChooseDownloads(const std::vector<PinnedFile>& listing,
                                        const LatestModel& model, std::string_view hub) {
  const std::string place = Formatted("{} on {}", model.repository, hub);
  const Names names = NamesOf(listing);
  const std::string gguf = ChooseGguf(names, model.type, place);
  if (!gguf.empty()) {
    RefuseByName(gguf, place);
  } else if (const std::optional<std::string> missing = MissingApartFromShards(names)) {
    Fail(ErrorCode::kModel, "{} lacks {}, and has no GGUF file", place, *missing);
  }
  std::vector<PinnedFile> chosen;
  std::ranges::copy_if(listing, std::back_inserter(chosen), [&](const PinnedFile& file) {
    return gguf.empty() ? IsOfCheckpoint(file.name) : file.name == gguf;
  });
  std::ranges::stable_sort(chosen, {}, &PinnedFile::size);
  return chosen;
}

fs::path DownloadedModel(const fs::path& folder, const std::vector<PinnedFile>& downloads,
                         const LatestModel& model, std::string_view hub) {
  if (IsGguf(downloads[0].name)) return folder / downloads[0].name;
  if (const std::optional<std::string> missing = FileMissingFrom(folder)) {
    Fail(ErrorCode::kModel, "{} on {} lacks {}", model.repository, hub, *missing);
  }
  return folder;
}

std::string NoteOfListing(const std::vector<PinnedFile>& listing) {
  return Json(NamesOf(listing)).dump();
}

std::optional<fs::path> CachedModel(const fs::path& folder, const fs::path& note,
                                    std::string_view type) try {
  if (type.empty() && !FileMissingFrom(folder)) return folder;
  const Names at_hand = FileNamesIn(folder);
  const std::optional<Names> listed = ReadNote(note);
  // The only file that another client has fetched need not be the repository's only one.
  if (!listed && type.empty() && !IsOffline()) type = kUsualType;
  const std::string gguf = ChooseGguf(listed.value_or(at_hand), type, "");
  if (!Contains(at_hand, gguf)) return std::nullopt;
  return folder / gguf;
} catch (const Error&) {
  return std::nullopt;  // The hub may have it by now.
}

}  // namespace xiyi::hub
