#include "call.h"

#include <sys/eventfd.h>

#include <cerrno>
#include <cstring>
#include <thread>
#include <utility>

#include "base/error.h"
#include "service/folder_translation.h"
#include "service/writers.h"

namespace xiyi::python {
namespace {

using service::Analyses;
using service::PredictionJob;
using service::TaskSpec;
using service::Texts;

FlatResults Flattened(std::vector<ExtractionResult> results) {
  FlatResults flat;
  flat.reserve(results.size());
  for (ExtractionResult& result : results) {
    flat.emplace_back(std::move(result.type), result.start_char, result.end_char, result.confidence,
                      result.parent);
  }
  return flat;
}

Mailbox::Answer AnswerOf(Analyses analyses, bool flat) {
  if (analyses.outcomes.empty()) return analyses.error.value();
  for (const Outcome& outcome : analyses.outcomes) {
    if (outcome.error) return *outcome.error;
  }
  if (!flat) {
    return service::WithReading(service::AnswersJson(analyses, 0, false), analyses.tasks[0]);
  }
  Outcome& outcome = analyses.outcomes[0];
  const Task& task = analyses.tasks[0].task;
  FlatOutcome made{Flattened(std::exchange(outcome.results, {})),
                   service::OutcomeJson(outcome, task)};
  return Mailbox::Answer(std::in_place_type<FlatOutcome>, std::move(made));
}

Mailbox::Answer AnswerOf(service::Predictions predictions) {
  if (predictions.each.empty()) return predictions.error.value();
  Prediction& one = predictions.each[0];
  if (one.error) return *one.error;
  Predicted made{one.score, one.tokens, one.tokens_cut};
  if (predictions.job == PredictionJob::kEmbed) {
    made.value = std::move(one.embedding);
  } else if (predictions.job != PredictionJob::kRerank) {
    made.value = Flattened(std::move(one.results));
  }
  return Mailbox::Answer(std::in_place_type<Predicted>, std::move(made));
}

Mailbox::Answer AnswerOf(service::Translations translations) {
  Translation& made = translations.each[0];
  if (!service::HasText(made)) return *made.error;
  OrderedJson notes = service::NotesJson(made, translations.texts[0].value());
  return Translated{std::move(made), std::move(notes)};
}

class AnalyzerCall : public Call {
 public:
  AnalyzerCall(std::shared_ptr<service::AnalysisService> analyzer,
               const std::variant<Task, std::string>& task, Options options, bool flat)
      : analyzer_(std::move(analyzer)), options_(std::move(options)), flat_(flat) {
    options_.cancelled = cancelled_;
    if (const auto* description = std::get_if<std::string>(&task)) {
      *task_ = TaskSpec{TaskSpec::Form::kDescription, *description};
    } else if (options_.adapter.empty() && options_.examples.empty() &&
               options_.save_examples.empty()) {
      *task_ = analyzer_->Bind(std::get<Task>(task), options_);
    } else {
      // The service binds a spec on its own threads, which is where files must be read.
      *task_ = TaskSpec{.form = TaskSpec::Form::kCompiled, .compiled = std::get<Task>(task)};
    }
  }

  void Bind(const Receiver& receiver) override {
    if (!std::holds_alternative<TaskSpec>(*task_)) return Call::Bind(receiver);
    analyzer_->Submit({Texts(), *task_, options_}, [task = task_, receiver](Analyses bound) {
      // After a deadline the spec stays unbound, and each text fails with that deadline.
      if (bound.error && !service::EndsCall(*bound.error)) return receiver(*bound.error);
      if (bound.error) return receiver(OrderedJson::array());
      OrderedJson warnings = bound.tasks[0].faults;
      *task = std::move(bound.tasks);
      receiver(std::move(warnings));
    });
  }

  void Submit(Input input, const Receiver& receiver) const override {
    analyzer_->Submit({Texts(std::move(input.text)), *task_, options_},
                      [receiver, flat = flat_](Analyses analyses) {
                        receiver(AnswerOf(std::move(analyses), flat));
                      });
  }

  std::vector<std::string> Warnings() const override {
    // A compiled task that saves its answers is bound as a spec.
    const auto* bound = std::get_if<std::vector<service::BoundTask>>(task_.get());
    const bool saves = bound != nullptr && !bound->front().options.save_examples.empty();
    return saves ? analyzer_->SavingFailures() : std::vector<std::string>();
  }

 private:
  using SpecOrBound = decltype(service::AnalysisCall::task);

  std::shared_ptr<service::AnalysisService> analyzer_;
  std::shared_ptr<SpecOrBound> task_ = MakeForThisProcess<SpecOrBound>();
  Options options_;
  bool flat_;
};

class MaskCall : public Call {
 public:
  MaskCall(std::shared_ptr<service::AnalysisService> analyzer, MaskOptions options)
      : analyzer_(std::move(analyzer)), options_(std::move(options)) {
    options_.cancelled = cancelled_;
  }

  void Submit(Input input, const Receiver& receiver) const override {
    const service::Masking masking{Texts(std::move(input.text)), options_};
    analyzer_->Submit(masking.CallFor(*analyzer_), [masking, receiver](const Analyses& analyses) {
      const Masked masked = masking.Of(analyses, 0);
      masked.error ? receiver(*masked.error) : receiver(service::MaskedJson(masked));
    });
  }

 private:
  std::shared_ptr<service::AnalysisService> analyzer_;
  MaskOptions options_;
};

class PredictorCall : public Call {
 public:
  PredictorCall(std::shared_ptr<service::PredictionService> predictor, PredictionJob job,
                PredictOptions options)
      : predictor_(std::move(predictor)), job_(job), options_(std::move(options)) {
    predictor_->Validate(job_, options_);
    options_.cancelled = cancelled_;
  }

  void Submit(Input input, const Receiver& receiver) const override {
    service::PredictionCall call{
        .job = job_, .texts = Texts(std::move(input.text)), .options = options_};
    if (input.other && job_ == PredictionJob::kRerank) {
      call.query = std::move(*input.other);
    } else if (input.other) {
      call.pairs = Texts(std::move(*input.other));
    }
    predictor_->Submit(std::move(call), [receiver](service::Predictions made) {
      receiver(AnswerOf(std::move(made)));
    });
  }

 private:
  std::shared_ptr<service::PredictionService> predictor_;
  PredictionJob job_;
  PredictOptions options_;
};

class TranslatorCall : public Call {
 public:
  TranslatorCall(std::shared_ptr<service::TranslationService> translator,
                 TranslationOptions options)
      : translator_(std::move(translator)), options_(std::move(options)) {
    options_.cancelled = cancelled_;
  }

  void Submit(Input input, const Receiver& receiver) const override {
    translator_->Submit(
        {Texts(std::move(input.text)), options_},
        [receiver](service::Translations made) { receiver(AnswerOf(std::move(made))); });
  }

 private:
  std::shared_ptr<service::TranslationService> translator_;
  TranslationOptions options_;
};

class OneFileCall : public Call {
 public:
  OneFileCall(std::shared_ptr<service::TranslationService> translator, std::string bytes,
              service::FileArguments arguments)
      : translator_(std::move(translator)),
        call_{{}, Texts(std::move(bytes)), std::move(arguments.options), arguments.folder.file} {
    call_.options.cancelled = cancelled_;
  }

  void Submit(Input input, const Receiver& receiver) const override {
    service::FileCall call = call_;
    call.name = std::move(input.text);
    translator_->Submit(std::move(call), [receiver](FileTranslation made) {
      if (!service::HasText(made)) return receiver(*made.error);
      receiver(TranslatedFile{std::move(made.bytes), service::FileReportJson(made)});
    });
  }

 private:
  std::shared_ptr<service::TranslationService> translator_;
  service::FileCall call_;
};

class FolderCall : public Call {
 public:
  FolderCall(std::shared_ptr<service::TranslationService> translator,
             service::FileArguments arguments)
      : translator_(std::move(translator)), arguments_(std::move(arguments)) {
    arguments_.options.cancelled = cancelled_;
  }

  void Submit(Input input, const Receiver& receiver) const override {
    thread_ = MakeForThisProcess<std::jthread>([this, input = std::move(input), receiver] {
      try {
        receiver(service::FolderJson(service::TranslateFolder(
            *translator_, input.text, input.other.value(), arguments_.options, arguments_.folder)));
      } catch (...) {
        receiver(CurrentError());
      }
    });
  }

  void Join() override { thread_.reset(); }

 private:
  std::shared_ptr<service::TranslationService> translator_;
  service::FileArguments arguments_;
  mutable std::shared_ptr<std::jthread> thread_;  // Last, so that it ends before what it uses.
};

}  // namespace

Mailbox::Mailbox() : descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (descriptor_ < 0) Fail(ErrorCode::kIo, "cannot open an eventfd: {}", std::strerror(errno));
}

Mailbox::~Mailbox() { close(descriptor_); }

void Mailbox::Post(uint64_t ticket, Answer answer) {
  const MutexLock lock(mutex_);
  answers_.emplace_back(ticket, std::move(answer));
  if (answers_.size() == 1) eventfd_write(descriptor_, 1);
}

Mailbox::Answers Mailbox::Take() {
  const MutexLock lock(mutex_);
  eventfd_t ignored = 0;
  if (!answers_.empty()) eventfd_read(descriptor_, &ignored);
  return std::exchange(answers_, {});
}

std::unique_ptr<Call> NewCall(std::shared_ptr<service::AnalysisService> analyzer,
                              const std::variant<Task, std::string>& task, Options options,
                              bool flat) {
  return std::make_unique<AnalyzerCall>(std::move(analyzer), task, std::move(options), flat);
}

std::unique_ptr<Call> NewCall(std::shared_ptr<service::AnalysisService> analyzer,
                              MaskOptions options) {
  return std::make_unique<MaskCall>(std::move(analyzer), std::move(options));
}

std::unique_ptr<Call> NewCall(std::shared_ptr<service::PredictionService> predictor,
                              PredictionJob job, PredictOptions options) {
  return std::make_unique<PredictorCall>(std::move(predictor), job, std::move(options));
}

std::unique_ptr<Call> NewCall(std::shared_ptr<service::TranslationService> translator,
                              TranslationOptions options) {
  return std::make_unique<TranslatorCall>(std::move(translator), std::move(options));
}

std::unique_ptr<Call> NewFileCall(std::shared_ptr<service::TranslationService> translator,
                                  std::string bytes, service::FileArguments arguments) {
  return std::make_unique<OneFileCall>(std::move(translator), std::move(bytes),
                                       std::move(arguments));
}

std::unique_ptr<Call> NewFolderCall(std::shared_ptr<service::TranslationService> translator,
                                    service::FileArguments arguments) {
  return std::make_unique<FolderCall>(std::move(translator), std::move(arguments));
}

}  // namespace xiyi::python
