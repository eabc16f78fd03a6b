#pragma once

#include <optional>
#include <string_view>
#include <vector>

// gettext's Plural-Forms, such as "nplurals=2; plural=(n != 1);".
namespace xiyi::formats::po {

struct PluralForm {
  bool singular = false;  // 1 takes it, and it is not the only form.
  // The least number above 1 that takes it, if any up to 200 does.
  std::optional<unsigned> example{};
  bool several = false;  // So does another number above 1.
};

// Nothing if the rule is a template's, or is one that gettext would refuse.
std::optional<std::vector<PluralForm>> ReadPluralForms(std::string_view rule);

// The usual rule of a language, by its tag of BCP 47. English's for an unknown one.
std::string_view PluralRuleOf(std::string_view language);

}  // namespace xiyi::formats::po
