#include "analysis/identifiers/identifiers.h"

#include <pthread.h>

#include <unordered_map>

#include "analysis/identifiers/recognisers.h"
#include "analysis/identifiers/user_forms.h"
#include "base/error.h"
#include "base/mutex.h"

namespace xiyi::analysis::identifiers {
namespace {

// By the label's address, since comparing a long list of words would cost more than the search.
class CompiledForms {
 public:
  // Never freed, so that it outlives every task. A fork waits for the lock, so a child finds it
  // free.
  static CompiledForms& OfProcess() {
    static CompiledForms* forms = new CompiledForms;
    [[maybe_unused]] static const int registered = pthread_atfork(Lock, Unlock, Unlock);
    return *forms;
  }

  void Add(const Label* label, std::shared_ptr<const UserForm> form) {
    const MutexLock lock(mutex_);
    forms_[label] = std::move(form);
  }

  // Returns the form, so that it is freed outside the lock.
  std::shared_ptr<const UserForm> Remove(const Label* label) {
    const MutexLock lock(mutex_);
    auto node = forms_.extract(label);
    return node ? std::move(node.mapped()) : nullptr;
  }

  std::shared_ptr<const UserForm> Get(const Label* label) {
    const MutexLock lock(mutex_);
    const auto found = forms_.find(label);
    return found == forms_.end() ? nullptr : found->second;
  }

 private:
  static void Lock() XIYI_ANNOTATE(no_thread_safety_analysis) { OfProcess().mutex_.Lock(); }
  static void Unlock() XIYI_ANNOTATE(no_thread_safety_analysis) { OfProcess().mutex_.Unlock(); }

  Mutex mutex_;
  std::unordered_map<const Label*, std::shared_ptr<const UserForm>> forms_ XIYI_GUARDED_BY(mutex_);
};

std::shared_ptr<const UserForm> CompileForm(const Label& label) {
  return label.pattern.empty() ? CompileWords(label.words) : CompilePattern(label.pattern);
}

}  // namespace

std::vector<Identifier> Find(ValueType type, std::string_view text, Checking checking) {
  const Characters characters(text);
  switch (type) {
    case ValueType::kMobile:
    case ValueType::kPhone:
    case ValueType::kIdNumber:
    case ValueType::kBankCard:
      return FindNumbers(type, characters, checking);
    case ValueType::kEmail:
      return FindEmails(characters, checking);
    case ValueType::kUrl:
      return FindUrls(characters);
    case ValueType::kPlate:
      return FindPlates(characters, checking);
    case ValueType::kCreditCode:
      return FindCreditCodes(characters, checking);
    case ValueType::kCode:
      return FindCodes(characters);
    default:
      Fail(ErrorCode::kInternal, "the type {} is not an identifier's", static_cast<int>(type));
  }
}

std::vector<Identifier> Find(const Label& label, std::string_view text) {
  if (label.pattern.empty() && label.words.empty()) return Find(label.type, text);
  const std::shared_ptr<const UserForm> form = CompiledForms::OfProcess().Get(&label);
  return (form != nullptr ? form : CompileForm(label))->Find(text);
}

CompiledLabel::CompiledLabel(const Label& label) : label_(&label) {
  CompiledForms::OfProcess().Add(label_, CompileForm(label));
}

CompiledLabel::~CompiledLabel() { CompiledForms::OfProcess().Remove(label_); }

}  // namespace xiyi::analysis::identifiers
