#include "compute/gpu/module.h"

#include <dlfcn.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <ranges>

#include "base/error.h"

namespace xiyi::gpu {
namespace {

constexpr const char* kModule = "libxiyi_cuda.so";

// The module is never unloaded, as CUDA's runtime does not survive that.
decltype(&XiyiOpenCard2) Entry(int index) {
  const char* chosen = std::getenv("XIYI_CUDA_MODULE");
  const char* path = chosen != nullptr && *chosen != '\0' ? chosen : kModule;
  void* module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (module == nullptr) {
    const std::string reason = dlerror();
    Invalid("cannot use cuda:{}: {} ({})", index,
            reason.starts_with(kModule)
                ? "this xiyi was built without CUDA; build it with nvcc on PATH"
                : "the CUDA module or a library that it needs is missing",
            reason);
  }
  void* entry = dlsym(module, "XiyiOpenCard2");
  if (entry == nullptr) {
    Invalid("cannot use cuda:{}: {} is not this version's CUDA module", index, path);
  }
  return reinterpret_cast<decltype(&XiyiOpenCard2)>(entry);
}

}  // namespace

std::vector<int> CardsNamed(std::string_view device) {
  constexpr std::string_view kPrefix = "cuda:";
  std::string plain;
  for (const char letter : device) {
    if (letter == ' ' && plain.ends_with(',')) continue;
    plain += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  if (plain.empty() || plain == "cpu") return {};
  if (plain == "cuda") return {0};

  std::vector<int> cards;
  for (const auto part : std::views::split(plain, ',')) {
    std::string_view number(part.begin(), part.end());
    if (number.starts_with(kPrefix)) number.remove_prefix(kPrefix.size());
    int card = -1;
    const char* end = std::from_chars(number.begin(), number.end(), card).ptr;
    if (!plain.starts_with(kPrefix) || end != number.end() || card < 0) {
      Invalid("the device must be cpu, cuda, cuda:N or a list such as cuda:0,1, not \"{}\"",
              device);
    }
    if (std::ranges::count(cards, card) > 0) {
      Invalid("the device \"{}\" names cuda:{} twice", device, card);
    }
    cards.push_back(card);
  }
  return cards;
}

std::shared_ptr<Device> OpenDevice(int index) {
  Card* card = nullptr;
  Status status;
  Entry(index)(index, &card, &status);
  if (!status.ok()) {
    Invalid("cannot use cuda:{}: {}", index, status.message.data());
  }
  return std::make_shared<Device>(index, std::unique_ptr<Card>(card));
}

}  // namespace xiyi::gpu
