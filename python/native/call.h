#pragma once

#include <unistd.h>

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "base/json.h"
#include "base/mutex.h"
#include "service/analysis.h"
#include "service/file_report.h"
#include "service/masking.h"
#include "service/prediction.h"
#include "service/translation.h"

// The part of a Python call that runs without the GIL.
namespace xiyi::python {

// A child of fork has none of a service's threads, and would wait for them for ever if it destroyed
// its copy. So only the process that made the value destroys it.
template <typename Value, typename... Arguments>
std::shared_ptr<Value> MakeForThisProcess(Arguments&&... arguments) {
  return {new Value(std::forward<Arguments>(arguments)...), [maker = getpid()](Value* value) {
            if (getpid() == maker) delete value;
          }};
}

// Unrounded: type, start and end in code points, confidence, parent.
using FlatResults = std::vector<std::tuple<std::string, size_t, size_t, float, int>>;

struct FlatOutcome {
  FlatResults results;
  OrderedJson others;  // The rest of the outcome's JSON.
};

struct Predicted {
  std::variant<FlatResults, std::vector<float>, float> value;  // Results, an embedding or a score.
  size_t tokens;
  size_t tokens_cut;
};

struct Translated {
  Translation translation;
  OrderedJson notes;  // With offsets in code points.
};

struct TranslatedFile {
  std::string bytes;
  OrderedJson report;
};

// Where workers leave answers for Python, so that they never need the GIL. Python waits on the
// descriptor, and so Ctrl-C and event loops work as they do for any file.
class Mailbox {
 public:
  // The JSON is an outcome, or when a task has been bound an array of warnings.
  using Answer =
      std::variant<OrderedJson, FlatOutcome, Predicted, Translated, TranslatedFile, Error>;
  using Answers = std::vector<std::pair<uint64_t, Answer>>;

  Mailbox();
  ~Mailbox();
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;

  // Readable while there are answers.
  int descriptor() const { return descriptor_; }

  void Post(uint64_t ticket, Answer answer);
  Answers Take();

 private:
  const int descriptor_;
  Mutex mutex_;
  Answers answers_ XIYI_GUARDED_BY(mutex_);
};

// Where one answer goes.
struct Receiver {
  void operator()(Mailbox::Answer answer) const { mailbox->Post(ticket, std::move(answer)); }

  std::shared_ptr<Mailbox> mailbox;
  uint64_t ticket;
};

struct Input {
  std::string text;
  // The second text of a pair to classify, the query to rank by, or a folder's output.
  std::optional<std::string> other;
};

// Any number of texts with the same options, and so with one deadline. No method waits: a text that
// finds the queue full waits there, and each method's receiver gets one answer.
class Call {
 public:
  virtual ~Call() = default;

  // Compiles the task and loads its adapter and examples, if that remains to be done. Texts may
  // follow once the answer has come. It is an error if no text could run.
  virtual void Bind(const Receiver& receiver) { receiver(OrderedJson::array()); }
  virtual void Submit(Input input, const Receiver& receiver) const = 0;
  // What went wrong without failing a text. Ask once all have been answered.
  virtual std::vector<std::string> Warnings() const { return {}; }
  // Waits until nothing of a cancelled call touches the caller's files.
  virtual void Join() {}
  void Cancel() { *cancelled_ = true; }

 protected:
  std::shared_ptr<std::atomic<bool>> cancelled_ = std::make_shared<std::atomic<bool>>();
};

// A string is a description or a task's name.
std::unique_ptr<Call> NewCall(std::shared_ptr<service::AnalysisService> analyzer,
                              const std::variant<Task, std::string>& task, Options options,
                              bool flat);
std::unique_ptr<Call> NewCall(std::shared_ptr<service::AnalysisService> analyzer,
                              MaskOptions options);
// Throws if no text could run so.
std::unique_ptr<Call> NewCall(std::shared_ptr<service::PredictionService> predictor,
                              service::PredictionJob job, PredictOptions options);
// The options must have been prepared.
std::unique_ptr<Call> NewCall(std::shared_ptr<service::TranslationService> translator,
                              TranslationOptions options);
// Its one text is the name of the file that has these bytes.
std::unique_ptr<Call> NewFileCall(std::shared_ptr<service::TranslationService> translator,
                                  std::string bytes, service::FileArguments arguments);
// Its one text is a folder's path.
std::unique_ptr<Call> NewFolderCall(std::shared_ptr<service::TranslationService> translator,
                                    service::FileArguments arguments);

}  // namespace xiyi::python
