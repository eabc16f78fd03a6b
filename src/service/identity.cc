#include "service/identity.h"

#include "models/decoder_files.h"
#include "models/hub/sha256.h"
#include "models/source.h"
#include "runtime/generation/upstream_generator.h"
#include "translation/languages.h"

namespace xiyi::service {
namespace {

template <typename AnyConfig>
AnyConfig Quiet(AnyConfig config) {
  config.verify_cache = false;
  config.on_progress = {};
  config.on_warning = {};
  return config;
}

}  // namespace

AnalyzerIdentity IdentityOf(const Config& config) {
  const models::Cache cache(Quiet(config));
  const models::ModelSource model(Quiet(config), cache);
  if (model.family() == models::Family::kRex) return {true, model.fingerprint(), ""};
  return {false, model.fingerprint(), models::AdapterSource(config.adapter, cache).fingerprint()};
}

TranslatorIdentity IdentityOf(const TranslatorConfig& config, const TranslationOptions& options) {
  using translation::Generation;
  TranslatorIdentity identity;
  std::string names = config.model;  // They may tell the generation.
  if (config.upstream.empty()) {
    const models::DecoderFiles model(Quiet(config));
    names += '/' + model.name() + '/' + model.aliases();
    Config caching;
    caching.cache_dir = config.cache_dir;
    identity.model = model.Fingerprint(models::Cache(caching));
  } else {
    const generation::UpstreamGenerator model(Quiet(config));
    names += '/' + model.name() + '/' + model.root();
    identity.model = model.name();
  }
  const Generation chosen = translation::GenerationOf(config.generation, names);
  identity.generation = chosen == Generation::k1p5 ? "1.5" : chosen == Generation::k2 ? "2" : "3";
  identity.source = translation::SourceLanguage(options.source).value_or(Language{}).code;
  identity.target = translation::TargetLanguage(options.target, chosen).code;
  return identity;
}

std::string Sha256(std::string_view bytes) { return hub::Sha256(bytes); }

}  // namespace xiyi::service
