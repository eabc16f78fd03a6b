#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "xiyi/translator.h"

namespace xiyi::translation {

// [{"kind", "message", "start", "end"}], with offsets in code points of `source_text`.
nlohmann::ordered_json NotesJson(const Translation& translation, std::string_view source_text);

// {"text", "translation", "source", "target", "notes"}, as /v1/translate answers, and "error" for
// one that is incomplete.
nlohmann::ordered_json TranslationJson(const Translation& translation,
                                       std::string_view source_text);

}  // namespace xiyi::translation
