#include "analysis/types/value_types.h"

#include <algorithm>
#include <string>

#include "analysis/identifiers/characters.h"
#include "analysis/types/type_words.h"
#include "analysis/types/word_lists.h"
#include "base/error.h"

namespace xiyi::analysis {
namespace {

constexpr std::pair<ValueType, std::string_view> kTypeNames[] = {
    {ValueType::kMobile, "mobile"},      {ValueType::kPhone, "phone"},
    {ValueType::kIdNumber, "id_number"}, {ValueType::kBankCard, "bank_card"},
    {ValueType::kEmail, "email"},        {ValueType::kUrl, "url"},
    {ValueType::kPlate, "plate"},        {ValueType::kCreditCode, "credit_code"},
    {ValueType::kCode, "code"},          {ValueType::kAmount, "amount"},
    {ValueType::kNumber, "number"},      {ValueType::kDate, "date"},
    {ValueType::kTime, "time"},          {ValueType::kText, "text"},
    {ValueType::kPattern, "pattern"},    {ValueType::kWords, "words"}};

// Lower case, half-width and simplified, with a space between Latin words and nowhere else.
std::string Normalised(std::string_view wording) {
  using namespace identifiers;
  const auto is_capital = [](char32_t c) { return c >= 'A' && c <= 'Z'; };
  const auto is_small = [](char32_t c) { return c >= 'a' && c <= 'z'; };
  constexpr std::u32string_view kPairs = type_words::kTraditionalOfTypeWords;
  const Characters text(wording);
  std::string key;
  bool gap = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char32_t c = text[at];
    if (text::IsSpace(c) || Among(c, U"_-.:。")) {
      gap = true;
      continue;
    }
    gap |= is_capital(c) && is_small(text[at - 1]);
    if (gap && IsAlphanumeric(c) && !key.empty() && IsAlphanumeric(key.back())) key += ' ';
    gap = false;
    const size_t pair = kPairs.find(c);
    text::AppendUtf8(pair != kPairs.npos ? kPairs[pair | 1] : Lower(c), key);
  }
  return key;
}

struct Wording {
  std::string words;  // Without a bracket at the end.
  std::string note;   // What that bracket held.
};

Wording ReadWording(const Label& label) {
  Wording wording{Normalised(label.description.empty() ? label.name : label.description), {}};
  const size_t open = wording.words.find('(');
  if (open != std::string::npos && wording.words.find(')') == wording.words.size() - 1) {
    wording.note = wording.words.substr(open);
    wording.words.resize(open);
  }
  return wording;
}

std::string_view Singular(std::string_view words) {
  if (words.ends_with("sses")) return words.substr(0, words.size() - 2);
  return words.ends_with('s') && !words.ends_with("ss") ? words.substr(0, words.size() - 1) : words;
}

bool IsQuestionOrList(std::string words) {
  AnyWord(type_words::kNotConjunctions, [&](std::string_view word) {
    const size_t at = words.find(word);
    if (at != std::string::npos) words.erase(at, word.size());
    return false;
  });
  return AnyWord(type_words::kQuestionOrList,
                 [&](std::string_view word) { return FindWord(words, word) != std::string::npos; });
}

// Whether `words` are one of `names`, after nothing that gives it a role.
bool IsBareName(std::string_view words, std::string_view names) {
  return AnyWord(names, [&](std::string_view name) {
    if (!EndsWithWord(words, name)) return false;
    const std::string_view before = text::Trim(words.substr(0, words.size() - name.size()));
    return before.empty() || IsListed(before, type_words::kNoRole);
  });
}

ValueType TypeOfHead(std::string_view words) {
  words = Singular(words);
  ValueType type = ValueType::kText;
  size_t longest = 0;
  for (const type_words::TypeWords& row : type_words::kTypeWords) {
    if (IsBareName(words, row.alone)) return row.type;
    for (const std::string_view list : {row.names, row.heads}) {
      AnyWord(list, [&](std::string_view head) {
        if (head.size() > longest && EndsWithWord(words, head)) {
          longest = head.size();
          type = row.type;
        }
        return false;
      });
    }
  }
  return type;
}

ValueType TypeOfWords(std::string_view words) {
  size_t end = words.size();
  AnyWord(type_words::kPrepositions, [&](std::string_view word) {
    end = std::min(end, words.find(word));
    return false;
  });
  if (end == words.size() || words == "amount of money") return TypeOfHead(words);
  const std::string_view head = words.substr(0, end);
  if (head == "number" && words.substr(end).starts_with(" of ")) return ValueType::kNumber;
  // "Amount of sugar" and "time to resolve" are neither money nor a moment.
  if (IsBareName(Singular(head), "amount|time")) return ValueType::kText;
  // The preposition of "check in date" is a part of the role.
  if (IsListed(head, "check|sign|move|log")) return TypeOfHead(words);
  return TypeOfHead(head);
}

}  // namespace

ValueType ImpliedType(const Label& label) {
  if (!label.children.empty()) return ValueType::kText;
  const Wording wording = ReadWording(label);
  const ValueType type = TypeOfWords(wording.words);
  if (type == ValueType::kText || IsQuestionOrList(wording.words)) return ValueType::kText;
  const bool length = AnyWord(type_words::kLengthsOfTime, [&](std::string_view unit) {
    return wording.note.find(unit) != std::string::npos;
  });
  return type == ValueType::kTime && length ? ValueType::kText : type;
}

bool NamesOnlyItsType(const Label& label) {
  if (!label.pattern.empty() || !label.words.empty()) return true;
  const ValueType type = label.type == ValueType::kImplied ? ImpliedType(label) : label.type;
  if (type == ValueType::kText) return false;
  const Wording wording = ReadWording(label);
  // A bracket may hold a role, as in 电话（收件人）.
  if (!wording.note.empty()) return false;
  const auto is_phone = [](ValueType t) {
    return t == ValueType::kMobile || t == ValueType::kPhone;
  };
  const std::string_view words = Singular(wording.words);
  return std::ranges::any_of(type_words::kTypeWords, [&](const type_words::TypeWords& row) {
    return (row.type == type || (is_phone(row.type) && is_phone(type))) &&
           (IsBareName(words, row.names) || IsBareName(words, row.alone) ||
            IsBareName(words, row.loose));
  });
}

std::string_view TypeName(ValueType type) {
  for (const auto& [known, name] : kTypeNames) {
    if (known == type) return name;
  }
  return {};
}

ValueType TypeNamed(std::string_view name) {
  std::string names;
  for (const auto& [type, known] : kTypeNames) {
    if (known == name) return type;
    names.append(names.empty() ? "" : ", ").append(known);
  }
  constexpr size_t kMostQuoted = 60;
  Invalid(R"(there is no type "{}"; the types are {})",
          text::ToValidUtf8(name.substr(0, kMostQuoted)), names);
}

}  // namespace xiyi::analysis
