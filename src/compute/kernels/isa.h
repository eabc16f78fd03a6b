#pragma once

#include <string_view>
#include <vector>

namespace xiyi::kernels {

// The instruction sets that have kernels, slowest first on each architecture.
enum class Isa { kPortable, kAvx2, kAvxVnni, kAvx512Vnni, kNeonDotprod };

std::string_view IsaName(Isa isa);

// What this processor and system can run, slowest first.
std::vector<Isa> SupportedIsas();

// The named set; for an empty name, the one in XIYI_ISA or else the fastest. Throws Error for a
// name that is unknown or that this processor lacks.
Isa ChooseIsa(std::string_view name = {});

}  // namespace xiyi::kernels
