#pragma once

#include <functional>
#include <map>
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

// A file of terms, for texts in any languages. If its columns are named for languages,
// its terms count only for those.
class GlossaryFile {
 public:
  using Warn = std::function<void(std::string_view message)>;

  // An empty path means none. Throws if the file is of no use, and warns of each direction in which
  // it is not, as when two terms share a translation.
  GlossaryFile(const std::string& path, const Warn& warn);

  // The languages are as a request gives them.
  Glossary For(std::string_view source, std::string_view target) const;

 private:
  // By the codes of source and target. An empty source stands for any.
  std::map<std::pair<std::string, std::string>, Glossary> directions_;
  Glossary for_all_;
};

}  // namespace xiyi::translation
