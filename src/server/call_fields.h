#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kserve/json_reader.h"
#include "server/texts_call.h"

// Fields that requests for analysis and for translation read alike. Failures have status 400.
namespace xiyi::server {

bool IsString(kserve::json::Value& value);
int64_t Whole(kserve::json::Value value, std::string_view field, int64_t least, int64_t most);

// An item that is no string has no value.
std::vector<std::optional<std::string>> ReadTexts(kserve::json::Value list, std::string_view field);

// False if the member is none of TextsCall's.
bool ReadTextsMember(std::string_view key, kserve::json::Value value, TextsCall& call);

}  // namespace xiyi::server
