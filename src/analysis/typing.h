#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/query.h"

// Joins a model's spans to the values that their form shows. Form decides what can be a value and
// where it ends, and the model which label it belongs to.
namespace xiyi::analysis {

// A stretch of the text that has the form of a type.
struct Recognised {
  Span span;
  Value value;
  bool evident = true;  // See quantities::Quantity.
};

// A model's reason to give a span a label.
struct Claim {
  const Label* label;
  Span span;
  float logit;
  // Set if the model did not find the span itself, but was asked about a recognised one.
  bool asked = false;
  Value value{};
};

class Typing {
 public:
  // How far a type that a label's name implies may overrule the model. An explicit one always does.
  enum class Implied {
    kDecides,
    kDecidesIdentifiers,  // The model has learnt where its user's dates and amounts end.
    kOnlyGivesValues,
  };

  // A model that `asks` is asked about each recognised value, and claims all that could pass.
  Typing(Query& query, Implied implied, bool asks = false)
      : query_(query), implied_(implied), asks_(asks) {}

  // Whether a value for which the model has this logit could still pass the threshold.
  bool CouldPass(float logit) const;

  bool Decides(const Label& label) const;

  // Those of the label's type that lie within `region`, in order.
  std::span<const Recognised> Within(const Label& label, Span region);

  // Turns the claims on sibling labels within `region` into findings that pass the threshold.
  // Where `rivals` is set, untyped labels that claim one span compete for it, as typed ones do.
  void Conclude(const std::vector<Label>& siblings, std::vector<Claim> claims, Span region,
                int parent, bool rivals, std::vector<Finding>& findings);

 private:
  const std::vector<Recognised>& All(const Label& label);
  void Settle(const Label& label, std::span<const Claim> claims, Span region, bool top_level,
              std::vector<Claim>& settled);
  float Prior(const Label& label, const Recognised& one, size_t previous_end);

  Query& query_;
  Implied implied_;
  bool asks_;
  // By type, and by label too where that has its own pattern or words.
  std::map<std::pair<ValueType, const Label*>, std::vector<Recognised>> recognised_;
};

// Where the text last has this value of the label's type, in any spelling.
std::optional<Span> PlaceOf(const Value& value, const Label& label, std::string_view text,
                            const quantities::Today& today);

// The value of words that were found for a label by other means, such as an upstream's answer.
Value ValueOf(const Label& label, std::string_view text, Span span, const quantities::Today& today);

}  // namespace xiyi::analysis
