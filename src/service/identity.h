#pragma once

#include <string>
#include <string_view>

#include "xiyi/config.h"
#include "xiyi/translator.h"

// What tells one model from another, for a caller that stores answers. Files count by their
// content, and so may move. These neither report progress nor check a cache.
namespace xiyi::service {

struct AnalyzerIdentity {
  bool is_rex = false;
  std::string model;    // A fingerprint.
  std::string adapter;  // The same. Empty for RexUniNLU.
};
AnalyzerIdentity IdentityOf(const Config& config);

struct TranslatorIdentity {
  // A fingerprint, or for a model upstream its name, since a server may move.
  std::string model;
  std::string generation;
  // The options' languages, by this generation's codes. The source is empty if it is detected.
  std::string source;
  std::string target;
};
TranslatorIdentity IdentityOf(const TranslatorConfig& config, const TranslationOptions& options);

// In lower-case hexadecimal.
std::string Sha256(std::string_view bytes);

inline const char* NameOf(Precision precision) {
  return precision == Precision::kFp32 ? "fp32" : precision == Precision::kInt4 ? "int4" : "int8";
}

}  // namespace xiyi::service
