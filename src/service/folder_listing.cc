#include "service/folder_listing.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/error.h"
#include "service/translation.h"

namespace xiyi::service {
namespace {

constexpr size_t kMostListed = 1'000'000;
// A larger file that is only copied is a bundle or data.
constexpr uint64_t kMostMenuBytes = uint64_t{1} << 20;

// clang-format off
// No site needs them. Some are huge, and some private.
constexpr auto kLeftOutNames = std::to_array<const char*>({
    ".git", ".hg", ".svn", ".bzr", "node_modules", "bower_components", "__pycache__", ".venv", ".tox",
    ".cache", ".*_cache", ".*-cache", ".docusaurus", ".next", ".nuxt", ".gradle", ".idea"});

// Not worth a word.
constexpr auto kUnmentionedNames = std::to_array<const char*>({
    kFolderRecord, kFolderMemory, kPartialFile, "*.xiyi-new", "*.xiyi-previous", ".*.xiyi",
    ".*.xiyi-memory", ".DS_Store", "Thumbs.db", "~$*", ".~lock.*#", ".#*", ".*.sw[op]"});

// They have the extension of a format, and are read by programs. Letter case does not matter.
constexpr auto kConfigurationNames = std::to_array<const char*>({
    "package.json", "*[-.]lock.json", "npm-shrinkwrap.json", "composer.json", "bower.json",
    "[jt]sconfig*.json", "deno.json", "jsr.json", "*[-._]config.json", "config.json", "*schema.json",
    "manifest.json", "*[-.]manifest.json", "appsettings*.json", "vercel.json", "firebase.json",
    "angular.json", "nx.json", "project.json", "turbo.json", "lerna.json", "renovate.json",
    "biome.json", "cspell.json", "typedoc.json", "docfx.json", "book.json", "mint.json", "docs.json",
    "versions.json", "*sidebars.json", "_category_.json", "openapi*.json", "swagger*.json",
    "CMake*Presets.json", "compile_commands.json", "vcpkg.json", "google-services.json",
    "hugo.json", "hugo_stats.json", "search[-_]index.json",
    "pom.xml", "AndroidManifest.xml", "sitemap*.xml", "*[-_]sitemap.xml", "web.xml", "build.xml",
    "ivy.xml", "*config.xml", "crossdomain.xml", "opensearch.xml", "feed.xml", "rss.xml", "atom.xml",
    "logback*.xml", "log4j*.xml", "phpunit.xml", "checkstyle*.xml", "lint.xml", "BingSiteAuth.xml",
    "requirements*.txt", "*[-_]requirements.txt", "constraints*.txt", "runtime.txt", "robots.txt",
    "ads.txt", "app-ads.txt", "security.txt", "CMakeLists.txt", "CMakeCache.txt", "conanfile.txt",
    "meson_options.txt", "version.txt", "sha*sums.txt", "checksums.txt",
    "licen[cs]e.*", "*.licen[cs]e.txt", "copying.*", "unlicense.*", "ofl.txt",
    "third[-_]party[-_]notices.*", "ThirdPartyNotices.*"});

// Only in capitals, since license-keys.md is a page like any other.
constexpr auto kLicenceNames = std::to_array<const char*>({
    "*LICEN[CS]E*", "COPYING*", "COPYRIGHT*", "NOTICE.*", "PATENTS*"});

// With a slash before them. A hidden file is some tool's, and so is all in a hidden folder.
constexpr auto kConfigurationPaths = std::to_array<const char*>({
    "*/.*", "*/LICENSES/*", "*/requirements/*.txt", "*.egg-info/*", "*.dist-info/*", "*.xcassets/*",
    "*/_data/*", "*/res/xml/*", "*/res/raw/*.json", "*/res/layout*/*", "*/res/drawable*/*"});

// Beside pages, these may hold a site's menus or its configuration.
constexpr auto kSiteNames = std::to_array<const char*>({
    "*.yml", "*.yaml", "*.toml", "*.js", "*.[cm]js", "*.ts", "*.mts", "*.[jt]sx", "*.vue"});

constexpr auto kPageFolders = std::to_array<const char*>({"docs", "doc", "content", "src"});
constexpr auto kConfigurationsAbove = std::to_array<const char*>({
    "mkdocs.yml", "mkdocs.yaml", "zensical.toml", "book.toml", "hugo.toml", "hugo.yaml", "config.toml",
    "config.yaml", "docusaurus.config.js", "docusaurus.config.mjs", "docusaurus.config.ts"});
// clang-format on

bool MatchesAny(std::span<const char* const> patterns, const std::string& name, int flags = 0) {
  return std::ranges::any_of(
      patterns, [&](const char* pattern) { return fnmatch(pattern, name.c_str(), flags) == 0; });
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return (path / "").native().starts_with((folder / "").native());
}

// The Git repository that holds `folder`, or else that folder.
fs::path ProjectOf(const fs::path& folder) {
  std::error_code ignored;
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    if (fs::exists(above / ".git", ignored)) return above;
  }
  return folder;
}

class Lister {
 public:
  Lister(const FolderPair& folders, const std::vector<std::string>& exclude)
      : folders_(folders), project_(ProjectOf(folders.input())) {
    exclude_.reserve(exclude.size());
    for (std::string pattern : exclude) {
      if (pattern.starts_with("./")) pattern.erase(0, 1);
      if (pattern.ends_with('/')) pattern.pop_back();
      exclude_.push_back(std::move(pattern));
    }
    // Hugo's templates look values up there.
    std::error_code ignored;
    const auto has = [&](const char* name) { return fs::exists(folders.input() / name, ignored); };
    if (has("content") &&
        std::ranges::any_of(std::array{"hugo.toml", "hugo.yaml", "hugo.json", "config.toml",
                                       "config.yaml", "config/_default"},
                            has)) {
      exclude_.emplace_back("/data");
    }
  }

  FolderListing Run() && {
    AddFolder("", folders_.input());
    AddConfigurationAbove("..", folders_.input());
    AddConfigurationAbove("../..", folders_.input().parent_path());  // As for docs/en.
    std::ranges::sort(listing_.files, {}, &ListedFile::path);
    std::ranges::sort(listing_.left_out);
    return std::move(listing_);
  }

 private:
  void AddConfigurationAbove(const fs::path& above, const fs::path& pages) {
    if (!MatchesAny(kPageFolders, pages.filename())) return;
    for (const char* name : kConfigurationsAbove) {
      std::error_code error;
      if (fs::file_size(pages.parent_path() / name, error) > kMostMenuBytes || error) continue;
      listing_.configuration_above.push_back({.source = above / name, .path = ""});
    }
  }

  void AddFolder(const std::string& path, const fs::path& real) {
    std::error_code error;
    std::vector<std::string> names;
    for (fs::directory_iterator entry(real, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      if (++seen_ > kMostListed) {
        Fail(ErrorCode::kLimitExceeded, "{} has more than {} files", folders_.input().string(),
             kMostListed);
      }
      names.push_back(entry->path().filename());
    }
    if (error) return AddUnreadable(path.empty() ? "." : path, error);
    if (!path.empty()) listing_.folders.push_back(path);
    listing_.shared_permissions &= fs::status(real, error).permissions();
    open_.push_back(real);
    for (const std::string& name : names) Add(fs::path(path) / name, real / name);
    open_.pop_back();
  }

  void Add(const std::string& path, fs::path real) {
    const std::string name = real.filename();
    if (MatchesAny(kUnmentionedNames, name) || real == folders_.output()) return;
    if (MatchesAny(kLeftOutNames, name)) return listing_.left_out.push_back(path);
    std::error_code error;
    if (fs::is_symlink(real, error)) {
      real = fs::canonical(real, error);
      if (error == std::errc::permission_denied) return AddUnreadable(path, error);
      if (error) return LeaveOut(path, "a broken link");
      if (folders_.InOutput(real)) return LeaveOut(path, "a link into the output");
      // Or somebody else's folder could have any of the user's files sent upstream and published.
      if (!IsWithin(real, project_)) return LeaveOut(path, "a link out of the project");
      if (real.native().find("/.", project_.native().size()) != std::string::npos) {
        return LeaveOut(path, "a link to a hidden file");
      }
    }
    const fs::file_status status = fs::status(real, error);
    if (error) return AddUnreadable(path, error);
    if (fs::is_regular_file(status)) return AddFile(path, real, status);
    if (!fs::is_directory(status)) return LeaveOut(path, "not a regular file");
    if (std::ranges::any_of(open_, [&](const fs::path& own) { return IsWithin(own, real); })) {
      return LeaveOut(path, "a link to a folder that holds it");
    }
    if (fs::exists(real / kFolderRecord, error)) return LeaveOut(path, "another translation");
    if (fs::exists(real / "pyvenv.cfg", error)) return LeaveOut(path, "a Python environment");
    AddFolder(path, real);
  }

  void AddFile(const std::string& path, const fs::path& real, const fs::file_status& status) {
    std::error_code error;
    ListedFile file{path, path, IsTranslated(path), fs::file_size(real, error)};
    if (error) return AddUnreadable(path, error);
    if (file.translated && MatchesAny(std::array{"*.pot"}, path, FNM_CASEFOLD)) {
      // A template whose catalogue is there already stays a template.
      const fs::path catalogue = fs::path(path).replace_extension(".po");
      file.translated = !fs::exists(folders_.input() / catalogue, error);
      if (file.translated) file.path = catalogue;
    }
    const FileFormat* format = FindFileFormat(path);
    const bool is_text = format != nullptr ? !format->binary : MatchesAny(kSiteNames, path);
    file.may_link = is_text && (file.translated || file.size <= kMostMenuBytes);
    if (file.translated) listing_.shared_permissions &= status.permissions();
    listing_.files.push_back(std::move(file));
  }

  bool IsTranslated(const std::string& path) const {
    const std::string name = fs::path(path).filename();
    const std::string rooted = '/' + path;
    if (FindFileFormat(name) == nullptr || MatchesAny(kConfigurationNames, name, FNM_CASEFOLD) ||
        MatchesAny(kLicenceNames, name) || MatchesAny(kConfigurationPaths, rooted)) {
      return false;
    }
    // A pattern matches a file or a folder above it, from any level unless it starts with a slash.
    return std::ranges::none_of(exclude_, [&](const std::string& pattern) {
      const std::string whole = pattern.starts_with('/') ? pattern : "*/" + pattern;
      return fnmatch(whole.c_str(), rooted.c_str(), FNM_LEADING_DIR) == 0;
    });
  }

  void LeaveOut(const std::string& path, std::string_view reason) {
    listing_.left_out.push_back(Formatted("{} ({})", path, reason));
  }

  void AddUnreadable(const std::string& path, std::error_code error) {
    const Error failure(ErrorCode::kIo, Formatted("cannot read {}: {}", path, error.message()));
    listing_.files.push_back({.source = path, .path = path, .error = failure});
  }

  const FolderPair& folders_;
  const fs::path project_;
  std::vector<std::string> exclude_;
  std::vector<fs::path> open_;  // The folders that are being listed.
  size_t seen_ = 0;
  FolderListing listing_;
};

}  // namespace

FolderPair::FolderPair(const std::string& input, const std::string& output) {
  std::error_code error;
  input_ = fs::canonical(input, error);
  if (!error) const fs::directory_iterator readable(input_, error);
  if (error) Invalid("cannot read the folder {}: {}", input, error.message());
  if (output.empty()) Invalid("the output folder has no name");
  output_ = fs::weakly_canonical(fs::absolute(output, error), error);
  if (error) Invalid("cannot write the folder {}: {}", output, error.message());
  if (!output_.has_filename()) output_ = output_.parent_path();
  if (fs::exists(fs::symlink_status(output_, error)) && !fs::is_directory(output_, error)) {
    Invalid("{} is not a folder, and a folder is translated to one", output);
  }
  if (fs::equivalent(input_, output_, error)) {
    Invalid("{} is the input folder; choose another output, which may lie within it", output);
  }
}

bool FolderPair::InInput(const fs::path& real) const {
  return IsWithin(real, input_) && (!IsWithin(output_, input_) || !IsWithin(real, output_));
}

bool FolderPair::InOutput(const fs::path& real) const {
  return IsWithin(real, output_) && !InInput(real);
}

FolderListing ListFolder(const FolderPair& folders, const std::vector<std::string>& exclude) {
  return Lister(folders, exclude).Run();
}

}  // namespace xiyi::service
