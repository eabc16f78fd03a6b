#include "models/tokenizers/description.h"

#include <algorithm>
#include <boost/beast/core/detail/base64.hpp>
#include <ranges>

#include "base/error.h"
#include "base/text/bom.h"

namespace xiyi::text {

namespace base64 = boost::beast::detail::base64;

void FailUnimplemented(std::string_view what) {
  Fail(ErrorCode::kModel, "xiyi does not implement {}", what);
}

const Json& Member(const Json& object, const char* name) {
  static const Json kNull;
  return object.contains(name) ? object[name] : kNull;
}

bool FlagOf(const Json& object, const char* name, bool absent) {
  const Json& value = Member(object, name);
  if (value.is_null()) return absent;
  if (!value.is_boolean()) Fail(ErrorCode::kModel, "{} is neither true nor false", name);
  return value.get<bool>();
}

std::string_view StringOf(const Json& value) { return value.get_ref<const std::string&>(); }

int32_t IdOf(const Json& value) {
  if (!value.is_number_integer() || value.get<uint64_t>() >= kMaxTokens) {
    Fail(ErrorCode::kModel, "a token's id is not a whole number below {}", kMaxTokens);
  }
  return value.get<int32_t>();
}

std::vector<const Json*> StepsOf(const Json& part, const char* list) {
  constexpr size_t kMaxSteps = 32;
  if (part.is_null()) return {};
  if (StringOf(part.at("type")) != "Sequence") return {&part};
  std::vector<const Json*> steps;
  for (const Json& inner : part.at(list)) {
    std::ranges::copy(StepsOf(inner, list), std::back_inserter(steps));
    if (steps.size() > kMaxSteps) FailUnimplemented(Formatted("over {} {}", kMaxSteps, list));
  }
  return steps;
}

std::string_view ModelTypeOf(const Json& model) {
  if (model.contains("type")) return StringOf(model["type"]);
  if (model.contains("merges")) return "BPE";
  if (model.at("vocab").is_array()) return "Unigram";
  return model.contains("continuing_subword_prefix") ? "WordPiece" : "WordLevel";
}

std::string CharacterTableOf(const Json& normalizer) {
  const std::string_view encoded = StringOf(normalizer.at("precompiled_charsmap"));
  std::string bytes(encoded.size(), '\0');
  bytes.resize(base64::decode(bytes.data(), encoded.data(), encoded.size()).first);
  return bytes;
}

Json PrecompiledNormalizer(std::string_view table) {
  std::string encoded(base64::encoded_size(table.size()), '\0');
  encoded.resize(base64::encode(encoded.data(), table.data(), table.size()));
  Json normalizer;
  normalizer["type"] = "Precompiled";
  normalizer["precompiled_charsmap"] = std::move(encoded);
  return normalizer;
}

UnigramPieces UnigramPiecesOf(const Json& model) {
  // SentencePiece's distance between its rarest piece and an unknown character.
  constexpr double kUnknownPenalty = 10;
  UnigramPieces result;
  for (const Json& entry : model.at("vocab")) {
    result.pieces.emplace_back(StringOf(entry.at(0)));
    result.scores.push_back(entry.at(1).get<double>());
  }
  if (result.pieces.empty()) Fail(ErrorCode::kModel, "the tokenizer's vocabulary is empty");
  result.unknown_score = std::ranges::min(result.scores) - kUnknownPenalty;
  return result;
}

std::vector<std::string> LinesOf(std::string_view file) {
  file = WithoutBom(file);
  if (file.ends_with('\n')) file.remove_suffix(1);
  std::vector<std::string> lines;
  for (const auto part : std::views::split(file, '\n')) {
    std::string& line = lines.emplace_back(part.begin(), part.end());
    if (line.ends_with('\r')) line.pop_back();
  }
  return lines;
}

}  // namespace xiyi::text
