#include "files/rows/xlsx/properties.h"

#include "base/error.h"
#include "files/rows/xlsx/archive.h"

namespace xiyi::rows::xlsx {
namespace {

constexpr const char* kPropertiesPart = "docProps/custom.xml";

class PropertyValue final : public XmlPart {
 public:
  PropertyValue(Archive& archive, std::string_view name)
      : XmlPart(archive, kPropertiesPart), wanted_(name) {}

  std::string Read() && {
    Parse();
    return std::move(value_);
  }

 private:
  void Start(std::string_view name, const Attributes& attributes) override {
    if (name == "property") is_wanted_ = attributes["name"] == wanted_;
    in_value_ = is_wanted_ && name == "lpwstr";
  }
  void End(std::string_view /*name*/) override {
    if (std::exchange(in_value_, false)) Pause();
  }
  void Text(std::string_view piece) override {
    constexpr size_t kMostBytes = 4096;
    if (in_value_) value_ += piece;
    if (value_.size() > kMostBytes) FailDamaged("a property is too long");
  }

  std::string_view wanted_;
  std::string value_;
  bool is_wanted_ = false;
  bool in_value_ = false;
};

}  // namespace

std::string ReadProperty(Archive& archive, std::string_view name) try {
  return archive.Has(kPropertiesPart) ? PropertyValue(archive, name).Read() : "";
} catch (const Error&) {
  return {};
}

std::string ReadProperty(const InputOptions& file, std::string_view name) try {
  if (FormatOf(file) != InputFormat::kXlsx) return {};
  Archive archive(file);
  return ReadProperty(archive, name);
} catch (const Error&) {
  return {};
}

}  // namespace xiyi::rows::xlsx
