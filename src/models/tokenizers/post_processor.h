#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string_view>
#include <vector>

namespace xiyi::text {

struct PostProcessor {
  std::vector<int32_t> before;
  std::vector<int32_t> between;
  std::vector<int32_t> after;
  bool second_has_own_type = false;
  bool trims_offsets = false;
  bool keeps_first_space = false;
};

// Without `gives_types` every token has type 0. `id_of` is asked for the `cls` and `sep` that are
// given by their content alone, as ["[CLS]"]. Throws Error(kModel) for a template of another shape.
PostProcessor ReadPostProcessor(const nlohmann::json& description, bool gives_types,
                                const std::function<int32_t(std::string_view)>& id_of);

}  // namespace xiyi::text
