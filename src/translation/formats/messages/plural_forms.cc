#include "translation/formats/messages/plural_forms.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <string>

#include "translation/markup/characters.h"

namespace xiyi::formats::po {
namespace {

struct PluralRule {
  std::string_view languages;
  std::string_view rule;
};

// CLDR's categories for whole numbers. Where gettext's catalogues customarily have fewer forms or
// another order, as in French, Hebrew, Latvian and Maltese, the custom is followed.
// clang-format off
constexpr auto kPluralRules = std::to_array<PluralRule>({
    {" zh yue ja ko th vi ms id km my bo lo jv su tt ba ", "nplurals=1; plural=0;"},
    {" fr pt-BR tl fil ceb hi fa gu bn as kn am hy si pa mg tg ", "nplurals=2; plural=(n > 1);"},
    {" is mk ", "nplurals=2; plural=(n%10!=1 || n%100==11);"},
    {" ru uk be sr hr bs ", "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : "
                            "n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);"},
    {" pl ", "nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);"},
    {" cs sk ", "nplurals=3; plural=(n==1 ? 0 : n>=2 && n<=4 ? 1 : 2);"},
    {" ro ", "nplurals=3; plural=(n==1 ? 0 : n==0 || (n%100>0 && n%100<20) ? 1 : 2);"},
    {" lt ", "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : "
             "n%10>=2 && (n%100<10 || n%100>=20) ? 1 : 2);"},
    {" lv ", "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n!=0 ? 1 : 2);"},
    {" sl ", "nplurals=4; plural=(n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3);"},
    {" gd ", "nplurals=4; plural=(n==1 || n==11 ? 0 : n==2 || n==12 ? 1 : n>2 && n<20 ? 2 : 3);"},
    {" mt ", "nplurals=4; plural=(n==1 ? 0 : n==0 || (n%100>1 && n%100<11) ? 1 : "
             "n%100>10 && n%100<20 ? 2 : 3);"},
    {" ga ", "nplurals=5; plural=(n==1 ? 0 : n==2 ? 1 : n>2 && n<7 ? 2 : n>6 && n<11 ? 3 : 4);"},
    {" cy ", "nplurals=6; plural=(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n==3 ? 3 : n==6 ? 4 : 5);"},
    {" ar ", "nplurals=6; plural=(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : "
             "n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5);"},
});
// clang-format on

// The first also bounds the recursion.
constexpr size_t kLongestRule = 1000;
constexpr size_t kMostForms = 16;
constexpr unsigned kLargestTried = 200;

// Evaluates an expression of C without white space.
class PluralExpression {
 public:
  PluralExpression(std::string_view text, uint64_t n) : rest_(text), n_(n) {}

  std::optional<uint64_t> Value() {
    const uint64_t value = Conditional();
    return valid_ && rest_.empty() ? std::optional(value) : std::nullopt;
  }

 private:
  struct Operator {
    std::string_view sign;
    int precedence;
    uint64_t (*apply)(uint64_t a, uint64_t b);
  };

  bool Take(std::string_view sign) {
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  uint64_t Conditional() {
    const uint64_t condition = Binary(0);
    if (!Take("?")) return condition;
    const uint64_t first = Conditional();
    valid_ &= Take(":");
    const uint64_t second = Conditional();
    return condition != 0 ? first : second;
  }

  uint64_t Binary(int least) {
    using N = uint64_t;
    static constexpr auto kOperators = std::to_array<Operator>({
        {"||", 0, [](N a, N b) -> N { return a != 0 || b != 0; }},
        {"&&", 1, [](N a, N b) -> N { return a != 0 && b != 0; }},
        {"==", 2, [](N a, N b) -> N { return a == b; }},
        {"!=", 2, [](N a, N b) -> N { return a != b; }},
        {"<=", 3, [](N a, N b) -> N { return a <= b; }},
        {">=", 3, [](N a, N b) -> N { return a >= b; }},
        {"<", 3, [](N a, N b) -> N { return a < b; }},
        {">", 3, [](N a, N b) -> N { return a > b; }},
        {"+", 4, [](N a, N b) { return a + b; }},
        {"-", 4, [](N a, N b) { return a - b; }},
        {"*", 5, [](N a, N b) { return a * b; }},
        {"/", 5, [](N a, N b) { return a / b; }},
        {"%", 5, [](N a, N b) { return a % b; }},
    });
    N left = Operand();
    while (!rest_.empty()) {
      const auto* found = std::ranges::find_if(kOperators, [&](const Operator& one) {
        return rest_[0] == one.sign[0] && rest_.starts_with(one.sign);
      });
      if (found == kOperators.end() || found->precedence < least) break;
      Take(found->sign);
      const N right = Binary(found->precedence + 1);
      valid_ &= right != 0 || (found->sign != "/" && found->sign != "%");
      if (valid_) left = found->apply(left, right);
    }
    return left;
  }

  uint64_t Operand() {
    if (Take("n")) return n_;
    if (Take("!")) return Operand() == 0 ? 1 : 0;
    uint64_t value = 0;
    if (Take("(")) {
      value = Conditional();
      valid_ &= Take(")");
      return value;
    }
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    valid_ &= error == std::errc();
    rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
    return value;
  }

  std::string_view rest_;
  uint64_t n_;
  bool valid_ = true;
};

}  // namespace

std::optional<std::vector<PluralForm>> ReadPluralForms(std::string_view rule) {
  if (rule.size() > kLongestRule) return std::nullopt;
  const auto value_of = [&](std::string_view name) {
    const size_t at = rule.find(name);
    std::string value(at == rule.npos ? "" : rule.substr(at + name.size()));
    std::erase_if(value, [](char byte) { return byte == ' ' || byte == '\t'; });
    return value.substr(0, value.find(';'));
  };
  const uint64_t count = PluralExpression(value_of("nplurals="), 0).Value().value_or(0);
  if (count == 0 || count > kMostForms) return std::nullopt;
  std::vector<PluralForm> forms(count);
  const std::string expression = value_of("plural=");
  for (unsigned n = 0; n <= kLargestTried; ++n) {
    const uint64_t index = PluralExpression(expression, n).Value().value_or(count);
    if (index >= count) return std::nullopt;
    PluralForm& form = forms[index];
    form.singular |= n == 1 && count > 1;
    form.several = form.example.has_value();
    if (n > 1 && !form.example) form.example = n;
  }
  return forms;
}

std::string_view PluralRuleOf(std::string_view language) {
  for (const auto& [languages, rule] : kPluralRules) {
    if (markup::IsListed(language, languages) ||
        markup::IsListed(language.substr(0, language.find('-')), languages)) {
      return rule;
    }
  }
  return "nplurals=2; plural=(n != 1);";
}

}  // namespace xiyi::formats::po
