#include "hub/temporary_home.h"

#include <unistd.h>

#include <cstdlib>

namespace xiyi::testing {

TemporaryHome::TemporaryHome(const std::string& endpoint) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    saved_[text.substr(0, text.find('='))] = text.substr(text.find('=') + 1);
  }
  for (const auto& [name, value] : saved_) {
    for (const char* part :
         {"HF_", "HUGGING", "TRANSFORMERS_", "MODELSCOPE_", "XDG_CACHE_HOME", "XIYI_CACHE_DIR",
          "XIYI_SEND_TOKEN_TO", "_proxy", "_PROXY", "SSL_CERT_", "_CA_BUNDLE"}) {
      if (name.find(part) != std::string::npos) unsetenv(name.c_str());
    }
  }
  SetVariable("HOME", path());
  SetVariable("HF_ENDPOINT", endpoint);
  SetVariable("MODELSCOPE_ENDPOINT", endpoint);
}

TemporaryHome::~TemporaryHome() {
  clearenv();
  for (const auto& [name, value] : saved_) SetVariable(name, value);
}

void SetVariable(const std::string& name, const std::string& value) {
  setenv(name.c_str(), value.c_str(), 1);
}

}  // namespace xiyi::testing
