#include "rows/xlsx/workbook.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <utility>

#include "rows/xlsx/xml_part.h"

namespace xiyi::rows::xlsx {
namespace {

namespace fs = std::filesystem;

// What these parts say is held in memory. Excel itself stops at 65,490 styles.
constexpr size_t kMaxElements = 4'000'000;
constexpr size_t kMaxSheets = 10'000;
constexpr size_t kMaxLinkBytes = 4096;

using Visitor = std::function<void(std::string_view name, const Attributes& attributes)>;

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

bool IsTrue(std::string_view flag) { return flag == "1" || flag == "true"; }

struct Link {
  std::string type;  // The last word of its address, the same in the strict and the usual format.
  std::string part;
};
using Links = std::map<std::string, Link, std::less<>>;

// The links from `part`, or from the package if that is empty, by id.
Links ReadLinks(Archive& archive, const fs::path& part) {
  Links links;
  const fs::path folder = part.parent_path();
  const std::string list = folder / "_rels" / (part.filename() += ".rels");
  VisitElements(archive, list, [&](std::string_view name, const Attributes& attributes) {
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

// Empty if there is none. Some writers link to parts that they leave out.
std::string FindPart(const Archive& archive, const Links& links, std::string_view type) {
  for (const auto& [id, link] : links) {
    if (link.type == type) return archive.Has(link.part) ? link.part : "";
  }
  return {};
}

std::vector<NumberFormat> ReadFormats(Archive& archive, const std::string& part) {
  std::map<unsigned, NumberFormat> custom;
  std::vector<NumberFormat> formats;
  std::string section;  // Elements of the same names also serve named and conditional styles.
  VisitElements(archive, part, [&](std::string_view name, const Attributes& attributes) {
    if (name == "numFmts" || name == "cellXfs" || name == "cellStyleXfs" || name == "dxfs") {
      section = name;
    }
    const unsigned id = ParseNumber<unsigned>(attributes["numFmtId"]).value_or(0);
    if (name == "numFmt" && section == "numFmts") {
      custom[id] = NumberFormat::FromCode(attributes["formatCode"]);
    } else if (name == "xf" && section == "cellXfs") {
      formats.push_back(custom.contains(id) ? custom[id] : NumberFormat::BuiltIn(id));
    }
  });
  return formats;
}

}  // namespace

Workbook ReadWorkbook(Archive& archive) {
  const std::string part = FindPart(archive, ReadLinks(archive, ""), "officeDocument");
  if (part.empty()) archive.FailDamaged("it holds no workbook");
  const Links links = ReadLinks(archive, part);

  Workbook workbook;
  VisitElements(archive, part, [&](std::string_view name, const Attributes& attributes) {
    if (name == "workbookPr" && IsTrue(attributes["date1904"])) workbook.dates_from_1904 = true;
    if (name == "calcPr" && IsTrue(attributes["fullCalcOnLoad"])) workbook.uncalculated = true;
    const auto link = links.find(attributes["id"]);
    if (name != "sheet" || link == links.end() || link->second.type != "worksheet") return;
    if (workbook.sheets.size() == kMaxSheets) archive.FailDamaged("it has more than 10,000 sheets");
    const std::string_view state = attributes["state"];
    workbook.sheets.push_back(
        {std::string(attributes["name"]), link->second.part, state.empty() || state == "visible"});
  });
  if (workbook.sheets.empty()) archive.FailDamaged("it has no sheets");

  workbook.shared_strings_part = FindPart(archive, links, "sharedStrings");
  if (const std::string styles = FindPart(archive, links, "styles"); !styles.empty()) {
    workbook.formats = ReadFormats(archive, styles);
  }
  return workbook;
}

}  // namespace xiyi::rows::xlsx
