#include "call.h"

#include "base/json.h"
#include "translation/notes.h"

namespace xiyi::python {
namespace {

// An engine refuses a text on the thread that submits it, and before Submit returns.
thread_local bool* refused = nullptr;

Mailbox::Content ContentOf(Outcome outcome) {
  if (outcome.error) return *outcome.error;
  Mailbox::Found found;
  found.reserve(outcome.results.size());
  for (ExtractionResult& result : outcome.results) {
    found.emplace_back(std::move(result.type), result.start_char, result.end_char,
                       result.confidence, result.parent);
  }
  return found;
}

}  // namespace

Call::Call(std::shared_ptr<SemanticAnalyzer> analyzer, Task task, Options options)
    : deadline_(options.deadline) {
  analyzer->Validate(task, options);
  options.cancelled = cancelled_;
  submit_ = [analyzer = std::move(analyzer), task = std::move(task), options = std::move(options)](
                std::string text, Done done) {
    analyzer->Submit(std::move(text), task, options, [done = std::move(done)](Outcome outcome) {
      done(ContentOf(std::move(outcome)));
    });
  };
}

Call::Call(std::shared_ptr<Translator> translator, TranslationOptions options)
    : deadline_(options.deadline) {
  options = translator->Prepare(options);
  options.cancelled = cancelled_;
  submit_ = [translator = std::move(translator), options = std::move(options)](
                const std::string& text, Done done) {
    translator->Submit(text, options, [text, done = std::move(done)](const Translation& made) {
      if (made.error && made.error->code() != ErrorCode::kIncomplete) return done(*made.error);
      done(ToJsonLine(translation::TranslationJson(made, text)));
    });
  };
}

bool Call::Submit(const std::shared_ptr<Mailbox>& mailbox, uint64_t ticket,
                  std::string text) const {
  if (deadline_ && std::chrono::steady_clock::now() >= *deadline_) {
    mailbox->Post(ticket, Error(ErrorCode::kDeadlineExceeded, "the deadline passed"));
    return true;
  }
  bool full = false;
  const auto forget = [](bool* /*flag*/) { refused = nullptr; };
  const std::unique_ptr<bool, decltype(forget)> listening(refused = &full, forget);
  submit_(std::move(text), [mailbox, ticket](Mailbox::Content content) {
    const Error* error = std::get_if<Error>(&content);
    if (refused != nullptr && error != nullptr && error->code() == ErrorCode::kOverloaded) {
      *refused = true;
    } else {
      mailbox->Post(ticket, std::move(content));
    }
  });
  return !full;
}

}  // namespace xiyi::python
