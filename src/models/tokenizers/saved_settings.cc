#include "models/tokenizers/saved_settings.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/text/bom.h"
#include "models/tokenizers/description.h"

namespace xiyi::text {
namespace {

constexpr std::array kNamedTokens = {"bos_token", "eos_token", "unk_token", "sep_token",
                                     "pad_token", "cls_token", "mask_token"};
constexpr const char* kExtraTokens = "extra_special_tokens";
constexpr const char* kOlderExtraTokens = "additional_special_tokens";

// A token is written as its content alone, or as an object with its settings.
std::string ContentOf(const Json& token) {
  return std::string(StringOf(token.is_object() ? token.at("content") : token));
}

Json TokenObject(const Json& token, bool special) {
  Json object = token.is_object() ? token : Json::object();
  object["content"] = ContentOf(token);
  if (special) object["special"] = true;
  return object;
}

}  // namespace

std::optional<std::string> ReadSavedFile(const fs::path& folder, std::string_view name) {
  constexpr size_t kMaxBytes = 128 << 20;
  std::error_code ignored;
  if (!fs::is_regular_file(folder / name, ignored)) return std::nullopt;
  return ReadFile(folder / name, kMaxBytes);
}

Json ReadSavedJson(const fs::path& folder, std::string_view name) {
  const std::optional<std::string> file = ReadSavedFile(folder, name);
  if (!file) return {};
  Json json = ParseJson(WithoutBom(*file), name, ErrorCode::kModel);
  if (!json.is_object()) Fail(ErrorCode::kModel, "{} is not a JSON object", name);
  return json;
}

SavedSettings::SavedSettings(const fs::path& folder, const Json& described)
    : values_(ReadSavedJson(folder, "tokenizer_config.json")) {
  if (values_.contains(kOlderExtraTokens)) {
    SetDefault(kExtraTokens, values_[kOlderExtraTokens]);
    values_.erase(kOlderExtraTokens);
  }
  if (!values_.contains("added_tokens_decoder")) {
    ReadOlderFiles(folder, described);
    return;
  }
  for (const auto& [id, token] : values_["added_tokens_decoder"].get_ref<const Json::object_t&>()) {
    added_[IdOf(Json::parse(id, nullptr, false))] = TokenObject(token, false);
  }
}

void SavedSettings::ReadOlderFiles(const fs::path& folder, const Json& described) {
  const Json map = ReadSavedJson(folder, "special_tokens_map.json");
  for (const auto& [name, value] : map.items()) {
    if (name == kExtraTokens && value.is_array() && Member(values_, kExtraTokens).is_array()) {
      for (const Json& token : value) values_[name].push_back(token);
    } else {
      values_[name] = value;
    }
  }
  std::set<std::string> special;
  for (const char* name : kNamedTokens) {
    if (!Member(values_, name).is_null()) special.insert(TokenText(name));
  }
  for (const Json& token : Member(values_, kExtraTokens)) special.insert(ContentOf(token));
  const Json listed = ReadSavedJson(folder, "added_tokens.json");
  for (const auto& [content, id] : listed.items()) {
    added_[IdOf(id)] = TokenObject(content, special.contains(content));
  }
  for (const Json& token : described) added_[IdOf(token.at("id"))] = token;
}

void SavedSettings::SetDefault(const char* name, Json value) {
  if (!values_.contains(name)) Set(name, std::move(value));
}

std::string SavedSettings::TokenText(const char* name) const {
  if (Member(values_, name).is_null()) Fail(ErrorCode::kModel, "it has no {}", name);
  return ContentOf(values_[name]);
}

void SavedSettings::AppendTokens(Json& added_tokens) const {
  std::vector<const Json*> special;
  for (const char* name : kNamedTokens) {
    if (!Member(values_, name).is_null()) special.push_back(&values_[name]);
  }
  for (const auto& [name, value] : values_.items()) {  // A model's own, such as "entity_token".
    if (name.ends_with("_token") && (value.is_string() || value.contains("content"))) {
      special.push_back(&value);
    }
  }
  const Json& extra = Member(values_, kExtraTokens);
  if (extra.is_object()) {
    for (const Json& token : extra) special.push_back(&token);
  }
  std::set<std::string> named;
  for (const Json* token : special) named.insert(ContentOf(*token));
  for (const Json& token : extra.is_array() ? extra : Member(values_, kOlderExtraTokens)) {
    special.push_back(&token);
  }

  std::set<std::string> known;
  for (const Json& token : added_tokens) known.insert(ContentOf(token));
  for (const auto& [id, token] : added_) {
    // A token that was saved as an ordinary one keeps that kind's default.
    Json object = TokenObject(token, named.contains(ContentOf(token)));
    object["normalized"] = FlagOf(token, "normalized", !FlagOf(token, "special", false));
    added_tokens.push_back(std::move(object));
    known.insert(ContentOf(token));
  }
  for (const Json* token : special) {
    const std::string content = ContentOf(*token);
    if (!known.insert(content).second) continue;
    added_tokens.push_back(TokenObject(*token, token->is_string() || named.contains(content)));
  }
}

}  // namespace xiyi::text
