// Preload this to hide AVX-512, AMX and VNNI from a process, so that one machine can show how both
// engines do on AVX2 alone. The kernel is asked to trap CPUID, and the handler edits its answer.
#include <asm/prctl.h>
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>

namespace {

constexpr unsigned kAmxBits = 1U << 22 | 1U << 24 | 1U << 25;  // Compilers name them differently.

bool AllowCpuid(bool allow) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allow) == 0; }

void Answer(int /*signal*/, siginfo_t* /*info*/, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (std::memcmp(reinterpret_cast<const void*>(registers[REG_RIP]), "\x0F\xA2", 2) != 0) {
    std::signal(SIGSEGV, SIG_DFL);  // A real fault, which will now recur.
    return;
  }
  const auto leaf = static_cast<unsigned>(registers[REG_RAX]);
  const auto subleaf = static_cast<unsigned>(registers[REG_RCX]);
  unsigned a = 0, b = 0, c = 0, d = 0;
  AllowCpuid(true);
  __cpuid_count(leaf, subleaf, a, b, c, d);
  AllowCpuid(false);
  if (leaf == 7 && subleaf == 0) {
    b &=
        ~(bit_AVX512F | bit_AVX512DQ | bit_AVX512IFMA | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL);
    c &= ~(bit_AVX512VBMI | bit_AVX512VBMI2 | bit_AVX512VNNI | bit_AVX512BITALG |
           bit_AVX512VPOPCNTDQ);
    d &= ~(bit_AVX512FP16 | kAmxBits);
  } else if (leaf == 7 && subleaf == 1) {
    a &= ~(bit_AVXVNNI | bit_AVX512BF16);
    d &= ~bit_AVXVNNIINT8;
  }
  registers[REG_RAX] = a;
  registers[REG_RBX] = b;
  registers[REG_RCX] = c;
  registers[REG_RDX] = d;
  registers[REG_RIP] += 2;
}

__attribute__((constructor)) void Install() {
  struct sigaction action{};
  action.sa_sigaction = Answer;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  if (AllowCpuid(false)) return;
  std::perror("this machine cannot trap CPUID");
  _exit(1);
}

}  // namespace
