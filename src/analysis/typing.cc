#include "analysis/typing.h"

#include <algorithm>
#include <limits>

#include "analysis/identifiers/identifiers.h"
#include "analysis/rivals.h"
#include "analysis/types/value_types.h"

namespace xiyi::analysis {
namespace {

// The logit of a value that the model has said nothing of.
constexpr float kUnclaimed = -3.5F;
// What is added to it for passing its type's checks, and for following its label's name.
constexpr float kCheckedForm = 1;
constexpr float kNamedBefore = 3;
// The least logit of a value whose label asks only for its type.
constexpr float kAnyIdentifier = 3;
constexpr float kAnyQuantity = 0.5F;
// In bytes: how far before a value its label's name may end.
constexpr size_t kLongestGap = 36;

bool IsQuantity(ValueType type) { return type >= ValueType::kAmount && type <= ValueType::kTime; }

// Whether there are no values but those that are recognised.
bool IsClosed(ValueType type) { return !IsQuantity(type) && type != ValueType::kCode; }

bool Holds(Span outer, Span inner) { return outer.begin <= inner.begin && inner.end <= outer.end; }

std::vector<Recognised> Recognise(const Label& label, std::string_view text,
                                  const quantities::Today& today) {
  std::vector<Recognised> found;
  if (IsQuantity(label.type)) {
    for (quantities::Quantity& one : quantities::Find(label.type, text, today)) {
      found.push_back({one.span, std::move(one.value), one.evident});
    }
  } else if (label.type != ValueType::kText) {
    for (identifiers::Identifier& one : identifiers::Find(label, text)) {
      found.push_back({one.span, {std::move(one.value)}});
    }
  }
  return found;
}

std::span<const Recognised> Touching(std::span<const Recognised> all, Span span) {
  const auto first = std::ranges::partition_point(
      all, [&](const Recognised& one) { return one.span.end <= span.begin; });
  const auto end = std::ranges::partition_point(
      all, [&](const Recognised& one) { return one.span.begin < span.end; });
  return {first, std::max(first, end)};
}

// The value of `span`, which touches the recognised `one` and no other.
Value ValueAt(const Recognised& one, Span span, std::string_view text) {
  Value value = one.value;
  if (!value.end.empty() && !Holds(span, one.span)) {
    // One end of a range.
    const bool is_first = span.begin + span.end <= one.span.begin + one.span.end;
    if (!is_first) value.text = value.end;
    value.end.clear();
  }
  // 春节后 is not the day of the festival.
  const std::string_view rest = Span{std::min(span.end, one.span.end), span.end}.In(text);
  return rest.find("后") == rest.npos ? value : Value();
}

// Whether `span` is one of the two ends that a range names, as 5号 is of 3号到5号.
bool IsEndOfRange(const Recognised& one, Span span, std::string_view text) {
  if (one.value.end.empty() || !Holds(one.span, span)) return false;
  const std::string_view before = Span{one.span.begin, span.begin}.In(text);
  const std::string_view after = Span{span.end, one.span.end}.In(text);
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"到", "至", "~", "～", "-", "—", " to "},
      [&](std::string_view link) { return before.ends_with(link) || after.starts_with(link); });
}

// Whether words that have no recognised form may still be the label's, as 节后 is a date.
bool MayStand(const Label& label, std::string_view words) {
  const auto digits = std::ranges::count_if(words, [](char c) { return c >= '0' && c <= '9'; });
  // Already masked, as 138****5678 is.
  if (label.type < ValueType::kCode && digits >= 4 && words.find("**") != words.npos) return true;
  if (label.type == ValueType::kPhone) {
    // An emergency number, or another country's in its groups.
    const bool grouped = words.find_first_of("(-") != words.npos;
    return (digits == 3 && words.size() == 3) || (digits == 10 && grouped);
  }
  if (IsClosed(label.type)) return false;
  if (label.type == ValueType::kCode) {
    return std::ranges::any_of(words, [](unsigned char byte) { return std::isalnum(byte) != 0; });
  }
  if (label.type != ValueType::kDate && label.type != ValueType::kTime) return true;
  // A number's span takes in its unit, which a duration such as 三天 ends with.
  const std::vector numbers = quantities::Find(ValueType::kAmount, words, std::nullopt);
  return numbers.size() != 1 || numbers.front().span.size() != words.size();
}

bool HasAny(std::string_view words, std::initializer_list<std::string_view> marks) {
  return std::ranges::any_of(marks,
                             [&](std::string_view mark) { return words.find(mark) != words.npos; });
}

// An identifier that fails its check is still its label's if that label's name introduces it.
bool IsMistyped(const Claim& claim, std::string_view text) {
  constexpr size_t kShortestIdentifier = 8;
  const std::string_view words = claim.span.In(text);
  if (claim.label->type >= ValueType::kCode || words.size() < kShortestIdentifier ||
      !std::ranges::all_of(words, [](unsigned char byte) { return std::isalnum(byte) != 0; })) {
    return false;
  }
  std::string_view before = text.substr(0, claim.span.begin);
  for (const std::string_view link : {" ", "：", ":", "是", "为"}) {
    if (before.ends_with(link)) before.remove_suffix(link.size());
  }
  return before.ends_with(SpanWording(*claim.label));
}

// Whether the model's span says more than the values that it touches, and is one value itself.
bool StandsWhole(const Label& label, const Claim& claim, std::span<const Recognised> touched,
                 std::string_view text) {
  if (claim.asked || claim.logit <= 0) return false;
  const Recognised& first = touched.front();
  const Span all{first.span.begin, touched.back().span.end};
  const bool says_more = Holds(claim.span, all) && claim.span != first.span;
  if (label.type == ValueType::kCode) {
    // As HT/2024/001 or 京0105民初1234号, but not a list, or a code with words before it.
    return says_more && touched.size() > 1 &&
           !HasAny(claim.span.In(text), {" ", "、", "，", ",", "；", ";", "和", "及", "或", "\n"});
  }
  return IsQuantity(label.type) && touched.size() == 1 &&
         (says_more || (!NamesOnlyItsType(label) && IsEndOfRange(first, claim.span, text)));
}

}  // namespace

bool Typing::Decides(const Label& label) const {
  if (label.type == ValueType::kText || query_.options.rex_compatible) return false;
  if (implied_ == Implied::kDecides || label.type != ImpliedType(label)) return true;
  return implied_ == Implied::kDecidesIdentifiers && IsClosed(label.type);
}

const std::vector<Recognised>& Typing::All(const Label& label) {
  const bool own = label.type == ValueType::kPattern || label.type == ValueType::kWords;
  const auto [entry, added] = recognised_.try_emplace({label.type, own ? &label : nullptr});
  if (added) entry->second = Recognise(label, query_.text, query_.today);
  return entry->second;
}

std::span<const Recognised> Typing::Within(const Label& label, Span region) {
  std::span<const Recognised> found = Touching(All(label), region);
  if (!found.empty() && !Holds(region, found.front().span)) found = found.subspan(1);
  if (!found.empty() && !Holds(region, found.back().span)) found = found.first(found.size() - 1);
  return found;
}

// What speaks for a value beside the model. The one before it ends at `previous_end`.
float Typing::Prior(const Label& label, const Recognised& one, size_t previous_end) {
  const std::string& name = SpanWording(label);
  const size_t reach = std::min(one.span.begin - previous_end, name.size() + kLongestGap);
  const std::string_view before = query_.text.substr(one.span.begin - reach, reach);
  const size_t at = before.rfind(name);
  const std::string_view gap = at == before.npos ? "" : before.substr(at + name.size());
  // Any run of digits is a code, but seldom one that has a stricter form.
  if (label.type == ValueType::kCode && (at == before.npos || text::CountCodePoints(gap) > 2)) {
    for (const ValueType stricter : {ValueType::kPhone, ValueType::kIdNumber}) {
      if (!Touching(All({.name = "", .type = stricter}), one.span).empty()) return -kNamedBefore;
    }
  }
  // In a conversation a value that follows its name may still be taken back.
  if (at != before.npos && one.evident && !query_.in_conversation &&
      !HasAny(gap, {"，", "。", "；", "？", "！", ",", ";", "?", "!", ". ", "\n"})) {
    return kNamedBefore;
  }
  return IsClosed(label.type) ? kCheckedForm : 0;
}

bool Typing::CouldPass(float logit) const { return query_.Passes(Sigmoid(logit + kNamedBefore)); }

void Typing::Settle(const Label& label, std::span<const Claim> claims, Span region, bool top_level,
                    std::vector<Claim>& settled) {
  const std::span<const Recognised> values = Within(label, region);
  const bool wants_all = NamesOnlyItsType(label);
  // For each value: the model's best logit, and whether a claim has it under a span of its own.
  std::vector<float> logits(values.size(), -std::numeric_limits<float>::infinity());
  std::vector<bool> taken(values.size());
  for (const Claim& claim : claims) {
    const std::span<const Recognised> touched = Touching(values, claim.span);
    if (touched.empty()) {
      if (MayStand(label, claim.span.In(query_.text)) || IsMistyped(claim, query_.text)) {
        settled.push_back(claim);
      }
      continue;
    }
    if (StandsWhole(label, claim, touched, query_.text)) {
      settled.push_back(claim);
      settled.back().value = touched.size() == 1 ? ValueAt(touched.front(), claim.span, query_.text)
                                                 : Value{std::string(claim.span.In(query_.text))};
      std::fill_n(taken.begin() + (touched.data() - values.data()), touched.size(), true);
      continue;
    }
    for (const Recognised& one : touched) {
      float& logit = logits[&one - values.data()];
      logit = std::max(logit, claim.logit);
    }
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (taken[i]) continue;
    const Recognised& one = values[i];
    float logit = std::isinf(logits[i]) && !asks_ ? kUnclaimed : logits[i];
    // A child must also be its parent's, which its form and its name do not tell.
    if (top_level) logit += Prior(label, one, i > 0 ? values[i - 1].span.end : 0);
    if (wants_all && top_level && one.evident && !query_.in_conversation) {
      logit = std::max(logit, IsQuantity(label.type) ? kAnyQuantity : kAnyIdentifier);
    }
    if (query_.Passes(Sigmoid(logit)))
      settled.push_back({&label, one.span, logit, false, one.value});
  }
}

void Typing::Conclude(const std::vector<Label>& siblings, std::vector<Claim> claims, Span region,
                      int parent, bool rivals, std::vector<Finding>& findings) {
  std::ranges::stable_sort(claims, {}, &Claim::label);
  std::vector<Claim> settled;
  for (const Label& label : siblings) {
    const std::span<const Claim> own = std::ranges::equal_range(claims, &label, {}, &Claim::label);
    if (Decides(label)) {
      Settle(label, own, region, parent == kNoParent, settled);
      continue;
    }
    for (const Claim& claim : own) {
      settled.push_back(claim);
      if (label.type == ValueType::kText) continue;
      const std::span<const Recognised> touched = Touching(All(label), claim.span);
      if (touched.size() != 1) continue;
      settled.back().value = ValueAt(touched.front(), claim.span, query_.text);
    }
  }
  std::erase_if(settled, [&](const Claim& claim) { return !query_.Passes(Sigmoid(claim.logit)); });
  query_.CountSpans(
      std::ranges::count_if(settled, [&](const Claim& one) { return Decides(*one.label); }));
  WeighRivals(settled, [&](const Label& label) {
    if (!Decides(label)) return rivals ? Rivalry::kForOneSpan : Rivalry::kNone;
    return label.type <= ValueType::kCode ? Rivalry::kForItsCharacters : Rivalry::kForOneSpan;
  });
  for (Claim& claim : settled) {
    const float confidence = Sigmoid(claim.logit);
    if (!query_.Passes(confidence) || (parent == kNoParent && !query_.Owns(claim.span))) continue;
    findings.push_back({claim.label, claim.span, confidence, parent, std::move(claim.value)});
  }
}

std::optional<Span> PlaceOf(const Value& value, const Label& label, std::string_view text,
                            const quantities::Today& today) {
  std::optional<Span> last;
  for (const Recognised& one : Recognise(label, text, today)) {
    if (one.value == value) last = one.span;
  }
  return last;
}

Value ValueOf(const Label& label, std::string_view text, Span span,
              const quantities::Today& today) {
  const std::vector<Recognised> all = Recognise(label, text, today);
  const std::span<const Recognised> touched = Touching(all, span);
  return touched.size() == 1 ? ValueAt(touched.front(), span, text) : Value();
}

}  // namespace xiyi::analysis
