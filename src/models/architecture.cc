#include "models/architecture.h"

#include <algorithm>
#include <cmath>

#include "base/arena.h"
#include "models/settings.h"

namespace xiyi::models {
namespace {

void CheckAttention(const Settings& settings) {
  settings.Require("relative_attention", false, true);
  settings.Require("share_att_key", false, true);
  settings.Require("position_biased_input", true, false);
  settings.Require("norm_rel_ebd", "none", "layer_norm");
  const std::string terms = settings.Get("pos_att_type", "").dump();
  const auto has = [&](std::string_view term) { return terms.find(term) != std::string::npos; };
  settings.Check(has("c2p") && has("p2c") && !has("p2p"), "pos_att_type", "c2p and p2c");
}

}  // namespace

Architecture Architecture::Read(const fs::path& config, Family family) {
  const Settings settings(config);
  settings.Require("model_type", "deberta-v2", "deberta-v2");
  settings.Require("hidden_act", "gelu", "gelu");
  settings.Require("conv_groups", 1, 1);
  CheckAttention(settings);

  Architecture model{};
  model.layers = settings.Size("num_hidden_layers", 24, 2, 96);
  model.width = settings.Size("hidden_size", 1536, 64, 4096);
  model.ffn_width = settings.Size("intermediate_size", 6144, 64, 16384);
  model.heads = settings.Size("num_attention_heads", 24, 1, 256);
  model.token_types = settings.Size("type_vocab_size", 0, 0, 16);
  settings.Check(model.token_types != 1, "type_vocab_size", "0, or at least 2");
  settings.Check(model.width % kernels::kPanelColumns == 0, "hidden_size", "a multiple of 64");
  settings.Check(model.ffn_width % kernels::kPanelColumns == 0, "intermediate_size",
                 "a multiple of 64");
  settings.Check(
      std::ranges::any_of(std::initializer_list<size_t>{16, 32, 64},
                          [&](size_t head) { return head * model.heads == model.width; }),
      "num_attention_heads", "such that a head is 16, 32 or 64 wide");

  const size_t buckets = settings.Size("position_buckets", -1, -1, 2048);
  const size_t given_span = settings.Size("max_relative_positions", -1, -1, 2048);
  const size_t span =
      given_span > 0 ? given_span : settings.Size("max_position_embeddings", 512, 2, 2048);
  model.relative_span = buckets > 0 ? buckets : span;
  // RexUniNLU's code, and so its training, buckets only when max_relative_positions is given.
  if (buckets > 0 && (family != Family::kRex || given_span > 0)) {
    settings.Check(buckets >= 4 && buckets <= span, "position_buckets",
                   "from 4 to the largest relative position");
    model.bucketed_span = span;
  }

  model.convolution_taps = settings.Size("conv_kernel_size", 0, 0, 9);
  settings.Check(model.convolution_taps % 2 == 1 || model.convolution_taps == 0, "conv_kernel_size",
                 "odd");
  const Json activation = settings.Get("conv_act", "tanh");
  settings.Check(activation == "gelu" || activation == "tanh", "conv_act", "gelu or tanh");
  model.convolution_activation =
      activation == "gelu" ? kernels::Activation::kGelu : kernels::Activation::kTanh;

  const Json epsilon = settings.Get("layer_norm_eps", 1e-7);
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
