// A user's text, for the recognisers of typed values and the reader of transcripts.
#include "analysis/identifiers/identifiers.h"
#include "analysis/quantities/quantities.h"
#include "files/transcripts/turns.h"
#include "fuzz/fuzz.h"

namespace {

void RequireInOrder(const auto& found, std::string_view text) {
  size_t end = 0;
  for (const auto& one : found) {
    xiyi::fuzz::Require(end <= one.span.begin && one.span.begin < one.span.end &&
                        one.span.end <= text.size());
    end = one.span.end;
  }
}

}  // namespace

void xiyi::fuzz::Try(std::string_view bytes) {
  using namespace analysis;
  const quantities::Today today = std::chrono::year(2024) / 2 / 29;
  for (const ValueType type :
       {ValueType::kAmount, ValueType::kNumber, ValueType::kDate, ValueType::kTime}) {
    RequireInOrder(quantities::Find(type, bytes, today), bytes);
    RequireInOrder(quantities::Find(type, bytes, {}), bytes);
  }
  for (const ValueType type : {ValueType::kMobile, ValueType::kPhone, ValueType::kIdNumber,
                               ValueType::kBankCard, ValueType::kEmail, ValueType::kUrl,
                               ValueType::kPlate, ValueType::kCreditCode, ValueType::kCode}) {
    RequireInOrder(identifiers::Find(type, bytes), bytes);
    RequireInOrder(identifiers::Find(type, bytes, identifiers::Checking::kLenient), bytes);
  }
  for (auto [speaker, time, spans] : transcripts::ReadTurns(bytes)) {
    spans.insert(spans.end(), {speaker, time});
    for (const text::Span span : spans) Require(span.begin <= span.end && span.end <= bytes.size());
  }
  const quantities::Today read = quantities::ReadToday(bytes);
  Require(!read || read->ok());
}
