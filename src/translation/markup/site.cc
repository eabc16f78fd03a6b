#include "translation/markup/site.h"

#include <algorithm>
#include <optional>

#include "base/mutex.h"
#include "base/text/bom.h"
#include "translation/markup/characters.h"
#include "translation/markup/slugs.h"
#include "xiyi/error.h"

namespace xiyi::markup {
namespace site {

constexpr size_t kMostCopies = 32;

std::string_view ExtensionOf(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  return dot != path.npos && path[dot] == '.' ? path.substr(dot + 1) : std::string_view();
}

bool IsMarkdownFile(std::string_view path) {
  return IsListed(AsciiLowerCase(ExtensionOf(path)), " markdown md mdown mdx mkd ");
}

// Without empty segments, . and ..
std::string Normal(std::string_view path) {
  std::string normal;
  while (!path.empty()) {
    const std::string_view segment = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(segment.size() + 1, path.size()));
    if (segment == "..") {
      normal.resize(normal.empty() ? 0 : normal.rfind('/'));
    } else if (!segment.empty() && segment != ".") {
      normal.append("/").append(segment);
    }
  }
  return normal;
}

// What a page's file and its address have in common, however a generator maps one to the other: the
// last segment without extensions or a leading number or date, or for an index its folder's.
std::string NameOf(std::string_view normal) {
  const size_t slash = normal.rfind('/');
  if (slash == normal.npos) return {};
  std::string name = AsciiLowerCase(normal.substr(slash + 1, normal.find('.', slash) - slash - 1));
  if (IsListed(name, " _index index readme ")) {
    normal = normal.substr(0, slash);
    name = normal.substr(normal.rfind('/') + 1);
    name = name.substr(0, name.find('.'));
  }
  const size_t letters = name.find_first_not_of("0123456789-_ ");
  return BareSlug(letters == name.npos ? name : name.substr(letters));
}

// The generator that a file configures.
Generator ConfiguredBy(const std::string& normal, std::string_view bytes) {
  const auto has = [bytes](std::string_view part) { return bytes.find(part) != bytes.npos; };
  const std::string file = normal.substr(normal.rfind('/') + 1);
  const std::string stem = file.substr(0, file.rfind('.'));
  const bool data = IsListed(ExtensionOf(file), " json toml yaml yml ");
  const bool script = IsListed(ExtensionOf(file), " cjs js mjs mts ts ");
  if (data && IsListed(stem, " mkdocs zensical ")) {
    // A workflow may have the same name.
    return has("site_name") || has("markdown_extensions") || has("INHERIT") ? Generator::kMkDocs
                                                                            : Generator::kUnknown;
  }
  if (data && IsListed(stem, " config hugo ") && has("baseURL")) return Generator::kHugo;
  if (file == "hugo.toml") return Generator::kHugo;
  if (file == "book.toml") return Generator::kMdBook;
  if (data && stem == "_config") {
    return has("new_post_name") || has("execute:") ? Generator::kOther : Generator::kJekyll;
  }
  if (script && stem == "docusaurus.config") return Generator::kDocusaurus;
  if (script && normal.find("/.vitepress/") != normal.npos) return Generator::kVitePress;
  const bool other =
      IsListed(stem, " .eleventy astro.config eleventy.config gatsby-config next.config ");
  return script && other ? Generator::kOther : Generator::kUnknown;
}

IdSyntax MkDocsSyntax(std::string_view configuration) {
  const auto lists = [&](std::string_view name) {
    for (size_t at = 0; (at = configuration.find(name, at)) != configuration.npos; ++at) {
      const size_t before = configuration.find_last_of("#\n", at);
      if (before == configuration.npos || configuration[before] == '\n') return true;
      at = std::min(configuration.find('\n', at), configuration.size());
    }
    return false;
  };
  if (!lists("attr_list") && !lists("- extra\n") && !lists("extensions.extra") &&
      !lists("pymdownx.extra")) {
    return IdSyntax::kElement;
  }
  return lists("macros") ? IdSyntax::kSpaced : IdSyntax::kBraces;
}

struct Target {
  std::string path;  // Normal. Empty if only a generator could tell.
  bool external = false;
  std::string fragment;

  auto operator<=>(const Target&) const = default;
};

struct Index {
  std::map<std::string, Fragments> by_path;
  std::map<std::string, Fragments> by_name;
  Fragments to_any;
  Fragments all;
};

size_t HashOf(std::string_view bytes) {
  return std::hash<std::string_view>()(text::WithoutBom(bytes));
}

}  // namespace site

struct Site::State {
  // Links can be resolved only when all pages are known.
  const site::Index& Indexed() {
    const MutexLock lock(mutex);
    if (index) return *index;
    std::set<std::string> all_names;
    for (const auto& [path, own] : names) all_names.insert(own.begin(), own.end());
    site::Index made;
    for (const site::Target& target : targets) {
      const std::string bare = BareSlug(target.fragment);
      const std::string name = site::NameOf(target.path);
      const std::string_view extension = site::ExtensionOf(target.path);
      if (!target.external && names.contains(target.path)) {
        made.by_path[target.path][bare].insert(target.fragment);
      } else if (!target.path.empty() && all_names.contains(name)) {
        made.by_name[name][bare].insert(target.fragment);
      } else if (!target.external && (extension.empty() || extension == "html")) {
        made.to_any[bare].insert(target.fragment);
      }
      made.all[bare].insert(target.fragment);
    }
    return index.emplace(std::move(made));
  }

  std::multimap<size_t, std::string> paths;            // By the hash of their bytes.
  std::map<std::string, std::set<std::string>> names;  // By path.
  std::set<site::Target> targets;
  Page common;
  Mutex mutex;
  std::optional<site::Index> index;
};

Site::Site() : state_(std::make_unique<State>()) {}
Site::Site(Site&&) noexcept = default;
Site& Site::operator=(Site&&) noexcept = default;
Site::~Site() = default;

void Site::Add(std::string_view path, std::string_view bytes) {
  state_->index.reset();
  const std::string normal = site::Normal(path);
  Page& common = state_->common;
  const Generator generator = site::ConfiguredBy(normal, bytes);
  if (generator != Generator::kUnknown) {
    // Where two disagree, only HTML's anchors are sure to work.
    const bool agreed = !common.configured || common.generator == generator;
    const IdSyntax syntax = generator == Generator::kMkDocs  ? site::MkDocsSyntax(bytes)
                            : generator == Generator::kOther ? IdSyntax::kElement
                                                             : IdSyntax::kBraces;
    common = {
        {}, agreed ? generator : Generator::kOther, agreed ? syntax : IdSyntax::kElement, true};
  }

  PageScan scan;
  try {
    scan = ScanPage(bytes);
  } catch (const Error&) {
    return;  // Its own translation reports it.
  }
  const bool markdown = site::IsMarkdownFile(normal);
  if (markdown || IsListed(site::ExtensionOf(normal), " htm html ")) {
    state_->paths.emplace(site::HashOf(bytes), normal);
    std::set<std::string>& names = state_->names[normal];
    names.insert(site::NameOf(normal));
    for (const std::string& address : scan.addresses)
      names.insert(site::NameOf(site::Normal(address)));
  }
  if (markdown && !common.configured) {
    if (common.generator == Generator::kUnknown) common.generator = scan.generator;
    if (common.syntax == IdSyntax::kElement) common.syntax = scan.syntax;
  }
  const std::string folder = normal.substr(0, normal.rfind('/') + 1);
  for (Link& link : scan.links) {
    if (link.path.empty()) continue;
    const bool external = link.path.find("//") != std::string::npos;
    // An address may have one level more than its file.
    const bool vague = link.path.find_first_not_of("./") == std::string::npos;
    const bool absolute = external || link.path.starts_with('/');
    state_->targets.insert({vague ? "" : site::Normal(absolute ? link.path : folder + link.path),
                            external, std::move(link.fragment)});
  }
}

Site::Page Site::Find(std::string_view bytes) const {
  const site::Index& index = state_->Indexed();
  Page page = state_->common;
  const auto [first, last] = state_->paths.equal_range(site::HashOf(bytes));
  // Many copies of a page would otherwise each go through all the others.
  size_t copies = 0;
  for (auto at = first; at != last && ++copies <= site::kMostCopies; ++at) {
    const std::string& path = at->second;
    if (index.by_path.contains(path)) page.linked.push_back(&index.by_path.at(path));
    for (const std::string& name : state_->names.at(path)) {
      if (index.by_name.contains(name)) page.linked.push_back(&index.by_name.at(name));
    }
    const size_t file = path.rfind('/') + 1;
    page.readme |= IsListed(AsciiLowerCase(path.substr(file, path.find('.', file) - file)),
                            " changelog code_of_conduct contributing readme security ");
  }
  page.linked.push_back(copies == 0 || copies > site::kMostCopies ? &index.all : &index.to_any);
  return page;
}

}  // namespace xiyi::markup
