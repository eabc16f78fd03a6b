#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/json.h"
#include "base/text/unicode.h"
#include "models/tokenizers/byte_bpe.h"
#include "models/tokenizers/byte_bpe_tables.h"
#include "models/tokenizers/description.h"
#include "models/tokenizers/letters.h"
#include "models/tokenizers/vocabulary.h"

namespace xiyi::text {
namespace {

using bpe::kNoToken;

constexpr size_t kMaxSplits = 32;
constexpr std::string_view kGpt2Words =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

// The vocabulary spells a byte as itself if that is visible, and the others from U+0100 on.
std::optional<std::string> Unspell(std::string_view spelling) {
  static const auto kByteOf = [] {
    std::array<int, 256 + 68> byte_of{};
    byte_of.fill(-1);
    for (int byte = 0, hidden = 256; byte < 256; ++byte) {
      const bool visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
      byte_of[visible ? byte : hidden++] = byte;
    }
    return byte_of;
  }();
  std::string bytes;
  for (size_t at = 0; at < spelling.size();) {
    const Character character = Decode(spelling, at);
    if (character.code >= kByteOf.size() || kByteOf[character.code] < 0) return std::nullopt;
    bytes += static_cast<char>(kByteOf[character.code]);
    at += character.size;
  }
  return bytes;
}

Splitter::Behavior BehaviorOf(std::string_view name) {
  constexpr std::array<std::string_view, 5> kNames = {"Isolated", "Removed", "MergedWithPrevious",
                                                      "MergedWithNext", "Contiguous"};
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) FailUnimplemented(Formatted("the split behavior {}", name));
  return static_cast<Splitter::Behavior>(found - kNames.begin());
}

std::string Composed(std::string_view text) {
  return ToUtf8(InNormalForm(LettersOf(text), {.composed = true}, Unicode::kCurrent));
}

class Compiler {
 public:
  Compiler(const Json& normalizer, const Json& pre_tokenizer, const Json& added_tokens,
           const Json& model) {
    CheckModel(model);
    ReadNormalizer(normalizer);
    ReadPreTokenizer(pre_tokenizer);
    if (!byte_level_) FailUnimplemented("BPE without a ByteLevel pre-tokenizer");
    for (const Json& token : added_tokens) ReadAdded(token);
    ReadVocabulary(model);
    ReadMerges(model.at("merges"));
  }

  std::string Tables() const {
    std::string tables;
    AppendArray(std::array{settings_}, tables);
    AppendArray(characters_, tables);
    AppendArray(tokens_, tables);
    AppendArray(first_merge_, tables);
    AppendArray(merges_, tables);
    AppendArray(whole_words_, tables);
    AppendArray(added_, tables);
    AppendArray(Vocabulary::Build(added_as_written_), tables);
    AppendArray(Vocabulary::Build(added_as_normalized_), tables);
    AppendArray(splits_, tables);
    return tables;
  }

 private:
  static void CheckModel(const Json& model) {
    const std::string type = model.value("type", "BPE");
    if (type != "BPE") FailUnimplemented(Formatted("a {} tokenizer for a decoder", type));
    for (const char* name :
         {"dropout", "continuing_subword_prefix", "end_of_word_suffix", "byte_fallback"}) {
      const Json& value = Member(model, name);
      const bool off = value.is_null() || (value.is_string() && StringOf(value).empty()) ||
                       value == Json(0) || value == Json(false);
      if (!off) FailUnimplemented(Formatted("BPE with {}", name));
    }
  }

  Slice Store(std::string_view text) { return AppendSlice(text, characters_); }

  void SetToken(int32_t id, Slice bytes) {
    if (id >= std::ssize(tokens_)) tokens_.resize(id + 1);
    tokens_[id] = bytes;
  }

  void ReadNormalizer(const Json& normalizer) {
    if (normalizer.is_null()) return;
    const std::string_view type = StringOf(normalizer.at("type"));
    if (type == "Sequence") {
      for (const Json& step : normalizer.at("normalizers")) ReadNormalizer(step);
    } else if (type == "NFC") {
      settings_.composes = 1;
    } else {
      FailUnimplemented(Formatted("the normalizer {}", type));
    }
  }

  void AddSplit(std::string_view pattern, Splitter::Rule rule) {
    if (splits_.size() == kMaxSplits) FailUnimplemented(Formatted("over {} splits", kMaxSplits));
    const Splitter checked(pattern, rule);
    splits_.push_back({Store(pattern), rule});
  }

  void ReadPreTokenizer(const Json& step) {
    if (step.is_null()) return;
    const std::string_view type = StringOf(step.at("type"));
    if (byte_level_) FailUnimplemented(Formatted("the pre-tokenizer {} after ByteLevel", type));
    if (type == "Sequence") {
      for (const Json& inner : step.at("pretokenizers")) ReadPreTokenizer(inner);
    } else if (type == "Split") {
      const bool literal = step.at("pattern").contains("String");
      AddSplit(StringOf(step.at("pattern").at(literal ? "String" : "Regex")),
               {BehaviorOf(StringOf(step.at("behavior"))), step.value("invert", false), literal});
    } else if (type == "Digits") {
      AddSplit(step.value("individual_digits", false) ? R"(\p{N})" : R"(\p{N}+)", {});
    } else if (type == "ByteLevel") {
      byte_level_ = true;
      settings_.adds_prefix_space = step.value("add_prefix_space", true);
      settings_.splits_before_prefix = splits_.size();
      if (step.value("use_regex", true)) AddSplit(kGpt2Words, {});
    } else {
      FailUnimplemented(Formatted("the pre-tokenizer {}", type));
    }
  }

  void ReadAdded(const Json& token) {
    const std::string content(StringOf(token.at("content")));
    const int32_t id = IdOf(token.at("id"));
    const bool special = token.value("special", false);
    if (!special && token.value("single_word", false)) {
      FailUnimplemented(Formatted("single_word, which the added token {} has", content));
    }
    added_.push_back(
        {Store(content), id, special, token.value("lstrip", false), token.value("rstrip", false)});
    SetToken(id, special ? Slice{} : added_.back().content);
    if (special) special_.insert(id);

    const bool normalized = token.value("normalized", !special);
    added_as_written_.push_back(normalized ? "" : content);
    added_as_normalized_.push_back(!normalized          ? ""
                                   : settings_.composes ? Composed(content)
                                                        : content);
  }

  void ReadVocabulary(const Json& model) {
    settings_.id_of_byte.fill(kNoToken);
    const bool ignores_merges = model.value("ignore_merges", false);
    for (const auto& [spelling, value] : model.at("vocab").get_ref<const Json::object_t&>()) {
      const int32_t id = IdOf(value);
      ids_.emplace(spelling, id);
      if (special_.contains(id)) continue;
      const std::optional<std::string> bytes = Unspell(spelling);
      SetToken(id, Store(bytes.value_or(spelling)));
      if (!bytes) continue;
      if (bytes->size() == 1) settings_.id_of_byte[static_cast<uint8_t>(bytes->front())] = id;
      if (ignores_merges) whole_words_.push_back(id);
    }
    std::ranges::sort(whole_words_, {}, [this](int32_t id) {
      return std::string_view(characters_).substr(tokens_[id].begin, tokens_[id].size);
    });
    if (const Json& unknown = Member(model, "unk_token"); !unknown.is_null()) {
      settings_.unknown = Lookup(StringOf(unknown));
      settings_.fuses_unknown = model.value("fuse_unk", false);
    }
  }

  int32_t Lookup(std::string_view spelling) const {
    const auto found = ids_.find(spelling);
    if (found == ids_.end()) Fail(ErrorCode::kModel, "the vocabulary lacks {}", spelling);
    return found->second;
  }

  static std::pair<std::string_view, std::string_view> SidesOf(const Json& merge) {
    if (merge.is_array()) return {StringOf(merge.at(0)), StringOf(merge.at(1))};
    const std::string_view both = StringOf(merge);
    const size_t space = both.find(' ');
    if (space == std::string_view::npos) Fail(ErrorCode::kModel, "the merge {} is no pair", both);
    return {both.substr(0, space), both.substr(space + 1)};
  }

  void ReadMerges(const Json& listed) {
    std::vector<std::pair<int32_t, bpe::Merge>> merges;
    for (const Json& merge : listed) {
      if (merge.is_string() && StringOf(merge).starts_with("#version")) continue;
      const auto [left, right] = SidesOf(merge);
      const int32_t result = Lookup(std::string(left).append(right));
      if (special_.contains(result)) continue;
      merges.push_back(
          {Lookup(left), {Lookup(right), static_cast<uint32_t>(merges.size()), result}});
    }
    // Of a pair that is listed twice the later counts, and so comes first.
    std::ranges::sort(merges, {}, [](const auto& merge) {
      return std::tuple(merge.first, merge.second.right, ~merge.second.rank);
    });
    for (const auto& [left, merge] : merges) {
      first_merge_.resize(left + 1, merges_.size());
      merges_.push_back(merge);
    }
    first_merge_.resize(tokens_.size() + 1, merges_.size());
  }

  bool byte_level_ = false;
  std::unordered_map<std::string_view, int32_t> ids_;
  std::unordered_set<int32_t> special_;

  bpe::Settings settings_;
  std::string characters_;
  std::vector<Slice> tokens_;
  std::vector<uint32_t> first_merge_;
  std::vector<bpe::Merge> merges_;
  std::vector<int32_t> whole_words_;
  std::vector<bpe::AddedToken> added_;
  std::vector<std::string> added_as_written_;  // By index in `added_`; empty if in the other.
  std::vector<std::string> added_as_normalized_;
  std::vector<bpe::Split> splits_;
};

}  // namespace

std::string ByteBpe::CompileModel(const Json& pre_tokenizer, const Json& model) {
  return Compiler(Json(), pre_tokenizer, Json(), model).Tables();
}

std::string ByteBpe::Compile(std::string_view json, std::string_view file) {
  const Json parsed = ParseJson(json, file, ErrorCode::kModel);
  try {
    return Compiler(Member(parsed, "normalizer"), Member(parsed, "pre_tokenizer"),
                    Member(parsed, "added_tokens"), parsed.at("model"))
        .Tables();
  } catch (const Error& error) {
    Fail(ErrorCode::kModel, "{}: {}", file, error.what());
  } catch (const Json::exception& error) {
    Fail(ErrorCode::kModel, "{} does not describe a tokenizer: {}", file, error.what());
  }
}

}  // namespace xiyi::text
