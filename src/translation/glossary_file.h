#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "xiyi/glossary.h"

namespace xiyi::translation {

// What becomes of a term that is listed with two translations.
enum class Rivals { kRefuse, kKeepFirst };

// From {"term": "translation"}, or from an array of pairs or of objects whose keys are named as a
// table's columns are. The languages are as for Glossary::FromFile. Throws Error(kInvalidArgument).
std::vector<Term> TermsFromJson(const nlohmann::json& given, std::string_view source = {},
                                std::string_view target = {}, Rivals rivals = Rivals::kRefuse);

// The codes of the languages that a file's columns are named for, if any. Throws Error.
std::vector<std::string> GlossaryLanguages(const std::string& path);

}  // namespace xiyi::translation
