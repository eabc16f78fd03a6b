#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "xiyi/languages.h"

namespace xiyi::translation {

// Of HY-MT. It decides the prompts and the languages.
enum class Generation { k1p5, k2, k3 };

// The one that `setting` names, or if that is empty `model`. Throws Error(kInvalidArgument).
std::optional<Generation> NamedGeneration(std::string_view setting, std::string_view model);

// The same, or else the second.
Generation GenerationOf(std::string_view setting, std::string_view model);

// In the order of the makers' list.
const std::vector<Language>& LanguagesOf(Generation generation);

// By code, usual alias (zh-CN, zt, pt-BR) or name in English or Chinese, in any letter case. The
// third generation knows every language that the others do.
std::optional<Language> FindLanguage(std::string_view name, Generation generation = Generation::k3);

// As FindLanguage, but throws Error(kInvalidArgument) with what would do instead.
Language TargetLanguage(std::string_view name, Generation generation);

// Nothing if `name` is empty or "auto". Throws Error(kInvalidArgument) if no generation lists it.
std::optional<Language> SourceLanguage(std::string_view name);

// The tag of BCP 47 for a target that the user called `name`. It keeps a region, as of pt-BR.
std::string LanguageTag(std::string_view name);

// Simplified, traditional or Cantonese.
bool IsChinese(std::string_view code);

// The ISO 15924 code, such as Latn or Hans, of the script that the models write a language in.
std::string ScriptOf(const Language& language);

}  // namespace xiyi::translation
