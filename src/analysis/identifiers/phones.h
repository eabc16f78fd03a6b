#pragma once

#include <optional>
#include <string>
#include <string_view>

// Numbering plans. These see digits alone, and nothing of the text around them.
namespace xiyi::analysis::identifiers {

struct Phone {
  enum class Kind {
    kMobile,  // Also any number of a country whose plan is not known here.
    kFixed,
    kService,  // Such as 12315. It may as well be a quantity.
    kLocal,    // With no area code. It may be any number at all.
  };

  Kind kind;
  std::string value;
  // How many of the digits are a country's and an area's code, after which a writer may break.
  size_t prefix = 0;
};

bool IsMainlandMobile(std::string_view digits);

// `plus` says that + came before the digits.
std::optional<Phone> ReadPhone(std::string_view digits, bool plus);

}  // namespace xiyi::analysis::identifiers
