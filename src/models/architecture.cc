#include "models/architecture.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/arena.h"
#include "models/settings.h"

namespace xiyi::models {
namespace {

Layout LayoutOf(const Settings& settings, Family family) {
  constexpr std::array<std::pair<std::string_view, Layout>, 6> kTypes = {
      {{"bert", Layout::kBert},
       {"ernie", Layout::kBert},
       {"roberta", Layout::kRoberta},
       {"xlm-roberta", Layout::kRoberta},
       {"distilbert", Layout::kDistilBert},
       {"deberta-v2", Layout::kDeberta}}};
  const bool own = family == Family::kFineTuned;
  const Json type = settings.Get("model_type", own ? "" : "deberta-v2");
  settings.Check(own || type == "deberta-v2", "model_type",
                 "deberta-v2 for a model that is given a task");
  const auto* found = std::ranges::find_if(kTypes, [&](auto known) { return type == known.first; });
  settings.Check(found != kTypes.end(), "model_type",
                 "bert, roberta, xlm-roberta, ernie, distilbert or deberta-v2");
  return found->second;
}

// A size's key in config.json, and what transformers assumes without it.
struct SizeKey {
  const char* key;
  int absent;
};

void ReadSizes(const Settings& settings, Architecture& model) {
  using Keys = std::array<SizeKey, 4>;
  constexpr Keys kBertKeys = {{{"num_hidden_layers", 12},
                               {"hidden_size", 768},
                               {"intermediate_size", 3072},
                               {"num_attention_heads", 12}}};
  constexpr Keys kDebertaKeys = {{{"num_hidden_layers", 24},
                                  {"hidden_size", 1536},
                                  {"intermediate_size", 6144},
                                  {"num_attention_heads", 24}}};
  constexpr Keys kDistilKeys = {
      {{"n_layers", 6}, {"dim", 768}, {"hidden_dim", 3072}, {"n_heads", 12}}};
  const bool deberta = model.layout == Layout::kDeberta;
  const auto& [layers, width, ffn_width, heads] = deberta ? kDebertaKeys
                                                  : model.layout == Layout::kDistilBert
                                                      ? kDistilKeys
                                                      : kBertKeys;
  model.layers = settings.Size(layers.key, layers.absent, deberta ? 2 : 1, 96);
  model.width = settings.Size(width.key, width.absent, 64, 4096);
  model.ffn_width = settings.Size(ffn_width.key, ffn_width.absent, 64, 16384);
  model.heads = settings.Size(heads.key, heads.absent, 1, 256);
  settings.Check(model.width % kernels::kPanelColumns == 0, width.key, "a multiple of 64");
  settings.Check(model.ffn_width % kernels::kPanelColumns == 0, ffn_width.key, "a multiple of 64");
  settings.Check(
      std::ranges::any_of(std::initializer_list<size_t>{16, 32, 64},
                          [&](size_t head) { return head * model.heads == model.width; }),
      heads.key, "such that a head is 16, 32 or 64 wide");
}

void ReadBertEmbeddings(const Settings& settings, Architecture& model) {
  settings.Require("position_embedding_type", "absolute", "absolute");
  settings.Require("is_decoder", false, false);
  model.embeds_positions = true;
  if (model.layout == Layout::kRoberta)
    model.first_position = settings.Size("pad_token_id", 1, 0, 7) + 1;
  model.positions = settings.Size("max_position_embeddings", 512, 16, 32768) - model.first_position;
  if (model.layout != Layout::kDistilBert)
    model.token_types = settings.Size("type_vocab_size", 2, 1, 64);
  if (settings.Get("model_type", "") == "ernie" && settings.Get("use_task_id", false) == true) {
    model.task_types = settings.Size("task_type_vocab_size", 3, 1, 64);
  }
}

void ReadDebertaParts(const Settings& settings, Family family, Architecture& model) {
  settings.Require("relative_attention", false, true);
  settings.Require("share_att_key", false, true);
  settings.Require("norm_rel_ebd", "none", "layer_norm");
  const std::string terms = settings.Get("pos_att_type", "").dump();
  const auto has = [&](std::string_view term) { return terms.find(term) != std::string::npos; };
  settings.Check(has("c2p") && has("p2c") && !has("p2p"), "pos_att_type", "c2p and p2c");
  // A task's prompt may be longer than any table of positions.
  if (family != Family::kFineTuned) settings.Require("position_biased_input", true, false);
  model.embeds_positions = settings.Get("position_biased_input", true) == true;
  model.positions = settings.Size("max_position_embeddings", 512, 8, 2048);
  model.token_types = settings.Size("type_vocab_size", 0, 0, 16);

  const size_t buckets = settings.Size("position_buckets", -1, -1, 2048);
  const size_t given_span = settings.Size("max_relative_positions", -1, -1, 2048);
  const size_t span = given_span > 0 ? given_span : model.positions;
  model.relative_span = buckets > 0 ? buckets : span;
  // RexUniNLU's code, and so its training, buckets only when max_relative_positions is given.
  if (buckets > 0 && (family != Family::kRex || given_span > 0)) {
    settings.Check(buckets >= 4 && buckets <= span, "position_buckets",
                   "from 4 to the largest relative position");
    model.bucketed_span = span;
  }

  settings.Require("conv_groups", 1, 1);
  model.convolution_taps = settings.Size("conv_kernel_size", 0, 0, 9);
  settings.Check(model.convolution_taps % 2 == 1 || model.convolution_taps == 0, "conv_kernel_size",
                 "odd");
  model.convolution_activation = ActivationOf(settings, "conv_act", "tanh");
}

}  // namespace

kernels::Activation ActivationOf(const Settings& settings, const char* key, const char* absent) {
  using enum kernels::Activation;
  const Json name = settings.Get(key, absent);
  settings.Check(name == "gelu" || name == "relu" || name == "tanh", key, "gelu, relu or tanh");
  return name == "gelu" ? kGelu : name == "relu" ? kRelu : kTanh;
}

Architecture Architecture::Read(const fs::path& config, Family family) {
  const Settings settings(config);
  Architecture model{};
  model.layout = LayoutOf(settings, family);
  const bool deberta = model.layout == Layout::kDeberta;
  const bool distilled = model.layout == Layout::kDistilBert;
  settings.Check(settings.Get("quantization_config", {}).is_null(), "quantization_config",
                 "absent: use the unquantised model, which xiyi quantises itself");
  ReadSizes(settings, model);
  // The trainer of adapters knows no other.
  if (family != Family::kFineTuned) settings.Require("hidden_act", "gelu", "gelu");
  model.activation = ActivationOf(settings, distilled ? "activation" : "hidden_act", "gelu");
  if (deberta) {
    ReadDebertaParts(settings, family, model);
  } else {
    ReadBertEmbeddings(settings, model);
  }
  const Json epsilon =
      distilled ? Json(1e-12) : settings.Get("layer_norm_eps", deberta ? 1e-7 : 1e-12);
  settings.Check(epsilon.is_number() && epsilon > 1e-30 && epsilon < 1, "layer_norm_eps",
                 "between 0 and 1");
  model.epsilon = epsilon.get<float>();
  return model;
}

size_t Architecture::RelativeRow(ptrdiff_t distance) const {
  const auto span = static_cast<ptrdiff_t>(relative_span);
  const ptrdiff_t linear = span / 2;
  ptrdiff_t bucket = std::abs(distance);
  if (bucketed_span > 0 && bucket > linear) {
    const auto growth = [&](ptrdiff_t to) {
      return std::log(static_cast<double>(to) / static_cast<double>(linear));
    };
    const double share = growth(bucket) / growth(static_cast<ptrdiff_t>(bucketed_span) - 1);
    bucket = linear + std::lround(std::ceil(share * static_cast<double>(linear - 1)));
  }
  return std::clamp<ptrdiff_t>(span + (distance < 0 ? -bucket : bucket), 0, 2 * span - 1);
}

size_t Architecture::Reach() const {
  return RoundUp(std::max(relative_span, bucketed_span) + 2, kernels::kStripColumns);
}

}  // namespace xiyi::models
