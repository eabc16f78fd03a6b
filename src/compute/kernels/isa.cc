#include "compute/kernels/isa.h"

#include <hwy/targets.h>
#include <sys/auxv.h>

#include <array>
#include <cstdlib>
#include <string>

#include "base/error.h"

namespace xiyi::kernels {

std::string_view IsaName(Isa isa) {
  constexpr std::array<std::string_view, 5> kNames = {"portable", "avx2", "avx_vnni", "avx512_vnni",
                                                      "neon_dotprod"};
  return kNames[static_cast<size_t>(isa)];
}

std::vector<Isa> SupportedIsas() {
  std::vector<Isa> isas = {Isa::kPortable};
#if HWY_ARCH_X86_64
  // Highway also checks that the system saves the registers.
  const int64_t targets = hwy::SupportedTargets();
  if ((targets & HWY_AVX2) != 0) {
    isas.push_back(Isa::kAvx2);
    if (__builtin_cpu_supports("avxvnni")) isas.push_back(Isa::kAvxVnni);
  }
  if ((targets & HWY_AVX3) != 0 && __builtin_cpu_supports("avx512vnni")) {
    isas.push_back(Isa::kAvx512Vnni);
  }
#elif HWY_ARCH_ARM_A64
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) isas.push_back(Isa::kNeonDotprod);
#endif
  return isas;
}

Isa ChooseIsa(std::string_view name) {
  if (const char* forced = std::getenv("XIYI_ISA"); name.empty() && forced != nullptr) {
    name = forced;
  }
  const std::vector<Isa> supported = SupportedIsas();
  if (name.empty()) return supported.back();
  std::string names;
  for (const Isa isa : supported) {
    if (IsaName(isa) == name) return isa;
    names += Formatted(" {}", IsaName(isa));
  }
  Invalid("this processor has no instruction set \"{}\"; it has:{}", name, names);
}

}  // namespace xiyi::kernels
