#include "xiyi/translator.h"

#include "base/error.h"
#include "service/folder_translation.h"
#include "service/translation.h"

namespace xiyi {
namespace {

using service::Texts;

service::TranslationCall CallFor(Texts texts, TranslationOptions options,
                                 service::WhenFull when_full) {
  const auto on_text = std::exchange(options.on_text, nullptr);
  service::TranslationCall call{std::move(texts), std::move(options), {when_full}};
  if (on_text)
    call.on_text = [on_text](size_t /*index*/, std::string_view piece) { on_text(piece); };
  return call;
}

}  // namespace

IncompleteTranslation::IncompleteTranslation(Translation translation)
    : Error(translation.error.value()),
      translation_(std::make_shared<const Translation>(std::move(translation))) {}

IncompleteFile::IncompleteFile(FileTranslation file)
    : Error(file.error.value()), file_(std::make_shared<const FileTranslation>(std::move(file))) {}

struct Translator::State : service::TranslationService {
  using TranslationService::TranslationService;

  static State& Of(const std::unique_ptr<State>& state) {
    if (!state) Invalid("the translator has been moved from");
    return *state;
  }
};

Translator::Translator(const TranslatorConfig& config) : state_(std::make_unique<State>(config)) {}

Translator::~Translator() = default;
Translator::Translator(Translator&&) noexcept = default;
Translator& Translator::operator=(Translator&&) noexcept = default;

std::vector<Language> Translator::Languages() const { return State::Of(state_).Languages(); }

TranslationOptions Translator::Prepare(const TranslationOptions& options) const {
  return State::Of(state_).Prepare(options);
}

std::string Translator::Translate(std::string_view text, std::string_view target) {
  return Translate(text, TranslationOptions{.target = std::string(target)}).text;
}

Translation Translator::Translate(std::string_view text, const TranslationOptions& options) {
  Translation translation =
      std::move(State::Of(state_)
                    .Run(CallFor(Texts::Borrow(text), Prepare(options), service::WhenFull::kWait))
                    .each[0]);
  if (!translation.error) return translation;
  if (!service::HasText(translation)) throw Error(*translation.error);
  throw IncompleteTranslation(std::move(translation));
}

std::vector<Translation> Translator::TranslateBatch(const std::vector<std::string>& texts,
                                                    const TranslationOptions& options) {
  if (options.on_text && texts.size() > 1) {
    Invalid("on_text cannot tell the texts of a batch apart; Submit each with its own");
  }
  return State::Of(state_)
      .Run(CallFor(Texts::Borrow(texts), Prepare(options), service::WhenFull::kWait))
      .each;
}

FileTranslation Translator::TranslateFile(std::string_view name, std::string_view bytes,
                                          const TranslationOptions& options,
                                          const FileOptions& file) {
  FileTranslation made = State::Of(state_).Run(
      service::FileCall{std::string(name), Texts::Borrow(bytes), options, file});
  if (!made.error) return made;
  if (!service::HasText(made)) throw Error(*made.error);
  throw IncompleteFile(std::move(made));
}

std::vector<FolderEntry> Translator::TranslateFolder(const std::string& input,
                                                     const std::string& output,
                                                     const TranslationOptions& options,
                                                     const FolderOptions& folder) {
  return service::TranslateFolder(State::Of(state_), input, output, options, folder);
}

std::future<Translation> Translator::Submit(std::string text, const TranslationOptions& options) {
  auto [done, future] = service::Promise<Translation>();
  Submit(std::move(text), options, std::move(done));
  return std::move(future);
}

void Translator::Submit(std::string text, const TranslationOptions& options,
                        std::function<void(Translation)> done) {
  const auto finish = [done = std::move(done)](Translation translation) {
    try {
      done(std::move(translation));
    } catch (...) {  // NOLINT(bugprone-empty-catch): it may run on the model's thread.
    }
  };
  try {
    State::Of(state_).Submit(
        CallFor(Texts(std::move(text)), Prepare(options), service::WhenFull::kRefuse),
        [finish](service::Translations made) { finish(std::move(made.each[0])); });
  } catch (const Error& error) {
    Translation failed;
    failed.error = error;
    finish(std::move(failed));
  }
}

}  // namespace xiyi
