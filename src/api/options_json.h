#pragma once

#include <string_view>

#include "xiyi/options.h"
#include "xiyi/translator.h"

// A request's options as other languages give them: a JSON object with the server's field names.
// `timeout_ms` counts from now. Both throw Error(kInvalidArgument).
namespace xiyi::api {

Options OptionsFromJson(std::string_view json);
TranslationOptions TranslationOptionsFromJson(std::string_view json);

}  // namespace xiyi::api
