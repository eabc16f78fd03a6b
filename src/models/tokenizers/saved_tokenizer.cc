#include "models/tokenizers/saved_tokenizer.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text/unicode.h"
#include "models/tokenizers/description.h"
#include "models/tokenizers/pipeline.h"
#include "models/tokenizers/saved_settings.h"
#include "models/tokenizers/sentencepiece_model.h"

namespace xiyi::text {
namespace {

enum class TokenizerClass { kGeneric, kBert, kRoberta, kXlmRoberta, kDeberta };

struct ClassEntry {
  std::string_view name;  // Without the "Fast" that may end it.
  std::string_view model_type;
  TokenizerClass kind;
  std::string_view model{};  // The type that tokenizer.json must have for it.
  std::string_view file{};   // Has the vocabulary otherwise.
};

constexpr auto kClasses = std::to_array<ClassEntry>({
    {"BertTokenizer", "bert", TokenizerClass::kBert, "WordPiece", "vocab.txt"},
    {"DistilBertTokenizer", "distilbert", TokenizerClass::kBert, "WordPiece", "vocab.txt"},
    {"ElectraTokenizer", "electra", TokenizerClass::kBert, "WordPiece", "vocab.txt"},
    {"ErnieTokenizer", "ernie", TokenizerClass::kBert, "WordPiece", "vocab.txt"},
    {"RobertaTokenizer", "roberta", TokenizerClass::kRoberta, "BPE", "vocab.json"},
    {"XLMRobertaTokenizer", "xlm-roberta", TokenizerClass::kXlmRoberta, "Unigram",
     "sentencepiece.bpe.model"},
    {"DebertaV2Tokenizer", "deberta-v2", TokenizerClass::kDeberta, "Unigram", "spm.model"},
    {"PreTrainedTokenizer", "", TokenizerClass::kGeneric, "", "tokenizer.json"},
    {"TokenizersBackend", "", TokenizerClass::kGeneric, "", "tokenizer.json"},
});

const ClassEntry& ClassOf(const fs::path& folder, const SavedSettings& settings,
                          std::string_view model_type) {
  Json named = Member(settings.values(), "tokenizer_class");
  if (named.is_null()) named = Member(ReadSavedJson(folder, "config.json"), "tokenizer_class");
  if (named.is_null()) {
    const auto* entry = std::ranges::find(kClasses, model_type, &ClassEntry::model_type);
    if (entry == kClasses.end()) FailUnimplemented(Formatted("the tokenizer of {}", model_type));
    return *entry;
  }
  std::string_view name = StringOf(named);
  if (name.ends_with("Fast")) name.remove_suffix(4);
  const auto* entry = std::ranges::find(kClasses, name, &ClassEntry::name);
  if (entry == kClasses.end()) FailUnimplemented(Formatted("the class {}", StringOf(named)));
  return *entry;
}

Json Typed(std::string_view type) {
  Json step;
  step["type"] = type;
  return step;
}

Json Sequence(const char* list, Json steps) {
  Json sequence = Typed("Sequence");
  sequence[list] = std::move(steps);
  return sequence;
}

Json Metaspace(std::string_view prepend_scheme) {
  Json step = Typed("Metaspace");
  step["replacement"] = "▁";
  step["prepend_scheme"] = prepend_scheme;
  return step;
}

// Makes the description that a class of transformers makes for itself.
class ClassBuilder {
 public:
  // `saved` is tokenizer.json, or null.
  ClassBuilder(const fs::path& folder, const ClassEntry& entry, Json saved, SavedSettings& settings)
      : folder_(folder), entry_(entry), saved_(std::move(saved)), settings_(settings) {}

  Json Build() && {
    if (entry_.kind == TokenizerClass::kBert) BuildBert();
    if (entry_.kind == TokenizerClass::kRoberta) BuildRoberta();
    if (entry_.kind == TokenizerClass::kXlmRoberta) BuildXlmRoberta();
    if (entry_.kind == TokenizerClass::kDeberta) BuildDeberta();
    built_["model"]["type"] = entry_.model;
    return std::move(built_);
  }

 private:
  bool Flag(const char* name, bool absent) const {
    return FlagOf(settings_.values(), name, absent);
  }

  std::string Read(std::string_view name) const {
    std::optional<std::string> file = ReadSavedFile(folder_, name);
    if (!file) Fail(ErrorCode::kModel, "there is neither tokenizer.json nor {}", name);
    return *std::move(file);
  }

  std::vector<std::string> ReadLines(std::string_view name) const {
    const std::string file = Read(name);
    if (!IsValidUtf8(file)) Fail(ErrorCode::kModel, "{} is not UTF-8", name);
    return LinesOf(file);
  }

  // Moves a member of tokenizer.json's model over, if there is that file.
  bool TakeSaved(const char* name) {
    if (!saved_.is_null()) built_["model"][name] = std::move(saved_.at("model").at(name));
    return !saved_.is_null();
  }

  void NameTokensAsBert() {
    settings_.SetDefault("unk_token", "[UNK]");
    settings_.SetDefault("sep_token", "[SEP]");
    settings_.SetDefault("pad_token", "[PAD]");
    settings_.SetDefault("cls_token", "[CLS]");
    settings_.SetDefault("mask_token", "[MASK]");
  }

  void NameTokensAsRoberta() {
    for (const char* name : {"bos_token", "cls_token"}) settings_.SetDefault(name, "<s>");
    for (const char* name : {"eos_token", "sep_token"}) settings_.SetDefault(name, "</s>");
    settings_.SetDefault("unk_token", "<unk>");
    settings_.SetDefault("pad_token", "<pad>");
    settings_.SetDefault("mask_token", "<mask>");
  }

  Json& Frame(std::string_view type, const char* first, const char* last) {
    Json& processor = built_["post_processor"] = Typed(type);
    processor["cls"].push_back(settings_.TokenText(first));
    processor["sep"].push_back(settings_.TokenText(last));
    return processor;
  }

  void AddPiece(std::string_view text, double score) {
    Json& entry = built_["model"]["vocab"].emplace_back();
    entry.push_back(text);
    entry.push_back(score);
  }

  // Adds the pieces from `first` on.
  void AddPieces(const SentencePieceModel& model, size_t first) {
    Json added = Json::array();
    for (size_t id = 0; id < model.pieces.size(); ++id) {
      const SentencePieceModel::Piece& piece = model.pieces[id];
      if (id >= first) AddPiece(piece.text, piece.score);
      if (!piece.control && !piece.user_defined) continue;
      Json& token = added.emplace_back();
      token["content"] = piece.text;
      token["special"] = piece.control;
      token["normalized"] = false;
    }
    settings_.Set("additional_special_tokens", std::move(added));
  }

  void BuildBert() {
    NameTokensAsBert();
    Json& model = built_["model"];
    if (!TakeSaved("vocab")) {
      Json& vocabulary = model["vocab"] = Json::object();
      size_t id = 0;
      for (const std::string& line : ReadLines(entry_.file)) {
        const Span kept = Trim(line, {0, line.size()});  // Only its end is trimmed.
        vocabulary[line.substr(0, kept.empty() ? 0 : kept.end)] = id++;
      }
    }
    model["unk_token"] = settings_.TokenText("unk_token");
    model["continuing_subword_prefix"] = "##";
    model["max_input_chars_per_word"] = 100;
    Json& normalizer = built_["normalizer"] = Typed("BertNormalizer");
    normalizer["lowercase"] = Flag("do_lower_case", true);
    normalizer["strip_accents"] = Flag("strip_accents", Flag("do_lower_case", true));
    normalizer["handle_chinese_chars"] = Flag("tokenize_chinese_chars", true);
    built_["pre_tokenizer"] = Typed("BertPreTokenizer");
    Frame("BertProcessing", "cls_token", "sep_token");
  }

  void BuildRoberta() {
    NameTokensAsRoberta();
    if (!TakeSaved("vocab")) built_["model"]["vocab"] = ReadSavedJson(folder_, entry_.file);
    if (!TakeSaved("merges")) built_["model"]["merges"] = ReadLines("merges.txt");
    Json& pre_tokenizer = built_["pre_tokenizer"] = Typed("ByteLevel");
    Json& processor = Frame("RobertaProcessing", "cls_token", "sep_token");
    processor["add_prefix_space"] = pre_tokenizer["add_prefix_space"] =
        Flag("add_prefix_space", false);
    processor["trim_offsets"] = Flag("trim_offsets", true);
  }

  // Null if tokenizer.json has none.
  Json SavedCharacterMap() const {
    for (const Json* step : StepsOf(Member(saved_, "normalizer"), "normalizers")) {
      if (StringOf(step->at("type")) == "Precompiled") return *step;
    }
    return {};
  }

  void BuildXlmRoberta() {
    NameTokensAsRoberta();
    if (TakeSaved("vocab")) {
      built_["normalizer"] = SavedCharacterMap();
    } else {
      // fairseq has four tokens where SentencePiece has three, which moves every other id by one.
      const std::string file = Read(entry_.file);
      const SentencePieceModel model(file);
      for (const char* name : {"bos_token", "pad_token", "eos_token", "unk_token"}) {
        AddPiece(settings_.TokenText(name), 0);
      }
      AddPieces(model, 3);
      AddPiece(settings_.TokenText("mask_token"), 0);
      built_["normalizer"] = PrecompiledNormalizer(model.character_table);
    }
    built_["model"]["unk_id"] = 3;
    Json steps;
    steps.push_back(Typed("WhitespaceSplit"));
    steps.push_back(Metaspace(Flag("add_prefix_space", true) ? "always" : "never"));
    built_["pre_tokenizer"] = Sequence("pretokenizers", std::move(steps));
    Frame("RobertaProcessing", "bos_token", "eos_token")["trim_offsets"] = false;
  }

  // transformers 5 leaves out the character map that the files have, and so takes Chinese
  // punctuation for unknown. A model that has the map was trained with it, so it is kept.
  void BuildDeberta() {
    NameTokensAsBert();
    settings_.SetDefault("bos_token", "[CLS]");
    settings_.SetDefault("eos_token", "[SEP]");
    settings_.SetDefault("unk_id", 1);
    Json character_map;
    if (TakeSaved("vocab")) {
      character_map = SavedCharacterMap();
    } else {
      const std::string file = Read(entry_.file);
      const SentencePieceModel model(file);
      if (!model.character_table.empty())
        character_map = PrecompiledNormalizer(model.character_table);
      AddPieces(model, 0);
      settings_.Set("unk_id", model.unknown_id);
    }
    const Json& pieces = built_["model"]["vocab"];
    const std::string unknown = settings_.TokenText("unk_token");
    const auto found = std::find_if(pieces.begin(), pieces.end(), [&](const Json& entry) {
      return StringOf(entry.at(0)) == unknown && entry.at(1).get<double>() == 0;
    });
    built_["model"]["unk_id"] =
        found == pieces.end() ? settings_.values()["unk_id"] : Json(found - pieces.begin());

    Json normalizers;
    if (Flag("do_lower_case", false)) normalizers.push_back(Typed("Lowercase"));
    if (!character_map.is_null()) normalizers.push_back(std::move(character_map));
    Json& replace = normalizers.emplace_back(Typed("Replace"));
    replace["pattern"]["Regex"] = R"(\s{2,}|[\n\r\t])";
    replace["content"] = " ";
    normalizers.push_back(Typed("NFC"));
    normalizers.emplace_back(Typed("Strip"))["strip_left"] = false;
    built_["normalizer"] = Sequence("normalizers", std::move(normalizers));
    Json steps;
    if (Flag("split_by_punct", false)) steps.push_back(Typed("Punctuation"));
    steps.push_back(Metaspace(Flag("add_prefix_space", true) ? "always" : "first"));
    built_["pre_tokenizer"] = Sequence("pretokenizers", std::move(steps));
    Frame("BertProcessing", "cls_token", "sep_token");
  }

  const fs::path& folder_;
  const ClassEntry& entry_;
  Json saved_;
  SavedSettings& settings_;
  Json built_;
};

// Whether transformers hands the model the tokens' types.
bool GivesTypes(const SavedSettings& settings, const ClassEntry& entry) {
  const Json& inputs = Member(settings.values(), "model_input_names");
  if (!inputs.is_null())
    return std::find(inputs.begin(), inputs.end(), "token_type_ids") != inputs.end();
  return entry.kind == TokenizerClass::kDeberta ||
         (entry.kind == TokenizerClass::kBert && entry.name != "DistilBertTokenizer");
}

}  // namespace

std::string CompileSavedTokenizer(const fs::path& folder, std::string_view model_type,
                                  bool lower_case) {
  std::string_view source = "tokenizer.json";
  const auto where = [&] {
    return Formatted("the tokenizer in {}{}", folder.string(),
                     source.empty() ? "" : Formatted(" ({})", source));
  };
  try {
    Json description = ReadSavedJson(folder, source);
    const bool described = !description.is_null();
    source = "tokenizer_config.json, special_tokens_map.json or added_tokens.json";
    SavedSettings settings(folder, Member(description, "added_tokens"));
    source = "";
    const ClassEntry* entry = &ClassOf(folder, settings, model_type);

    // transformers makes nothing usable of a class whose vocabulary is of another kind. Then the
    // files decide: Chinese RoBERTas have BERT's vocab.txt, and some BERTs XLM-R's tokenizer.json.
    const bool fits = described ? ModelTypeOf(description.at("model")) == entry->model
                                : fs::exists(folder / entry->file);
    if (!fits && !described) {
      if (!fs::exists(folder / "vocab.txt")) {
        Fail(ErrorCode::kModel, "there is no {}{}", entry->file,
             entry->kind == TokenizerClass::kGeneric ? "" : " and no tokenizer.json");
      }
      entry = &kClasses.front();
    }
    const bool generic = entry->kind == TokenizerClass::kGeneric;
    const bool gives_types = GivesTypes(settings, *entry) || (!fits && !generic);
    source = described ? "tokenizer.json" : entry->file;
    if (fits || !described) {
      description = ClassBuilder(folder, *entry, std::move(description), settings).Build();
    }
    settings.AppendTokens(description["added_tokens"]);
    return Pipeline::Compile(description, {.lower_case = lower_case,
                                           .reads_special_tokens = !FlagOf(
                                               settings.values(), "split_special_tokens", false),
                                           .gives_types = gives_types});
  } catch (const Error& error) {
    Fail(ErrorCode::kModel, "{}: {}", where(), error.what());
  } catch (const Json::exception& error) {
    Fail(ErrorCode::kModel, "{} is damaged: {}", where(), error.what());
  } catch (const fs::filesystem_error& error) {
    Fail(ErrorCode::kModel, "{} cannot be read: {}", where(), error.code().message());
  }
}

}  // namespace xiyi::text
