#include "hub/temporary_home.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/file.h"

namespace xiyi::testing {

TemporaryHome::TemporaryHome(const std::string& endpoint) {
  std::string pattern = fs::temp_directory_path() / "xiyi-home-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) FailIo("create", pattern, errno);
  path_ = pattern;

  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    saved_[text.substr(0, text.find('='))] = text.substr(text.find('=') + 1);
  }
  for (const auto& [name, value] : saved_) {
    for (const char* part : {"HF_", "HUGGING", "TRANSFORMERS_", "MODELSCOPE_", "XDG_CACHE_HOME",
                             "_proxy", "_PROXY", "SSL_CERT_", "_CA_BUNDLE"}) {
      if (name.find(part) != std::string::npos) unsetenv(name.c_str());
    }
  }
  SetVariable("HOME", path_);
  SetVariable("HF_ENDPOINT", endpoint);
  SetVariable("MODELSCOPE_ENDPOINT", endpoint);
}

TemporaryHome::~TemporaryHome() {
  clearenv();
  for (const auto& [name, value] : saved_) SetVariable(name, value);
  std::error_code error;
  fs::remove_all(path_, error);
}

void SetVariable(const std::string& name, const std::string& value) {
  setenv(name.c_str(), value.c_str(), 1);
}

void WriteBytes(const fs::path& path, std::string_view bytes) {
  CreateDirectories(path.parent_path());
  File(path, O_WRONLY | O_CREAT | O_TRUNC).Write(bytes);
}

std::string ReadBytes(const fs::path& path) { return ReadFile(path, SIZE_MAX); }

}  // namespace xiyi::testing
