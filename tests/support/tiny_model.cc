#include "support/tiny_model.h"

#include <cmath>

#include "base/format.h"
#include "support/temporary_folder.h"
#include "support/tensor_maker.h"

namespace xiyi::testing {
namespace {

constexpr std::string_view kChinese =
    "《》「」，。！、：的了是在我请和有不商品没收到订单号申退款物流快递问题咨询人名地点时间公司日期"
    "负责待办事项"
    "张三李四北京上海明天会议核对库存甲乙丙丁其他好坏";

std::vector<std::string> Characters() {
  std::vector<std::string> pieces;
  for (size_t at = 0; at < kChinese.size(); at += 3) pieces.emplace_back(kChinese.substr(at, 3));
  for (char ascii = '!'; ascii <= '~'; ++ascii) pieces.emplace_back(1, ascii);
  return pieces;
}

void AddChange(TensorMaker& maker, const std::string& name, uint64_t outputs, uint64_t inputs) {
  maker.AddMatrix(name + ".a", 3, inputs, 1);
  maker.AddMatrix(name + ".b", outputs, 3, 0.5F);
}

Json ConfigOf(int width, int heads) {
  return {{"model_type", "deberta-v2"},   {"num_hidden_layers", 3},
          {"hidden_size", width},         {"intermediate_size", 256},
          {"num_attention_heads", heads}, {"relative_attention", true},
          {"position_buckets", 16},       {"max_position_embeddings", 64},
          {"pos_att_type", "c2p|p2c"},    {"share_att_key", true},
          {"norm_rel_ebd", "layer_norm"}, {"position_biased_input", false}};
}

}  // namespace

std::string ToSafetensors(const TinyTensors& tensors, const Metadata& metadata) {
  Json header = {{"__metadata__", metadata}};
  std::string data;
  for (const auto& [name, tensor] : tensors) {
    const size_t begin = data.size();
    data.append(reinterpret_cast<const char*>(tensor.values.data()),
                tensor.values.size() * sizeof(float));
    header[name] = {
        {"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {begin, data.size()}}};
  }
  const std::string json = header.dump();
  const uint64_t size = json.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + json + data;
}

TinyModel TinyModel::Adapted() {
  constexpr int kWidth = 128;
  TinyModel model;
  model.config = ConfigOf(kWidth, 4);
  Json vocabulary = Json::array();
  Json added = Json::array();
  for (const char* special : {"[PAD]", "[CLS]", "[SEP]", "[UNK]"}) {
    added.push_back({{"id", vocabulary.size()}, {"content", special}, {"special", true}});
    for (const char* flag : {"single_word", "lstrip", "rstrip", "normalized"}) {
      added.back()[flag] = false;
    }
    vocabulary.push_back({special, 0});
  }
  for (const char* piece : {"▁", "▁the", "商品", "退款"}) vocabulary.push_back({piece, -6});
  for (const std::string& piece : Characters()) vocabulary.push_back({piece, -5});
  model.tokenizer_files["tokenizer.json"] =
      Json{{"added_tokens", added},
           {"normalizer", {{"type", "Sequence"}, {"normalizers", Json::array()}}},
           {"pre_tokenizer", {{"type", "Metaspace"}, {"replacement", "▁"}}},
           {"model", {{"type", "Unigram"}, {"unk_id", 3}, {"vocab", vocabulary}}}}
          .dump();

  TensorMaker base(model.weights, 1);
  base.AddDeberta("deberta.", model.config, vocabulary.size() + 3);
  base.AddLinear("pooler.dense", kWidth, kWidth);
  base.AddLinear("classifier", 3, kWidth, 3);

  model.adapter_metadata = {
      {"format", "xiyi-adapter"}, {"version", "1"}, {"base", "tiny"}, {"extract_layers", "2"}};
  TensorMaker adapter(model.adapter, 2);
  AddChange(adapter, "extract.encoder.layer.1.attention.self.query_proj", kWidth, kWidth);
  AddChange(adapter, "extract.encoder.layer.1.intermediate.dense", 256, kWidth);
  AddChange(adapter, "classify.encoder.layer.1.attention.self.key_proj", kWidth, kWidth);
  AddChange(adapter, "classify.encoder.layer.2.output.dense", kWidth, 256);
  for (const char* map : {"start.q", "start.k", "end.q", "end.k", "span.q", "span.k"}) {
    adapter.AddMatrix(Formatted("extract.{}", map), 128, kWidth, 1.5F);
    // This mean offsets the head's constant, so that about half of all scores are positive.
    adapter.Add(Formatted("extract.{}b", map), {128}, 0.1F, 0.7F);
  }
  return model;
}

TinyModel TinyModel::Rex() {
  constexpr int kWidth = 64;
  TinyModel model;
  model.config = ConfigOf(kWidth, 1);
  model.config.update({{"conv_kernel_size", 3}, {"type_vocab_size", 2}});
  std::string& vocabulary = model.tokenizer_files["vocab.txt"];
  vocabulary = "[PAD]\n[CLS]\n[SEP]\n[UNK]\n[MASK]\n";
  for (const std::string& piece : Characters()) vocabulary += Formatted("{0}\n##{0}\n", piece);

  TensorMaker maker(model.weights, 3);
  maker.AddDeberta("plm.", model.config, 5 + 2 * Characters().size() + 4);
  maker.Add("plm.embeddings.token_type_embeddings.weight", {2, kWidth}, 0.5F);
  maker.Add("plm.encoder.conv.conv.weight", {kWidth, kWidth, 3}, 0.1F);
  maker.Add("plm.encoder.conv.conv.bias", {kWidth}, 0.1F);
  maker.AddNorm("plm.encoder.conv", kWidth);
  maker.AddLinear("ffnq", kWidth, kWidth, 0.5F);
  maker.AddLinear("ffnk", kWidth, kWidth, 0.5F);
  // The last pair barely turns, so this lowers every logit alike and makes links rare.
  model.weights["ffnq.bias"].values.back() = 1.7F;
  model.weights["ffnk.bias"].values.back() = -1.7F;
  TinyTensor& frequencies = model.weights["rotary_emb.freqs"] = {{kWidth / 2}, {}};
  for (int pair = 0; pair < kWidth / 2; ++pair) {
    frequencies.values.push_back(std::pow(10000.0F, -2.0F * static_cast<float>(pair) / kWidth));
  }
  return model;
}

Config TinyModel::Write(const std::filesystem::path& folder) const {
  WriteBytes(folder / "config.json", config.dump());
  WriteBytes(folder / "model.safetensors", ToSafetensors(weights));
  for (const auto& [name, bytes] : tokenizer_files) WriteBytes(folder / name, bytes);
  Config loading;
  loading.model = folder;
  loading.cache_dir = folder / "cache";
  loading.threads = 2;
  if (!adapter.empty()) {
    loading.adapter = folder / "adapter.safetensors";
    WriteBytes(loading.adapter, ToSafetensors(adapter, adapter_metadata));
  }
  return loading;
}

}  // namespace xiyi::testing
