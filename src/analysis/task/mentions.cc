#include "analysis/task/mentions.h"

#include <algorithm>

namespace xiyi::task {
namespace {

// Nobody refers further back, and the bound keeps a long description linear.
constexpr size_t kRemembered = 64;

// The same for a name's singular and plural.
std::string Stem(const std::string& name) {
  std::string stem(Phrase(name, Syntax::kName).key());
  if (stem == "people") return "person";
  for (const std::string_view ending : {"ies", "es", "s", "e", "y"}) {
    if (stem.size() > ending.size() + 2 && stem.ends_with(ending) && !stem.ends_with("ss")) {
      stem.resize(stem.size() - ending.size());
      break;
    }
  }
  return stem;
}

}  // namespace

void Mentions::Add(Node node, const std::string& name) {
  if (recent_.size() == kRemembered) recent_.erase(recent_.begin());
  recent_.emplace_back(Stem(name), node);
}

std::optional<Mentions::Node> Mentions::FindExact(const std::string& name) const {
  const auto found = std::ranges::find(recent_, Stem(name), &std::pair<std::string, Node>::first);
  return found == recent_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Mentions::Node> Mentions::FindSimilar(const std::string& name) const {
  if (const auto exact = FindExact(name)) return exact;
  const std::string stem = Stem(name);
  for (const auto& [known, node] : recent_) {
    if (known.starts_with(stem) || known.ends_with(stem) || stem.ends_with(known)) return node;
  }
  return std::nullopt;
}

}  // namespace xiyi::task
