#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "translation/markup/page_scan.h"

namespace xiyi::markup {

// The fragments of links, by their BareSlug.
using Fragments = std::map<std::string, std::set<std::string>>;

// What the pages of a folder need of each other: the headings that they link to.
class Site {
 public:
  Site();
  Site(Site&&) noexcept;
  Site& operator=(Site&&) noexcept;
  ~Site();

  // Any file of the folder. It takes what it needs, and never throws for damaged content.
  void Add(std::string_view path, std::string_view bytes);

  struct Page {
    std::vector<const Fragments*> linked = {};  // By the links that lead to it, or may.
    Generator generator = Generator::kUnknown;
    IdSyntax syntax = IdSyntax::kElement;
    bool configured = false;  // Those two come from the generator's own configuration.
    bool readme = false;      // Or another file that is read in the repository too.
  };

  // A page is known by its bytes. Any link may lead to one that was not added. Safe from any
  // thread, and valid until the next Add.
  Page Find(std::string_view bytes) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace xiyi::markup
