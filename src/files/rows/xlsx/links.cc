#include "files/rows/xlsx/links.h"

#include <algorithm>
#include <filesystem>

namespace xiyi::rows::xlsx {
namespace {

// Excel itself stops at 65,490 styles.
constexpr size_t kMaxElements = 4'000'000;
constexpr size_t kMaxLinkBytes = 4096;

}  // namespace

void VisitElements(Archive& archive, const std::string& part, const Visitor& visitor) {
  class Elements final : public XmlPart {
   public:
    Elements(Archive& archive, const std::string& part, const Visitor& visitor)
        : XmlPart(archive, part), visitor_(visitor) {}

   private:
    void Start(std::string_view name, const Attributes& attributes) override {
      if (++count_ > kMaxElements) FailDamaged("it has more than 4,000,000 elements");
      visitor_(name, attributes);
    }

    const Visitor& visitor_;
    size_t count_ = 0;
  };
  Elements(archive, part, visitor).Parse();
}

std::string LinkListOf(const std::string& part) {
  const std::filesystem::path path(part);
  return path.parent_path() / "_rels" / (path.filename() += ".rels");
}

Links ReadLinks(Archive& archive, const std::string& part) {
  Links links;
  const std::filesystem::path folder = std::filesystem::path(part).parent_path();
  VisitElements(
      archive, LinkListOf(part), [&](std::string_view name, const Attributes& attributes) {
        if (name != "Relationship") return;
        if (attributes["Target"].size() > kMaxLinkBytes) return;  // Too long to name a part.
        const std::string_view type = attributes["Type"];
        std::string target(attributes["Target"]);
        std::ranges::replace(target, '\\', '/');
        links.emplace(attributes["Id"], Link{std::string(type.substr(type.rfind('/') + 1)),
                                             (folder / target).lexically_normal().relative_path()});
      });
  return links;
}

std::string FindPart(const Archive& archive, const Links& links, std::string_view type) {
  for (const auto& [id, link] : links) {
    if (link.type == type) return archive.Has(link.part) ? link.part : "";
  }
  return {};
}

std::string FindMainPart(Archive& archive) {
  return FindPart(archive, ReadLinks(archive, ""), "officeDocument");
}

}  // namespace xiyi::rows::xlsx
