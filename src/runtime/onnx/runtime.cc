#include "runtime/onnx/runtime.h"

#include <dlfcn.h>

#include <cstdlib>

#include "base/error.h"

namespace xiyi::onnx {
namespace {

struct Loaded {
  Ort::Env environment;
  std::string version;
};

Loaded* Start() {
  const char* chosen = std::getenv("XIYI_ONNXRUNTIME");
  const char* path = chosen != nullptr && *chosen != '\0' ? chosen : "libonnxruntime.so.1";
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "OrtGetApiBase") : nullptr;
  if (entry == nullptr) {
    Fail(ErrorCode::kModel, "cannot load ONNX Runtime (XIYI_ONNXRUNTIME names another): {}",
         dlerror());
  }
  const OrtApiBase* base = reinterpret_cast<decltype(&OrtGetApiBase)>(entry)();
  // Check the version first, since an older runtime prints a message when asked for a newer API.
  const std::string_view version = base->GetVersionString();
  if (version.starts_with("1.") && std::strtol(&version[2], nullptr, 10) < ORT_API_VERSION) {
    Fail(ErrorCode::kModel, "{} is ONNX Runtime {}; xiyi needs 1.{} or later", path, version,
         ORT_API_VERSION);
  }
  Ort::InitApi(base->GetApi(ORT_API_VERSION));

  // Its log is dropped: anything important is also returned as an error.
  const auto ignore = [](void*, OrtLoggingLevel, const char*, const char*, const char*,
                         const char*) {};
  auto* loaded =
      new Loaded{{ORT_LOGGING_LEVEL_FATAL, "xiyi", ignore, nullptr}, std::string(version)};
  loaded->environment.DisableTelemetryEvents();
  return loaded;
}

// Never destroyed, since models and outputs in static variables may outlast it.
Loaded& Once() {
  static Loaded* const loaded = Start();
  return *loaded;
}

}  // namespace

Ort::Env& Runtime() { return Once().environment; }

std::string RuntimeVersion() { return Once().version; }

}  // namespace xiyi::onnx
