#include "server/served_glossary.h"

#include "base/error.h"
#include "translation/glossary_file.h"
#include "translation/languages.h"

namespace xiyi::server {
namespace {

std::string CodeOf(std::string_view name) {
  return translation::FindLanguage(name).value_or(Language()).code;
}

}  // namespace

ServedGlossary::ServedGlossary(const std::string& path, const Warn& warn) {
  if (path.empty()) return;
  const std::vector<std::string> languages = translation::GlossaryLanguages(path);
  std::vector<std::string> sources = languages;
  sources.emplace_back();  // A column that is named just "source".
  for (const std::string& target : languages) {
    for (const std::string& source : sources) {
      if (source == target) continue;
      try {
        const Glossary terms = Glossary::FromFile(path, source, target);
        // Only terms that occur are used, so a text in an unknown language gets those of all.
        Glossary& from_any = directions_[{"", target}];
        from_any = source.empty() ? terms : from_any.Over(terms);
        if (!source.empty()) directions_[{source, target}] = terms;
      } catch (const Error&) {
        if (source.empty() || !warn) continue;
        // The cause quotes terms, which are not for a log.
        warn(
            Formatted("no terms from {0} into {1}; `xiyi translate --from {0} --to {1}` with this "
                      "--glossary says why",
                      source, target));
      }
    }
  }
  if (directions_.empty()) for_all_ = Glossary::FromFile(path, sources.front());
}

Glossary ServedGlossary::For(std::string_view source, std::string_view target) const {
  if (directions_.empty()) return for_all_;
  auto found = directions_.find({CodeOf(source), CodeOf(target)});
  if (found == directions_.end()) found = directions_.find({"", CodeOf(target)});
  return found != directions_.end() ? found->second : Glossary();
}

}  // namespace xiyi::server
