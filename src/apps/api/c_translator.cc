#include "apps/api/c_handles.h"
#include "service/file_report.h"
#include "service/folder_translation.h"
#include "service/options.h"

// NOLINTBEGIN(readability-identifier-naming)
struct xiyi_translator {
  std::string warnings;
  std::unique_ptr<xiyi::service::TranslationService> service;
};

struct xiyi_glossary {
  xiyi::Glossary glossary;
};
// NOLINTEND(readability-identifier-naming)

namespace xiyi::api {
namespace {

// As Guarded, but what `translate` gives with an error goes into that error.
template <typename Translate>
xiyi_error* GuardedTranslation(xiyi_translation** out, const Translate& translate) noexcept {
  std::unique_ptr<xiyi_translation> incomplete;
  xiyi_error* error = Guarded(out, [&] {
    auto made = translate();
    if (!made.translation.error) return xiyi_translation{std::move(made)};
    const Error failure = *made.translation.error;
    incomplete = std::make_unique<xiyi_translation>(std::move(made));
    throw Error(failure);
  });
  if (xiyi_error_code(error) == XIYI_INCOMPLETE) error->translation = std::move(incomplete);
  return error;
}

TranslationOptions Under(TranslationOptions options, const xiyi_glossary* glossary) {
  if (glossary != nullptr) options.glossary = options.glossary.Over(glossary->glossary);
  return options;
}

}  // namespace
}  // namespace xiyi::api

xiyi_error* xiyi_translator_new(const char* config, xiyi_translator** out) {
  return api::Guarded(out,
                      [&] { return api::Loaded<xiyi_translator, xiyi::TranslatorConfig>(config); });
}

const char* xiyi_translator_warnings(const xiyi_translator* translator) {
  return translator != nullptr ? translator->warnings.c_str() : "";
}

void xiyi_translator_free(xiyi_translator* translator) { delete translator; }

xiyi_error* xiyi_translate(xiyi_translator* translator, const char* text, size_t text_size,
                           const char* options, xiyi_translation** out) {
  return xiyi_translate_with_glossary(translator, nullptr, text, text_size, options, out);
}

xiyi_error* xiyi_glossary_from_file(const char* path, const char* source, const char* target,
                                    xiyi_glossary** out) {
  return api::Guarded(out, [&] {
    return xiyi_glossary{xiyi::Glossary::FromFile(api::Given(path, "path"), api::OrEmpty(source),
                                                  api::OrEmpty(target))};
  });
}

xiyi_error* xiyi_glossary_from_json(const char* json, const char* source, const char* target,
                                    xiyi_glossary** out) {
  return api::Guarded(out, [&] {
    return xiyi_glossary{service::GlossaryFromJson(api::Given(json, "json"), api::OrEmpty(source),
                                                   api::OrEmpty(target))};
  });
}

void xiyi_glossary_free(xiyi_glossary* glossary) { delete glossary; }

xiyi_error* xiyi_translate_with_glossary(xiyi_translator* translator, const xiyi_glossary* glossary,
                                         const char* text, size_t text_size, const char* options,
                                         xiyi_translation** out) {
  return api::GuardedTranslation(out, [&]() -> xiyi_translation::Made {
    const service::Texts source{std::string(api::TextOf(text, text_size))};
    const service::TranslationCall call{
        source, api::Under(service::TranslationOptionsFromJson(api::ObjectOr(options)), glossary)};
    return {std::move(api::Given(translator, "translator")->service->Run(call).each[0]),
            [source](const xiyi::Translation& made) {
              return service::TranslationJson(made, source[0]);
            }};
  });
}

xiyi_error* xiyi_translate_file(xiyi_translator* translator, const xiyi_glossary* glossary,
                                const char* name, const char* bytes, size_t size,
                                const char* options, xiyi_translation** out) {
  return api::GuardedTranslation(out, [&]() -> xiyi_translation::Made {
    const auto [given, folder] = service::FileArgumentsFromJson(api::ObjectOr(options), false);
    const service::FileCall call{api::Given(name, "name"),
                                 service::Texts::Borrow(api::TextOf(bytes, size)),
                                 api::Under(given, glossary), folder.file};
    xiyi::FileTranslation file = api::Given(translator, "translator")->service->Run(call);
    xiyi::Translation whole;
    whole.text = std::move(file.bytes);
    whole.error = file.error;
    return {std::move(whole), [report = xiyi::FileReport(file)](const xiyi::Translation& /*made*/) {
              return service::FileReportJson(report);
            }};
  });
}

xiyi_error* xiyi_translate_folder(xiyi_translator* translator, const xiyi_glossary* glossary,
                                  const char* input, const char* output, const char* options,
                                  xiyi_translation** out) {
  return api::GuardedTranslation(out, [&]() -> xiyi_translation::Made {
    const auto [given, folder] = service::FileArgumentsFromJson(api::ObjectOr(options), true);
    const std::vector<xiyi::FolderEntry> entries = service::TranslateFolder(
        *api::Given(translator, "translator")->service, api::Given(input, "input"),
        api::Given(output, "output"), api::Under(given, glossary), folder);
    xiyi::Translation whole;
    whole.error = service::FolderError(entries);
    return {std::move(whole),
            [entries](const xiyi::Translation& /*made*/) { return service::FolderJson(entries); }};
  });
}

const xiyi_translation* xiyi_error_translation(const xiyi_error* error) {
  return error != nullptr ? error->translation.get() : nullptr;
}

const char* xiyi_translation_text(const xiyi_translation* translation, size_t* size) {
  if (size != nullptr)
    *size = translation != nullptr ? translation->made.translation.text.size() : 0;
  return translation != nullptr ? translation->made.translation.text.c_str() : "";
}

const char* xiyi_translation_json(const xiyi_translation* translation) {
  if (translation == nullptr) return "";
  const xiyi_translation::Made& made = translation->made;
  return translation->json.Get([&] { return made.to_json(made.translation); });
}

void xiyi_translation_free(xiyi_translation* translation) { delete translation; }
