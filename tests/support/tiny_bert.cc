#include "support/tiny_bert.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <sstream>
#include <vector>

#include "base/format.h"
#include "support/temporary_folder.h"
#include "support/tensor_maker.h"

namespace xiyi::testing {
namespace {

using Kind = TinyBert::Kind;

constexpr uint64_t kBertWidth = 64;
constexpr uint64_t kBertInner = 128;
constexpr uint64_t kBertPositions = 64;
constexpr int kBertLayers = 2;

constexpr std::string_view kEnglishWords =
    "the an and or not is are was were be has have do in on at to of for with from it this that "
    "we you he she they my what where who how The This What Ann Bob Smith Oslo Paris London New "
    "York live work love like good bad great film food order refund parcel late price city cat "
    "dog capital query passage hello world very ##ing ##ed ##ly ##er ##est ##son ##tion";

constexpr std::string_view kCommonChinese =
    "《》「」，。！？、：；（）的一是不了人我在有他这中大来上国个到说们为子和你地出道也时年得就那"
    "要下以生会自着去之过家学对可她里后小么心多天而能好都然没日于起还发成事只作当想看文无开手十用"
    "主行方又如前所本见经头面公同三已老从动两长知民样现分将外但身些与高意进把法此实回二理美点月明"
    "其种声全工己话儿者向情部正名定女问力机给等几很业最间新什打便位因重被走电四第门相次东政海口使"
    "教西再平真听世气信北少关并内加化由却代产入先山五太水万市体别处总才场师书比住员九性通目华报立"
    "马张难数件安表原车白应路期叫常提感金何更反合放做系计或司利受光王果亲界及今京务制解各任至清物"
    "台记共风接它许八特觉望直服林题建南度色字请交爱让认算论百吃义科怎元术结六功指思非流每管连远资"
    "商品收订单号申退款快递咨询负责待办项李议核库存坏差喜欢谢";

// What differs between the types of model.
struct BertType {
  std::string name;
  std::string class_name;
  std::string prefix;
};

BertType FindBertType(const std::string& name) {
  const std::map<std::string, BertType> types = {
      {"bert", {name, "Bert", "bert."}},
      {"roberta", {name, "Roberta", "roberta."}},
      {"xlm-roberta", {name, "XLMRoberta", "roberta."}},
      {"ernie", {name, "Ernie", "ernie."}},
      {"distilbert", {name, "DistilBert", "distilbert."}},
      {"deberta-v2", {name, "DebertaV2", "deberta."}}};
  return types.at(name);
}

bool IsRoberta(const BertType& type) { return type.prefix == "roberta."; }

std::string BertVocabulary(const BertType& type) {
  // RoBERTa counts its positions from after its padding's id, which is 1.
  std::string lines = IsRoberta(type) ? "[CLS]\n[PAD]\n[SEP]\n[UNK]\n[MASK]\n"
                                      : "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n";
  for (char ascii = '!'; ascii <= '~'; ++ascii) {
    lines += Formatted("{}\n", ascii);
    if (std::isalnum(ascii) != 0) lines += Formatted("##{}\n", ascii);
  }
  std::istringstream words{std::string(kEnglishWords)};
  for (std::string word; words >> word;) lines += Formatted("{}\n", word);
  std::set<std::string_view> characters;
  for (size_t at = 0; at < kCommonChinese.size(); at += 3) {
    characters.insert(kCommonChinese.substr(at, 3));
  }
  for (const std::string_view character : characters) lines += Formatted("{}\n", character);
  return lines;
}

Json BertConfig(const BertType& type, uint64_t vocabulary) {
  Json config = {{"model_type", type.name},
                 {"vocab_size", vocabulary},
                 {"max_position_embeddings", kBertPositions},
                 {"pad_token_id", 0},
                 {"torch_dtype", "float32"}};
  if (type.name == "distilbert") {
    config.update({{"dim", kBertWidth},
                   {"hidden_dim", kBertInner},
                   {"n_layers", kBertLayers},
                   {"n_heads", 2},
                   {"activation", "gelu"},
                   {"sinusoidal_pos_embds", false}});
    return config;
  }
  config.update({{"hidden_size", kBertWidth},
                 {"intermediate_size", kBertInner},
                 {"num_hidden_layers", kBertLayers},
                 {"num_attention_heads", 2},
                 {"hidden_act", "gelu"}});
  if (type.name == "deberta-v2") {
    config.update({{"layer_norm_eps", 1e-7},
                   {"type_vocab_size", 0},
                   {"relative_attention", true},
                   {"position_buckets", 16},
                   {"max_relative_positions", -1},
                   {"pos_att_type", Json::array({"p2c", "c2p"})},
                   {"share_att_key", true},
                   {"norm_rel_ebd", "layer_norm"},
                   {"position_biased_input", false},
                   {"pooler_hidden_size", kBertWidth},
                   {"pooler_hidden_act", "gelu"}});
    return config;
  }
  config.update(
      {{"layer_norm_eps", 1e-12}, {"type_vocab_size", 2}, {"position_embedding_type", "absolute"}});
  if (IsRoberta(type)) {
    config.update({{"layer_norm_eps", 1e-5},
                   {"type_vocab_size", 1},
                   {"max_position_embeddings", kBertPositions + 2},
                   {"bos_token_id", 0},
                   {"pad_token_id", 1},
                   {"eos_token_id", 2}});
  }
  if (type.name == "ernie") config.update({{"use_task_id", true}, {"task_type_vocab_size", 3}});
  return config;
}

Json BertTokenizerConfig(const Json& config) {
  Json tokenizer = {{"tokenizer_class", "BertTokenizer"},
                    {"do_lower_case", false},
                    {"strip_accents", nullptr},
                    {"tokenize_chinese_chars", true},
                    {"model_max_length", kBertPositions},
                    {"cls_token", "[CLS]"},
                    {"sep_token", "[SEP]"},
                    {"pad_token", "[PAD]"},
                    {"unk_token", "[UNK]"},
                    {"mask_token", "[MASK]"}};
  // Or transformers would give the model a type that it has no row for.
  if (config.value("type_vocab_size", 0) < 2) {
    tokenizer["model_input_names"] = Json::array({"input_ids", "attention_mask"});
  }
  return tokenizer;
}

std::vector<std::string> BertLabels(Kind kind) {
  switch (kind) {
    case Kind::kClassifier:
      return {"negative", "neutral", "positive"};
    case Kind::kMultiLabel:
      return {"billing", "delivery", "quality", "service"};
    case Kind::kReranker:
      return {"LABEL_0"};
    case Kind::kTagger:
      return {"O", "B-PER", "I-PER", "B-LOC", "I-LOC"};
    case Kind::kEmbedder:
      break;
  }
  return {};
}

void AddBertEmbeddings(TensorMaker& maker, const std::string& name, const Json& config) {
  const auto add = [&](const char* table, const char* size, float deviation) {
    const uint64_t rows = config.value(size, 0);
    if (rows == 0) return;
    maker.Add(Formatted("{}.{}_embeddings.weight", name, table), {rows, kBertWidth}, deviation);
  };
  add("word", "vocab_size", 1);
  add("position", "max_position_embeddings", 0.4F);
  add("token_type", "type_vocab_size", 0.2F);
  add("task_type", "task_type_vocab_size", 0.2F);
  maker.AddNorm(name, kBertWidth);
}

void AddBertLayers(TensorMaker& maker, const std::string& prefix, bool distilled) {
  for (int layer = 0; layer < kBertLayers; ++layer) {
    const auto name = [&](const char* in_bert, const char* in_distilbert) {
      return distilled ? Formatted("{}transformer.layer.{}.{}", prefix, layer, in_distilbert)
                       : Formatted("{}encoder.layer.{}.{}", prefix, layer, in_bert);
    };
    const auto add_norm = [&](const std::string& norm) {
      maker.Add(norm + ".weight", {kBertWidth}, 0.1F, 1);
      maker.Add(norm + ".bias", {kBertWidth}, 0.1F);
    };
    // Attention is sharp and strong, so that the first token's state depends on the text.
    maker.AddLinear(name("attention.self.query", "attention.q_lin"), kBertWidth, kBertWidth, 1.4F);
    maker.AddLinear(name("attention.self.key", "attention.k_lin"), kBertWidth, kBertWidth, 1.4F);
    maker.AddLinear(name("attention.self.value", "attention.v_lin"), kBertWidth, kBertWidth);
    maker.AddLinear(name("attention.output.dense", "attention.out_lin"), kBertWidth, kBertWidth,
                    1.1F);
    add_norm(name("attention.output.LayerNorm", "sa_layer_norm"));
    maker.AddLinear(name("intermediate.dense", "ffn.lin1"), kBertInner, kBertWidth);
    maker.AddLinear(name("output.dense", "ffn.lin2"), kBertWidth, kBertInner, 0.5F);
    add_norm(name("output.LayerNorm", "output_layer_norm"));
  }
}

void AddBertHead(TensorMaker& maker, const BertType& type, Kind kind) {
  if (kind == Kind::kEmbedder) {
    // It is saved, though nothing reads it.
    if (type.name != "distilbert" && type.name != "deberta-v2") {
      maker.AddLinear("pooler.dense", kBertWidth, kBertWidth);
    }
    return;
  }
  std::string last = "classifier";
  if (kind != Kind::kTagger) {
    std::string first = type.prefix + "pooler.dense";
    if (type.name == "distilbert") first = "pre_classifier";
    if (type.name == "deberta-v2") first = "pooler.dense";
    if (IsRoberta(type)) {
      first = "classifier.dense";
      last = "classifier.out_proj";
    }
    maker.AddLinear(first, kBertWidth, kBertWidth);
  }
  maker.AddLinear(last, BertLabels(kind).size(), kBertWidth, 3);
}

std::map<std::string, Json> SentenceTransformerFiles() {
  Json modules = Json::array();
  for (const std::string module : {"Transformer", "Pooling", "Normalize"}) {
    const size_t index = modules.size();
    modules.push_back({{"idx", index},
                       {"name", std::to_string(index)},
                       {"path", index == 0 ? "" : Formatted("{}_{}", index, module)},
                       {"type", Formatted("sentence_transformers.models.{}", module)}});
  }
  std::map<std::string, Json> files;
  files["modules.json"] = modules;
  files["sentence_bert_config.json"] = {{"max_seq_length", kBertPositions},
                                        {"do_lower_case", false}};
  files["config_sentence_transformers.json"] = {
      {"prompts", {{"query", "query: "}, {"passage", "passage: "}}},
      {"default_prompt_name", nullptr},
      {"similarity_fn_name", "cosine"}};
  files["1_Pooling/config.json"] = {{"word_embedding_dimension", kBertWidth},
                                    {"pooling_mode_cls_token", false},
                                    {"pooling_mode_mean_tokens", true},
                                    {"pooling_mode_max_tokens", false},
                                    {"pooling_mode_mean_sqrt_len_tokens", false},
                                    {"pooling_mode_weightedmean_tokens", false},
                                    {"pooling_mode_lasttoken", false},
                                    {"include_prompt", true}};
  return files;
}

}  // namespace

TinyBert::TinyBert(Kind kind, const std::string& model_type) {
  const BertType type = FindBertType(model_type);
  vocabulary = BertVocabulary(type);
  const auto pieces = static_cast<uint64_t>(std::ranges::count(vocabulary, '\n'));
  config = BertConfig(type, pieces);
  const char* head = kind == Kind::kTagger ? "ForTokenClassification" : "ForSequenceClassification";
  config["architectures"] =
      Json::array({type.class_name + (kind == Kind::kEmbedder ? "Model" : head)});
  for (const std::string& label : BertLabels(kind)) {
    const size_t id = config["id2label"].size();
    config["id2label"][std::to_string(id)] = label;
    config["label2id"][label] = id;
  }
  if (kind == Kind::kClassifier) config["problem_type"] = "single_label_classification";
  if (kind == Kind::kMultiLabel) config["problem_type"] = "multi_label_classification";
  if (kind == Kind::kEmbedder) json_files = SentenceTransformerFiles();
  json_files["tokenizer_config.json"] = BertTokenizerConfig(config);

  const std::string prefix = kind == Kind::kEmbedder ? "" : type.prefix;
  TensorMaker encoder(weights, 4);
  if (model_type == "deberta-v2") {
    encoder.AddDeberta(prefix, config, pieces);
  } else {
    AddBertEmbeddings(encoder, prefix + "embeddings", config);
    AddBertLayers(encoder, prefix, model_type == "distilbert");
  }
  TensorMaker top(weights, 64);  // With this seed, each of a BERT's labels is a common answer.
  AddBertHead(top, type, kind);
}

Config TinyBert::Write(const std::filesystem::path& folder) const {
  Config loading = TinyModel{config, {}, {{"vocab.txt", vocabulary}}, {}, {}}.Write(folder);
  // transformers refuses a file that does not name its framework.
  WriteBytes(folder / "model.safetensors", ToSafetensors(weights, {{"format", "pt"}}));
  for (const auto& [name, json] : json_files) WriteBytes(folder / name, json.dump());
  return loading;
}

}  // namespace xiyi::testing
