#pragma once

#include <type_traits>
#include <variant>

#include "compute/cuda/attention_kernels.h"
#include "compute/cuda/row_kernels.h"

namespace xiyi::gpu {

// A row of up to this width takes few enough registers to keep a multiprocessor full.
inline constexpr int kUsualWidth = 768;

template <int kWidth, typename Launch>
void DispatchAttention(const Attend& attend, const Launch& launch) {
  if (attend.distances == nullptr) return launch(PlainAttentionKernel<kWidth>{attend});
  launch(DisentangledAttentionKernel<kWidth>{attend});
}

// Calls launch(kernel) with the kernel that computes the operation.
template <typename Launch>
void Dispatch(const Operation& operation, const Launch& launch) {
  const auto choose = [&]<typename Kind>(const Kind& kind) {
    if constexpr (std::is_same_v<Kind, Embed>) {
      if (kind.width <= kUsualWidth) return launch(EmbedKernel<kUsualWidth>{kind});
      launch(EmbedKernel<kGreatestWidth>{kind});
    } else if constexpr (std::is_same_v<Kind, Normalize>) {
      if (kind.width > kUsualWidth) return launch(NormalizeKernel<kGreatestWidth, true>{kind});
      if (kind.activation == Activation::kNone) {
        return launch(NormalizeKernel<kUsualWidth, false>{kind});
      }
      launch(NormalizeKernel<kUsualWidth, true>{kind});
    } else if constexpr (std::is_same_v<Kind, Attend>) {
      if (kind.head_width == 64) return DispatchAttention<64>(kind, launch);
      if (kind.head_width == 32) return DispatchAttention<32>(kind, launch);
      DispatchAttention<16>(kind, launch);
    } else if constexpr (std::is_same_v<Kind, ActivateHalves>) {
      if (kind.activation == Activation::kGelu) return launch(ActivateHalvesKernel<true>{kind});
      launch(ActivateHalvesKernel<false>{kind});
    } else if constexpr (std::is_same_v<Kind, Activate>) {
      launch(ActivateKernel{kind});
    } else if constexpr (std::is_same_v<Kind, Average>) {
      launch(AverageKernel{kind});
    } else if constexpr (std::is_same_v<Kind, GatherNeighbours>) {
      launch(GatherNeighboursKernel{kind});
    } else {
      launch(NarrowKernel{kind});
    }
  };
  std::visit(choose, operation);
}

}  // namespace xiyi::gpu
