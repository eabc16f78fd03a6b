#include "analysis/rivals.h"

#include <algorithm>

#include "analysis/types/value_types.h"

namespace xiyi::analysis {
namespace {

// A claim loses this many times its distance from its rival.
constexpr float kLossPerLogit = 4;
// What is left of a claim on an identifier that is another label's.
constexpr float kBeatenLogit = -2;

bool IsWhen(const Label& label) {
  return label.type == ValueType::kDate || label.type == ValueType::kTime;
}

bool IsPhone(const Label& label) {
  return label.type == ValueType::kMobile || label.type == ValueType::kPhone;
}

struct Contender {
  Claim* claim;
  Rivalry rivalry;
  float logit;  // Before any loss.
};

// Whether `strong` takes the span of `weak` outright.
bool TakesOutright(const Contender& strong, const Contender& weak) {
  if (strong.rivalry != Rivalry::kForItsCharacters) {
    return weak.rivalry == Rivalry::kForItsCharacters && strong.claim->span == weak.claim->span;
  }
  const Span outer = strong.claim->span;
  const Span inner = weak.claim->span;
  return weak.rivalry == Rivalry::kForItsCharacters ||
         (outer.begin <= inner.begin && inner.end <= outer.end);
}

void Weigh(const Contender& strong, const Contender& weak) {
  const Label& winner = *strong.claim->label;
  const Label& loser = *weak.claim->label;
  if (&winner == &loser) return;
  // 收件人电话 and 电话 are both right, as a role and its type.
  const bool alike = winner.type == loser.type || (IsPhone(winner) && IsPhone(loser));
  if (alike && winner.type != ValueType::kText && winner.type < ValueType::kPattern &&
      NamesOnlyItsType(winner) != NamesOnlyItsType(loser)) {
    return;
  }
  // A date and a time may both be read from one span.
  if (winner.type != loser.type && IsWhen(winner) && IsWhen(loser)) return;
  float& logit = weak.claim->logit;
  if (TakesOutright(strong, weak)) {
    logit = std::min(logit, kBeatenLogit);
  } else if (strong.claim->span == weak.claim->span) {
    logit = std::min(logit, weak.logit - kLossPerLogit * (strong.logit - weak.logit));
  }
}

}  // namespace

void WeighRivals(std::vector<Claim>& claims, const std::function<Rivalry(const Label&)>& rivalry) {
  std::vector<Contender> contenders;
  for (Claim& claim : claims) {
    const Rivalry kind = rivalry(*claim.label);
    if (kind != Rivalry::kNone) contenders.push_back({&claim, kind, claim.logit});
  }
  std::ranges::stable_sort(contenders, {}, [](const Contender& one) { return one.claim->span; });
  for (auto first = contenders.begin(); first != contenders.end(); ++first) {
    for (auto second = first + 1;
         second != contenders.end() && second->claim->span.begin < first->claim->span.end;
         ++second) {
      first->logit >= second->logit ? Weigh(*first, *second) : Weigh(*second, *first);
    }
  }
}

}  // namespace xiyi::analysis
