#include "models/gguf/tokenizer.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "models/tokenizers/byte_bpe.h"

namespace xiyi::gguf {
namespace {

// A file only names its pre-tokenizer. These are what the name's models have in tokenizer.json.
struct PreTokenizer {
  std::string_view name;
  std::array<std::string_view, 3> splits;
  bool splits_as_gpt2 = false;  // After its own splits.
  bool ignores_merges = false;
  bool composes = false;  // NFC.
};

constexpr std::string_view kWordsAndSingleDigits =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N})"
    R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view kWordsAndThreeDigits =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3})"
    R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view kHanAndKana = R"([\x{4E00}-\x{9FA5}\x{3040}-\x{30FF}]+)";
constexpr std::string_view kWordsAndSigns =
    R"([!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+)"
    R"(| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

constexpr std::array<PreTokenizer, 6> kPreTokenizers = {{
    {.name = "hunyuan-dense", .splits = {R"(\p{N}{1,3})", kHanAndKana, kWordsAndSigns}},
    {.name = "hunyuan", .splits = {kWordsAndSingleDigits}},
    {.name = "smollm", .splits = {R"(\p{N})"}, .splits_as_gpt2 = true},
    {.name = "llama-bpe", .splits = {kWordsAndThreeDigits}, .ignores_merges = true},
    {.name = "qwen2", .splits = {kWordsAndSingleDigits}, .composes = true},
    {.name = "gpt-2", .splits = {}, .splits_as_gpt2 = true},
}};

enum TokenType : int32_t { kNormal = 1, kUnknown, kControl, kUserDefined, kUnused, kByte };

const PreTokenizer& PreTokenizerOf(const Reader& reader) {
  const Json model = reader.settings().value("tokenizer.ggml.model", Json("absent"));
  if (model != "gpt2") {
    Fail(ErrorCode::kModel,
         R"({} has a tokenizer that xiyi does not implement: tokenizer.ggml.model is {}{}, and )"
         R"(must be "gpt2", which is byte-level BPE)",
         reader.file(), model.dump(), model == "llama" ? " (SentencePiece)" : "");
  }
  const Json name = reader.settings().value("tokenizer.ggml.pre", Json("absent"));
  std::string known;
  for (const PreTokenizer& pre : kPreTokenizers) {
    if (name == pre.name) return pre;
    known.append(known.empty() ? "" : ", ").append(pre.name);
  }
  Fail(ErrorCode::kModel,
       "{} has a tokenizer that xiyi does not implement: tokenizer.ggml.pre is {}, and must be one "
       "of {}",
       reader.file(), name.dump(), known);
}

Json Described(const PreTokenizer& pre) {
  Json steps = Json::array();
  for (const std::string_view pattern : pre.splits) {
    if (pattern.empty()) break;
    steps.push_back(
        {{"type", "Split"}, {"pattern", {{"Regex", pattern}}}, {"behavior", "Isolated"}});
  }
  steps.push_back(
      {{"type", "ByteLevel"}, {"add_prefix_space", false}, {"use_regex", pre.splits_as_gpt2}});
  return {{"normalizer", pre.composes ? Json{{"type", "NFC"}} : Json()},
          {"pre_tokenizer", {{"type", "Sequence"}, {"pretokenizers", std::move(steps)}}},
          {"model", {{"type", "BPE"}, {"ignore_merges", pre.ignores_merges}}}};
}

// Whether byte-level BPE spells it as it is.
bool IsVisibleAscii(std::string_view token) {
  return std::ranges::all_of(token, [](unsigned char byte) { return byte > ' ' && byte < 0x7F; });
}

// As a tokenizer.json.
std::string Description(const Reader& reader) {
  Json description = Described(PreTokenizerOf(reader));
  const std::vector<std::string> tokens = reader.Strings(kTokensKey);
  const std::vector<int32_t> types = reader.Integers("tokenizer.ggml.token_type");
  if (types.size() != tokens.size()) {
    Fail(ErrorCode::kModel, "{} is damaged: it has {} tokens, and types for {}", reader.file(),
         tokens.size(), types.size());
  }
  Json vocabulary = Json::object();
  Json added = Json::array();
  for (size_t id = 0; id < tokens.size(); ++id) {
    const int32_t type = types[id];
    if (type < kNormal || type > kByte) {
      Fail(ErrorCode::kModel, "{} is damaged: token {} has the type {}", reader.file(), id, type);
    }
    if (type == kNormal || type == kByte) {
      vocabulary[tokens[id]] = id;
    } else if (type != kUnused) {
      const bool special = type != kUserDefined;
      added.push_back({{"id", id}, {"content", tokens[id]}, {"special", special}});
      // A merge may name an added token too.
      if (special || IsVisibleAscii(tokens[id])) vocabulary.emplace(tokens[id], id);
    }
  }
  description["added_tokens"] = std::move(added);
  description["model"]["vocab"] = std::move(vocabulary);
  description["model"]["merges"] = reader.Strings("tokenizer.ggml.merges");
  return description.dump();
}

}  // namespace

void CheckTokenizer(const Reader& reader) {
  PreTokenizerOf(reader);
  for (const char* key : {kTokensKey, "tokenizer.ggml.merges"}) {
    if (reader.Count(key) == 0) Fail(ErrorCode::kModel, "{} has no {}", reader.file(), key);
  }
}

std::string CompileTokenizer(const Reader& reader) {
  return text::ByteBpe::Compile(Description(reader), reader.file());
}

}  // namespace xiyi::gguf
