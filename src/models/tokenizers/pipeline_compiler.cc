#include <algorithm>
#include <array>
#include <unordered_map>

#include "models/tokenizers/added_tokens.h"
#include "models/tokenizers/byte_bpe.h"
#include "models/tokenizers/description.h"
#include "models/tokenizers/letters.h"
#include "models/tokenizers/normalizer.h"
#include "models/tokenizers/pipeline.h"
#include "models/tokenizers/pipeline_tables.h"
#include "models/tokenizers/post_processor.h"
#include "models/tokenizers/pre_tokenizer.h"
#include "models/tokenizers/tables.h"

namespace xiyi::text {
namespace {

void CompileWordPiece(const Json& model, PipelineSettings& settings, std::string& tables) {
  const Json& vocabulary = model.at("vocab");
  std::vector<std::string> pieces;
  for (const auto& [piece, value] : vocabulary.get_ref<const Json::object_t&>()) {
    const size_t id = IdOf(value);
    if (id >= pieces.size()) pieces.resize(id + 1);
    if (!pieces[id].empty()) FailUnimplemented(Formatted("two pieces with the id {}", id));
    pieces[id] = piece;
  }
  const std::string unknown(StringOf(model.at("unk_token")));
  if (!vocabulary.contains(unknown)) Fail(ErrorCode::kModel, "the vocabulary lacks {}", unknown);
  settings.model = PipelineSettings::kWordPiece;
  settings.ids = pieces.size();
  settings.unknown.id = IdOf(vocabulary[unknown]);
  settings.longest_word = model.at("max_input_chars_per_word").get<uint32_t>();
  AppendArray(Vocabulary::Build(pieces), tables);
  AppendArray(StringOf(model.at("continuing_subword_prefix")), tables);
}

void CompileUnigram(const Json& model, PipelineSettings& settings, std::string& tables) {
  if (FlagOf(model, "byte_fallback", false)) FailUnimplemented("Unigram with byte_fallback");
  if (Member(model, "unk_id").is_null()) FailUnimplemented("Unigram without an unk_id");
  const UnigramPieces read = UnigramPiecesOf(model);
  settings.model = PipelineSettings::kUnigram;
  settings.ids = read.pieces.size();
  settings.unknown = {IdOf(model["unk_id"]), read.unknown_score};
  if (settings.unknown.id >= settings.ids) Fail(ErrorCode::kModel, "unk_id is no piece's id");
  AppendArray(Vocabulary::Build(read.pieces), tables);
  AppendArray(read.scores, tables);
}

// Appends the tables of the pre-tokenizer and the model.
void CompileModel(const Json& description, PipelineSettings& settings, std::string& tables) {
  const Json& model = description.at("model");
  const Json& pre_tokenizer = Member(description, "pre_tokenizer");
  const std::string_view type = ModelTypeOf(model);
  if (type == "BPE") {
    const std::string bpe = ByteBpe::CompileModel(pre_tokenizer, model);
    settings.model = PipelineSettings::kByteBpe;
    settings.ids = ByteBpe(bpe).size();
    PreTokenizer::Compile(Json(), tables);
    return AppendArray(bpe, tables);
  }
  PreTokenizer::Compile(pre_tokenizer, tables);
  if (type == "WordPiece") return CompileWordPiece(model, settings, tables);
  if (type == "Unigram") return CompileUnigram(model, settings, tables);
  FailUnimplemented(Formatted("a {} tokenizer", type));
}

struct NumberedToken {
  const Json* description;
  int32_t id;
};

// A token that the model has keeps its id, and a new one takes the next. One that is listed again
// takes its later settings.
std::vector<NumberedToken> NumberAddedTokens(const Json& description) {
  std::vector<NumberedToken> tokens;
  std::unordered_map<std::string_view, size_t> places;
  for (const Json& token : Member(description, "added_tokens")) {
    const std::string_view content = StringOf(token.at("content"));
    if (content.empty()) continue;
    const auto [place, is_new] = places.emplace(content, tokens.size());
    if (is_new) tokens.push_back({&token, Vocabulary::kNoPiece});
    tokens[place->second].description = &token;
  }
  const Json& vocabulary = description.at("model").at("vocab");
  int32_t next = 0;
  for (auto entry = vocabulary.begin(); entry != vocabulary.end(); ++entry, ++next) {
    const bool listed = vocabulary.is_array();
    const auto place = places.find(listed ? StringOf(entry->at(0)) : entry.key());
    if (place != places.end()) tokens[place->second].id = listed ? next : IdOf(*entry);
  }
  for (NumberedToken& token : tokens) {
    if (token.id == Vocabulary::kNoPiece) token.id = next;
    next = std::max(next, token.id + 1);
  }
  return tokens;
}

void CompileAddedTokens(std::span<const NumberedToken> tokens, const Normalizer& normalizer,
                        bool reads_special_tokens, std::string& tables) {
  std::vector<AddedTokens::Entry> as_written;
  std::vector<AddedTokens::Entry> as_normalized;
  for (const auto& [token, id] : tokens) {
    const bool special = FlagOf(*token, "special", false);
    const bool normalized = FlagOf(*token, "normalized", !special);
    std::vector<Letter> letters = LettersOf(StringOf(token->at("content")));
    if (normalized) normalizer.Apply(letters);
    const AddedTokens::Rule rule{
        id, FlagOf(*token, "lstrip", false), FlagOf(*token, "rstrip", false),
        FlagOf(*token, "single_word", false), special && !reads_special_tokens};
    // Each of its matches in a run of spaces would cover all the rest, which is quadratic.
    if (rule.strips_right && !rule.strips_left && !letters.empty() &&
        std::ranges::all_of(letters, IsSpace, &Letter::code)) {
      FailUnimplemented(Formatted("rstrip alone on the added token {}, which is all spaces", id));
    }
    (normalized ? as_normalized : as_written).push_back({ToUtf8(letters), rule});
  }
  AddedTokens::Compile(as_written, tables);
  AddedTokens::Compile(as_normalized, tables);
}

}  // namespace

std::string Pipeline::Compile(const Json& description, Options options) {
  PipelineSettings settings;
  std::string model_tables;
  CompileModel(description, settings, model_tables);

  const std::vector<NumberedToken> added = NumberAddedTokens(description);
  std::string normalizer_tables;
  Normalizer::Compile(Member(description, "normalizer"), options.lower_case, normalizer_tables);
  std::string_view unread = normalizer_tables;
  const Normalizer normalizer(unread);

  const PostProcessor processor = ReadPostProcessor(
      Member(description, "post_processor"), options.gives_types, [&](std::string_view content) {
        for (const auto& [token, id] : added) {
          if (StringOf(token->at("content")) == content) return id;
        }
        Fail(ErrorCode::kModel, "the token {} is not among the added ones", content);
      });
  if (processor.trims_offsets && settings.model != PipelineSettings::kByteBpe) {
    FailUnimplemented("trim_offsets without byte-level BPE");
  }
  settings.second_has_own_type = processor.second_has_own_type;
  settings.trims_offsets = processor.trims_offsets;
  settings.keeps_first_space = processor.keeps_first_space;

  const std::array framing = {&processor.before, &processor.between, &processor.after};
  const auto count = [&](int32_t id) { settings.ids = std::max<uint32_t>(settings.ids, id + 1); };
  std::ranges::for_each(added, count, &NumberedToken::id);
  for (const auto* ids : framing) std::ranges::for_each(*ids, count);

  std::string tables;
  AppendArray(std::array{settings}, tables);
  for (const auto* ids : framing) AppendArray(*ids, tables);
  tables += normalizer_tables;
  CompileAddedTokens(added, normalizer, options.reads_special_tokens, tables);
  return tables += model_tables;
}

}  // namespace xiyi::text
