#include "models/packed_tokenizer.h"

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "models/tokenizers/description.h"

namespace xiyi::models {
namespace {

int32_t IdOf(const std::vector<std::string>& pieces, std::string_view piece,
             const std::string& file) {
  const auto found = std::ranges::find(pieces, piece);
  if (found == pieces.end()) Fail(ErrorCode::kModel, "{} has no token {}", file, piece);
  return static_cast<int32_t>(found - pieces.begin());
}

text::Vocabulary ReadVocabulary(const Pack& pack) {
  return text::Vocabulary(pack.Array<text::Vocabulary::Node>("tokenizer.vocabulary"));
}

}  // namespace

size_t PackUnigram(std::string_view tokenizer_json, const std::string& file,
                   PackWriter& writer) try {
  const Json tokenizer = ParseJson(tokenizer_json, file, ErrorCode::kModel);
  const Json& model = tokenizer.at("model");
  if (model.value("type", "") != "Unigram" || model.value("byte_fallback", false)) {
    Fail(ErrorCode::kModel, "{} is not a Unigram tokenizer without byte fallback", file);
  }
  auto [pieces, scores, unknown_score] = text::UnigramPiecesOf(model);
  const SpecialTokens special{.cls = IdOf(pieces, "[CLS]", file),
                              .sep = IdOf(pieces, "[SEP]", file)};
  const text::Unigram::Unknown unknown{IdOf(pieces, "[UNK]", file), unknown_score};
  // Users' text never becomes a special token.
  for (const Json& added : tokenizer.at("added_tokens")) {
    if (const auto id = added.at("id").get<size_t>(); id < pieces.size()) pieces[id].clear();
  }
  std::string character_map;
  for (const Json& step : tokenizer.at("normalizer").at("normalizers")) {
    if (step.at("type") == "Precompiled") character_map = text::CharacterTableOf(step);
  }
  const text::CharacterMap validated(character_map);

  writer.Add("tokenizer.characters", character_map);
  writer.Add("tokenizer.vocabulary", text::Vocabulary::Build(pieces));
  writer.Add("tokenizer.scores", scores);
  writer.AddValue("tokenizer.unknown", unknown);
  writer.AddValue("tokenizer.special", special);
  return pieces.size();
} catch (const Json::exception& error) {
  Fail(ErrorCode::kModel, "{} is not a tokenizer that xiyi reads: {}", file, error.what());
}

size_t PackWordPiece(std::string_view vocabulary, std::string_view tokenizer_config_json,
                     const std::string& file, PackWriter& writer) {
  const std::vector<std::string> pieces = text::LinesOf(vocabulary);
  // The four are appended in this order, whatever order some versions of transformers give them.
  const auto added = static_cast<int32_t>(pieces.size());
  const SpecialTokens special{.cls = IdOf(pieces, "[CLS]", file),
                              .sep = IdOf(pieces, "[SEP]", file),
                              .pad = IdOf(pieces, "[PAD]", file),
                              .unknown = IdOf(pieces, "[UNK]", file),
                              .mask = IdOf(pieces, "[MASK]", file),
                              .prefix = added,
                              .type = added + 1,
                              .classify = added + 2,
                              .multi_classify = added + 3};

  const Json config = ParseJson(tokenizer_config_json, "tokenizer_config.json", ErrorCode::kModel);
  const auto flag = [&](const char* key, bool absent) {
    return config.contains(key) && config[key].is_boolean() ? config[key].get<bool>() : absent;
  };
  const bool lower_case = flag("do_lower_case", true);
  writer.Add("tokenizer.vocabulary", text::Vocabulary::Build(pieces));
  writer.AddValue(
      "tokenizer.settings",
      text::WordPiece::Settings{special.unknown, lower_case, flag("strip_accents", lower_case),
                                flag("tokenize_chinese_chars", true)});
  writer.AddValue("tokenizer.special", special);
  return special.multi_classify + 1;
}

text::Unigram ReadUnigram(const Pack& pack) {
  return {text::CharacterMap(pack.Bytes("tokenizer.characters")), ReadVocabulary(pack),
          pack.Array<double>("tokenizer.scores"),
          pack.Value<text::Unigram::Unknown>("tokenizer.unknown")};
}

text::WordPiece ReadWordPiece(const Pack& pack) {
  return {ReadVocabulary(pack), pack.Value<text::WordPiece::Settings>("tokenizer.settings")};
}

SpecialTokens ReadSpecialTokens(const Pack& pack) {
  return pack.Value<SpecialTokens>("tokenizer.special");
}

}  // namespace xiyi::models
