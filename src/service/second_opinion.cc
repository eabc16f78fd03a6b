#include "service/second_opinion.h"

#include <algorithm>

#include "analysis/engine.h"
#include "analysis/learning/learner.h"
#include "analysis/masking/replacement.h"
#include "analysis/opinion/answer.h"
#include "analysis/opinion/doubt.h"
#include "analysis/opinion/question.h"
#include "base/error.h"
#include "models/model.h"
#include "runtime/generation/upstream_generator.h"
#include "service/executor.h"
#include "service/saved_examples.h"
#include "service/upstream_spans.h"

namespace xiyi::service {
namespace {

constexpr size_t kQuestionsAtOnce = 16;
// About 32,000 Chinese characters.
constexpr size_t kLongestQuestionText = 96'000;
constexpr std::string_view kNotYetAsked = "the upstream has not been asked";

// The front ends spell these settings differently.
constexpr generation::UpstreamAdvice kOpinionAdvice{
    .stalled = "",
    .unauthorized = "check its key",
    .not_found = "check the URL and the model's name"};

thread_local const void* current_opinion_client = nullptr;

Outcome Marked(Outcome outcome, bool doubtful) {
  if (outcome.error || outcome.answered_by == Answerer::kExample) return outcome;
  outcome.answered_by = Answerer::kModel;
  if (doubtful) outcome.unconfirmed = kNotYetAsked;
  return outcome;
}

// Most servers refuse a prompt that is longer than their context, but some drop part of it. They
// then count far fewer tokens than it has, or just as many as a context of a round size holds.
bool SeemsCutShort(size_t counted, size_t estimated) {
  constexpr size_t kRoundContext = 2048;
  if (estimated <= kRoundContext || counted == 0 || counted >= estimated) return false;
  return counted < estimated / 4 || (counted + 1) % kRoundContext <= 1;
}

// Own answers must reach the caller before the deadline, at which a server or its client gives up.
CallContext WithTimeToReply(CallContext context) {
  constexpr Clock::duration kLeast = std::chrono::milliseconds(50);
  constexpr Clock::duration kMost = std::chrono::seconds(1);
  if (context.deadline)
    *context.deadline -= std::clamp((*context.deadline - Clock::now()) / 10, kLeast, kMost);
  return context;
}

std::string ReasonOf(const Error& error) {
  if (error.code() != ErrorCode::kDeadlineExceeded) return error.what();
  return "the upstream did not answer in time for the deadline";
}

}  // namespace

class SecondOpinion::Client {
 public:
  Client(const Config& config, analysis::Engine& engine,
         std::function<void(const std::string&)> log)
      : engine_(engine),
        files_(std::move(log)),
        generator_(generation::OptionalUpstream{config.upstream, config.upstream_key,
                                                config.upstream_model, kQuestionsAtOnce,
                                                kOpinionAdvice}),
        admission_({config.queue_capacity, 0}, "too many texts are waiting for the upstream") {}

  ~Client() { Close(); }

  // The executor and the generator call each other, so both stop before either is destroyed.
  void Close() {
    admission_.Close();
    generator_.Close();
    admission_.Drain();
    executor_.Finish();
  }

  SavedExamples& files() { return files_; }

  void Confirm(Analyses& analyses, std::vector<size_t> items, const CallContext& context,
               WhenFull when_full, std::function<void(std::optional<Error>)> done) {
    const size_t count = items.size();
    const auto start = [=, this, &analyses,
                        items = std::make_shared<std::vector<size_t>>(std::move(items))](
                           size_t i, const Admission::Finish& finish) {
      const size_t item = (*items)[i];
      const size_t tasks = analyses.tasks.size();
      const Question question{analyses.texts[item / tasks].value_or(""),
                              analyses.tasks[item % tasks], analyses.outcomes[item], finish};
      Post(question, [=, this] { Ask(question, context); });
    };
    admission_.Run({context, when_full, count, kQuestionsAtOnce, 0, start, std::move(done)});
  }

 private:
  struct Question {
    std::string_view text;
    const BoundTask& task;
    Outcome& outcome;
    Admission::Finish finish;
  };

  // What is sent about a question.
  struct Material {
    std::vector<NearExample> nearest;
    // With `mask_upstream`: what was found in the text, and the text without it.
    std::vector<masking::Finding> findings{};
    std::optional<Masked> masked{};

    std::string_view TextOf(const Question& question) const {
      return masked ? std::string_view(masked->text) : question.text;
    }
  };
  using SharedMaterial = std::shared_ptr<Material>;

  // Off the analyzer's workers and the generator's thread. If `step` throws, the question ends.
  void Post(const Question& question, std::function<void()> step) {
    executor_.Post(0, [this, question, step = std::move(step)] {
      current_opinion_client = this;
      try {
        step();
      } catch (...) {
        const Error error = CurrentError();
        if (!EndsCall(error)) question.outcome.unconfirmed = error.what();
        question.finish(EndsCall(error) ? std::optional(error) : std::nullopt);
      }
    });
  }

  void Ask(const Question& question, const CallContext& context) {
    context.Check();
    const auto& [text, task, outcome, finish] = question;
    if (text.size() > kLongestQuestionText) {
      Fail(ErrorCode::kLimitExceeded, "the text has {} bytes; the limit for the upstream is {}",
           text.size(), kLongestQuestionText);
    }
    const auto material = std::make_shared<Material>();
    if (task.learner) material->nearest = task.learner->Nearest(text, opinion::kExamplesInAPrompt);
    task.options.mask_upstream ? MaskAndSend(question, context, material, 0)
                               : Send(question, context, material);
  }

  // Masks the examples from `next` on, and then the text. If one fails, nothing is sent.
  void MaskAndSend(const Question& question, const CallContext& context,
                   const SharedMaterial& material, size_t next) {
    const bool is_example = next < material->nearest.size();
    const std::string_view text =
        is_example ? std::string_view(material->nearest[next].example.text) : question.text;
    const auto replace = [=, this](const Outcome& found) {
      if (found.error) {
        Fail(found.error->code(), "nothing was sent, since masking failed: {}",
             found.error->what());
      }
      material->findings = masking::Detect(text, found.results, {});
      material->masked = masking::Replace(text, material->findings, MaskStyle::kPseudonym);
      if (!is_example) return Send(question, context, material);
      material->nearest[next].example.text = material->masked->text;
      MaskAndSend(question, context, material, next + 1);
    };
    engine_.Submit(engine_.model(), text, masking::ModelTask(), masking::ModelOptions({}), context,
                   [this, question, replace](Outcome found) {
                     Post(question, std::bind_front(replace, std::move(found)));
                   });
  }

  void Send(const Question& question, const CallContext& context, const SharedMaterial& material) {
    generation::Request request =
        opinion::QuestionFor(question.task.task, material->nearest, material->TextOf(question));
    request.context = context;
    size_t tokens = 0;
    for (const generation::Message& message : request.messages) {
      tokens += generator_.CountTokens(message.content);
    }
    generator_.Submit(std::move(request), [=, this](generation::Reply reply) {
      Post(question,
           [=, this, reply = std::move(reply)] { Read(question, *material, reply, tokens); });
    });
  }

  void Read(const Question& question, const Material& material, const generation::Reply& reply,
            size_t estimated_tokens) {
    const auto& [text, task, outcome, finish] = question;
    if (reply.error) throw Error(*reply.error);
    if (reply.finish == generation::Finish::kLength) opinion::FailAnswer("was cut off");
    if (SeemsCutShort(reply.prompt_tokens, estimated_tokens)) {
      Fail(ErrorCode::kLimitExceeded,
           "the upstream read {} tokens, and so seems to have dropped part of the text; give it a "
           "longer context",
           reply.prompt_tokens);
    }
    const Options& options = task.options;
    const auto read = [&](size_t top) {
      opinion::Answer answer =
          opinion::ReadAnswer(reply.text, question.task.task, material.TextOf(question), top);
      if (material.masked) {
        answer.results = masking::Restore(std::move(answer.results), question.text,
                                          material.findings, *material.masked);
      }
      return answer;
    };
    opinion::Answer answer = read(0);
    if (answer.whole && !options.save_examples.empty()) {
      files_.Add(options.save_examples, task.task.kind(), text, answer.results);
    }
    if (options.top > 0) answer = read(options.top);
    CompleteSpans(answer.results, text, task);
    outcome.results = std::move(answer.results);
    outcome.answered_by = Answerer::kUpstream;
    outcome.unconfirmed.clear();
    finish(std::nullopt);
  }

  analysis::Engine& engine_;
  SavedExamples files_;
  Executor executor_{2};
  generation::UpstreamGenerator generator_;
  Admission admission_;
};

SecondOpinion::SecondOpinion(const Config& config, analysis::Engine& engine,
                             std::function<void(const std::string&)> log) {
  if (!config.upstream.empty()) {
    client_ = std::make_unique<Client>(config, engine, std::move(log));
  } else if (!config.upstream_model.empty()) {
    Invalid("upstream_model needs an upstream");
  }
}

SecondOpinion::~SecondOpinion() = default;

void SecondOpinion::Check(const Options& options) const {
  const bool asks = options.ask_below.value_or(0) > 0;
  if (asks && options.rex_compatible) {
    Invalid("RexUniNLU's format cannot say who answered, so it cannot go with ask_below");
  }
  if (asks && !options.speaker.empty()) {
    Invalid("an upstream answers for all speakers, so speaker cannot go with ask_below");
  }
  if (client_ || (!asks && options.save_examples.empty())) return;
  Invalid("{} needs a second opinion's URL: the setting upstream, or a server's --opinion-upstream",
          asks ? "ask_below" : "save_examples");
}

void SecondOpinion::Prepare(const Task& task, const Options& options) const {
  Check(options);
  if (!options.save_examples.empty()) client_->files().Check(options.save_examples, task.kind());
}

void SecondOpinion::Screen(std::string_view text, const BoundTask& task, const Analyse& analyse,
                           const Record& record) {
  const auto answer = [&task, analyse, record](bool doubtful) {
    analyse(task.options, [=](Outcome outcome) { record(Marked(std::move(outcome), doubtful)); });
  };
  const float ask_below = task.options.ask_below.value_or(0);
  if (ask_below == 0 || text::Trim(text).empty()) return answer(false);
  if (ask_below == 1) return answer(true);

  const opinion::Doubt doubt(task.task, task.options);
  Options probing = task.options;
  probing.threshold = doubt.probe_threshold();
  const bool differs = probing.threshold != task.options.threshold;
  // RexUniNLU chooses classes by other rules once there is a threshold.
  const bool is_rex = std::holds_alternative<models::RexModel>(task.model->weights);
  analyse(probing, [=](Outcome probe) {
    // A lower threshold may find more spans than the limits allow.
    if (probe.error && probe.error->code() == ErrorCode::kLimitExceeded) return answer(true);
    if (probe.error) return record(std::move(probe));
    const bool doubtful = doubt.IsDoubtful(probe.results);
    if (differs && (doubtful || is_rex || !doubt.IsAnswer(probe.results))) return answer(doubtful);
    record(Marked(std::move(probe), doubtful));
  });
}

void SecondOpinion::Confirm(Analyses& analyses, const CallContext& context, WhenFull when_full,
                            std::optional<Error> error,
                            std::function<void(std::optional<Error>)> done) {
  std::vector<size_t> items;
  for (size_t i = 0; client_ && i < analyses.outcomes.size(); ++i) {
    if (!analyses.outcomes[i].unconfirmed.empty()) items.push_back(i);
  }
  if (items.empty()) return done(std::move(error));

  const auto conclude = [&analyses, error,
                         done = std::move(done)](const std::optional<Error>& ended) {
    const bool cancelled = ended && ended->code() == ErrorCode::kCancelled;
    for (Outcome& outcome : analyses.outcomes) {
      if (!ended || outcome.unconfirmed != kNotYetAsked) continue;
      outcome.unconfirmed = ReasonOf(*ended);
      if (cancelled) outcome = {{}, ended};
    }
    done(cancelled ? ended : error);
  };
  if (error) return conclude(error);
  client_->Confirm(analyses, std::move(items), WithTimeToReply(context), when_full, conclude);
}

void SecondOpinion::Close() {
  if (client_) client_->Close();
}

bool SecondOpinion::OnOwnThread() const {
  return client_ && current_opinion_client == client_.get();
}

std::vector<std::string> SecondOpinion::SavingFailures() const {
  return client_ ? client_->files().Failures() : std::vector<std::string>();
}

}  // namespace xiyi::service
