// Parts a text's digits into numbers, and tells of what type each is. All types are read at once,
// since where one number ends depends on whether the digits after it are another.

#include <optional>

#include "analysis/identifiers/checks.h"
#include "analysis/identifiers/phones.h"
#include "analysis/identifiers/recognisers.h"

namespace xiyi::analysis::identifiers {
namespace {

constexpr size_t kMostDigits = 21;

// What joins a group of digits to the one before it.
enum class Gap {
  kNone,
  kSpace,  // Also brackets, and a change between figures and spoken digits.
  kHyphen,
  kDot,
  kOdd,  // Such as a slash. Only a lenient reading crosses it.
};

struct Group {
  size_t begin;
  size_t end;
  Gap gap;
  bool spoken;
  bool taken = false;

  size_t size() const { return end - begin; }
};

struct Number {
  ValueType type;
  std::string value;
  size_t begin;
  size_t end;
  size_t last = 0;    // Its last group.
  bool weak = false;  // So short that it may be a part of anything.
};

Gap GapBefore(const Characters& text, const Group& before, size_t begin, bool spoken) {
  const size_t size = begin - before.end;
  if (size > 3) return Gap::kNone;
  if (size == 1 && text[before.end] == '-') return Gap::kHyphen;
  if (size == 1 && text[before.end] == '.') return Gap::kDot;
  Gap gap = Gap::kSpace;
  for (size_t at = before.end; at < begin; ++at) {
    if (Among(text[at], U" -()") || (spoken && before.spoken && Among(text[at], U",、"))) continue;
    if (!Among(text[at], U",、/_~·.\t\r\n")) return Gap::kNone;
    gap = Gap::kOdd;
  }
  return gap;
}

std::vector<Group> FindGroups(const Characters& text, Checking checking) {
  std::vector<Group> groups;
  const auto add = [&](size_t begin, size_t end, bool spoken) {
    const Gap gap = groups.empty() ? Gap::kNone : GapBefore(text, groups.back(), begin, spoken);
    if (groups.empty()) groups.reserve(8);
    groups.push_back({begin, end, gap, spoken});
  };
  for (size_t at = 0; at < text.size();) {
    size_t begin = at;
    if (IsDigit(text[at])) {
      while (IsDigit(text[at])) ++at;
      // Two mobiles with nothing between them.
      if (checking == Checking::kLenient && at - begin == 22 && text[begin] == '1' &&
          text[begin + 11] == '1' && text[begin + 1] >= '3' && text[begin + 12] >= '3') {
        add(begin, begin + 11, false);
        begin += 11;
      }
      add(begin, at, false);
    } else if (SpokenDigit(text[at]) != 0) {
      while (SpokenDigit(text[at]) != 0) ++at;
      // The first and the last may belong to words, as in 张三 and 一直.
      if (at - begin > 1 && IsHan(text[begin - 1])) {
        add(begin, begin + 1, true);
        ++begin;
      }
      const bool split = at - begin > 1 && (IsHan(text[at]) || text[at - 1] == U'么');
      if (split) add(begin, at - 1, true);
      add(split ? at - 1 : begin, at, true);
    } else {
      ++at;
    }
  }
  return groups;
}

class NumberReader {
 public:
  NumberReader(const Characters& text, Checking checking)
      : text_(text),
        lenient_(checking == Checking::kLenient),
        groups_(FindGroups(text, checking)) {}

  std::vector<Number> Read() {
    std::vector<Number> numbers;
    const auto pass = [&](const auto& read) {
      for (size_t first = 0; first < groups_.size(); ++first) {
        std::optional<Number> number = groups_[first].taken ? std::nullopt : read(first);
        if (!number) continue;
        for (size_t at = first; at <= number->last; ++at) groups_[at].taken = true;
        numbers.push_back(std::move(*number));
      }
    };
    pass([&](size_t first) { return ValidAt(first); });
    if (!lenient_) return numbers;
    const auto valid = std::ssize(numbers);
    pass([&](size_t first) { return LikelyAt(first); });
    std::ranges::inplace_merge(numbers, numbers.begin() + valid, {}, &Number::begin);
    return numbers;
  }

 private:
  Gap GapAt(size_t group) const { return group < groups_.size() ? groups_[group].gap : Gap::kNone; }
  bool Joined(size_t group) const {
    return GapAt(group) != Gap::kNone && GapAt(group) != Gap::kOdd;
  }

  // The digits from `first` on, as far as one number could go, and the group after the last.
  std::pair<std::string, size_t> DigitsFrom(size_t first, bool cross_odd) const {
    std::string digits;
    size_t next = first;
    for (; next == first || (cross_odd ? GapAt(next) != Gap::kNone : Joined(next)); ++next) {
      const Group& group = groups_[next];
      if (group.taken || digits.size() + group.size() > kMostDigits) break;
      for (size_t at = group.begin; at < group.end; ++at) {
        digits += group.spoken ? SpokenDigit(text_[at]) : static_cast<char>(text_[at]);
      }
    }
    return {std::move(digits), next};
  }

  // Whether a group is plainly something else: a quantity, a date, a time, or a part of a word.
  bool StandsAlone(size_t index) const {
    const Group& group = groups_[index];
    const char32_t next = text_[group.end];
    if (group.spoken) return group.size() == 1 && (IsHan(next) && !Joined(index + 1));
    return IsUnit(text_, group.end) || (Among(next, U":/-.") && IsDigit(text_[group.end + 1]));
  }

  // The longest valid number that starts with `first`, and that `accept` takes.
  template <typename Accept>
  std::optional<Number> Longest(size_t first, const Accept& accept) const {
    const auto [all, next] = DigitsFrom(first, false);
    std::string_view digits = all;
    std::optional<Number> doubtful;
    for (size_t end = next; end > first && digits.size() >= 5; --end) {
      std::optional<Number> number = Classify(first, end - 1, digits);
      digits.remove_suffix(groups_[end - 1].size());
      if (!number || !accept(*number)) continue;
      if (end - 1 == first || !StandsAlone(end - 1)) {
        return doubtful && number->weak ? doubtful : number;
      }
      if (!doubtful) doubtful = std::move(number);
    }
    return doubtful;
  }

  std::optional<Number> ValidAt(size_t first) const {
    return Longest(first, [&](Number& number) {
      if (number.type == ValueType::kPhone) AddExtension(number);
      return MayBegin(first, number) && MayEnd(first, number);
    });
  }

  bool MayBegin(size_t first, const Number& number) const {
    const Group& group = groups_[first];
    if (!lenient_) {
      if (IsCalledSerial(text_, number.begin)) return false;
      const size_t end = number.begin - (Among(text_[number.begin - 1], U"-_") ? 1 : 0);
      if (IsLetter(text_[end - 1]) && text_[number.begin] != '+' &&
          text_.EndsWith(end, {U"tel", U"phone", U"mobile", U"fax", U"call", U"id"}) == 0) {
        return false;
      }
    }
    if (!Joined(first) || groups_[first - 1].taken) return true;
    const Group& before = groups_[first - 1];
    if (before.spoken && before.size() == 1 && !Joined(first - 1)) return true;
    if (number.weak || (before.spoken && group.spoken)) return false;
    if (group.gap != Gap::kSpace) {
      // "1." numbers the items of a list.
      return group.gap == Gap::kDot && before.size() <= 2 && text_[before.begin] != '0' &&
             !Joined(first - 1) && (before.begin == 0 || Among(text_[before.begin - 1], U"\n ;:"));
    }
    if (number.last == first) return true;
    if (number.value.size() < 10) return false;
    // After other digits, a mobile must be grouped in the usual way, which starts with three.
    if (number.type == ValueType::kMobile && group.size() > 3) return false;
    return before.size() != group.size() || group.size() != groups_[first + 1].size();
  }

  bool MayEnd(size_t first, const Number& number) const {
    if (!lenient_) {
      if (IsLetter(text_[number.end]) || text_[number.end] == '@') return false;
      if (Among(text_[number.end], U"元块塊") && text_[number.end + 1] != U'旦') return false;
    }
    const size_t next = number.last + 1;
    if (!Joined(next) || groups_[next].begin > number.end + 3) return true;
    if (groups_[next].spoken && StandsAlone(next)) return true;
    if (Longest(next, [](const Number&) { return true; })) return GapAt(next) != Gap::kDot;
    if (GapAt(next) != Gap::kSpace) return false;
    if (StandsAlone(next) || groups_[next].size() > 6 || text_[groups_[next].begin - 1] == '(') {
      return true;
    }
    return !number.weak && !groups_[number.last].spoken && groups_[number.last].size() > 6 &&
           first + 2 >= number.last;
  }

  void AddExtension(Number& number) const {
    if (number.last + 1 == groups_.size()) return;
    const Group& next = groups_[number.last + 1];
    if (next.size() > 6 || next.begin - number.end > 8) return;
    size_t at = number.end;
    const auto skip = [&] {
      while (Among(text_[at], U" ,.:")) ++at;
    };
    skip();
    const size_t word = text_.StartsWith(
        at, {U"转分机", U"分机号", U"分机", U"分機", U"转", U"轉", U"ext", U"x", U"#"});
    at += word;
    skip();
    if (word > 0 ? at != next.begin : next.gap != Gap::kHyphen || number.weak) return;
    if (Joined(number.last + 2) && GapAt(number.last + 2) != Gap::kSpace) return;
    number.end = next.end;
    ++number.last;
  }

  // Whether the groups are as people write them: none is very short, unless it is the last, lies
  // within the first `prefix` digits, or is read out. One dot is a decimal point.
  bool WellGrouped(size_t first, size_t last, size_t prefix) const {
    size_t dots = 0, digits = 0, short_groups = 0;
    for (size_t at = first; at <= last; ++at) {
      if (groups_[at].spoken) return true;
      digits += groups_[at].size();
      dots += at > first && groups_[at].gap == Gap::kDot;
      short_groups += at < last && digits > prefix && groups_[at].size() < 3;
    }
    return dots != 1 && (short_groups == 0 || digits == last - first + 1);
  }

  // The end of the X that closes an ID number whose digits end at `end`, or 0.
  size_t EndOfX(size_t end) const {
    if (Among(text_[end], U" -")) ++end;
    return Among(text_[end], U"Xx×Ⅹ叉") && !IsDigit(text_[end + 1]) ? end + 1 : 0;
  }

  // Takes in a + and the bracket of (010) or (+86).
  size_t BeginOfPhone(size_t first, size_t last, bool plus) const {
    const size_t begin = groups_[first].begin - (plus ? 1 : 0);
    const bool closed = last > first && text_[groups_[first].end] == ')';
    return closed && text_[begin - 1] == '(' ? begin - 1 : begin;
  }

  bool CalledPhone(size_t begin) const {
    return text_.Follows(begin, {U"电话", U"電話", U"座机", U"座機", U"固话", U"热线", U"熱線",
                                 U"传真", U"手机", U"手機", U"致电", U"拨", U"撥", U"联系", U"聯繫",
                                 U"tel", U"phone", U"call", U"fax"});
  }
  bool CalledCard(size_t begin) const {
    return text_.Follows(begin, {U"卡", U"账号", U"帐号", U"账户", U"帳號", U"card", U"account"});
  }

  std::optional<Number> Classify(size_t first, size_t last, std::string_view digits) const {
    const size_t begin = groups_[first].begin, end = groups_[last].end;
    if (std::optional<Number> phone = ClassifyPhone(first, last, digits)) return phone;
    if (digits.size() < 15) return std::nullopt;
    Number number{ValueType::kIdNumber, std::string(digits), begin, end, last};
    // An X after the wrong number of digits makes a mistyped ID number, and nothing valid.
    if (digits.size() == 17 ? EndOfX(end) != 0
                            : EndOfX(end) == end + 1 && !IsLetter(text_[end + 1])) {
      number.value += 'X';
      number.end = EndOfX(end);
    }
    const bool card = IsBankCard(number.value) && WellGrouped(first, last, 0);
    if (IsIdNumber(number.value) && !(card && CalledCard(begin)) &&
        WellGrouped(first, last, digits.size() == 15 ? 0 : digits.size())) {
      return number;
    }
    number.type = ValueType::kBankCard;
    return card ? std::optional(number) : std::nullopt;
  }

  std::optional<Number> ClassifyPhone(size_t first, size_t last, std::string_view digits) const {
    const Group& group = groups_[first];
    // In 微信+138…, the sign means "add".
    bool plus = text_[group.begin - 1] == '+';
    if (plus && group.size() > 1 && IsMainlandMobile(digits)) {
      plus = digits[4] >= '2' && !Among(Lower(text_[group.begin - 2]), U"信微vx");
    }
    std::optional<Phone> phone = ReadPhone(digits, plus);
    if (!phone && plus) {
      plus = false;
      phone = ReadPhone(digits, false);
    }
    if (!phone) return std::nullopt;
    const size_t end = groups_[last].end;
    const bool foreign = phone->value[0] == '+';
    const bool toll_free = digits[0] == '4' || digits[0] == '8';
    if (!WellGrouped(first, last, foreign || toll_free ? digits.size() : phone->prefix)) {
      return std::nullopt;
    }
    const bool weak = phone->kind == Phone::Kind::kService || phone->kind == Phone::Kind::kLocal;
    if (weak) {
      if (IsUnit(text_, end) || Among(text_[group.begin - 1], U"¥￥$#") ||
          (last > first && !group.spoken && group.size() != 4 &&
           group.size() != digits.size() - 4)) {
        return std::nullopt;
      }
      const bool any_number = phone->kind == Phone::Kind::kLocal || digits.ends_with("00") ||
                              digits.starts_with("121") || digits.size() == 8;
      if (any_number && !CalledPhone(group.begin)) return std::nullopt;
      // A date, as in 电话回访20240315.
      if (digits.size() == 8 && digits.starts_with("20") && digits[4] <= '1') return std::nullopt;
    }
    const bool mobile = phone->kind == Phone::Kind::kMobile;
    return Number{mobile ? ValueType::kMobile : ValueType::kPhone,
                  std::move(phone->value),
                  BeginOfPhone(first, last, plus),
                  end,
                  last,
                  weak};
  }

  // The longest number from `first` that a slip of the hand could have made of a valid one.
  std::optional<Number> LikelyAt(size_t first) const {
    const auto [all, next] = DigitsFrom(first, true);
    std::string_view digits = all;
    const size_t begin = groups_[first].begin;
    const bool serial = IsCalledSerial(text_, begin);
    std::optional<Number> likely;
    for (size_t end = next; end > first && digits.size() >= 7; --end) {
      const size_t last = end - 1;
      std::optional<Number> number = Classify(first, last, digits);
      if (number && number->weak) number.reset();
      if (!number && !serial) number = Resembling(first, last, digits);
      digits.remove_suffix(groups_[last].size());
      if (!number) continue;
      // A number that is whole without the groups after it does not take them along.
      if (!likely || (groups_[last].size() >= 11 && last == first)) likely = std::move(number);
    }
    return likely;
  }

  std::optional<Number> Resembling(size_t first, size_t last, std::string_view digits) const {
    Number number{ValueType::kIdNumber, std::string(digits), groups_[first].begin,
                  groups_[last].end, last};
    if (Among(text_[number.end], U"元块塊万萬亿億%")) return std::nullopt;
    size_t dots = 0;
    bool thousands = last > first;
    for (size_t at = first + 1; at <= last; ++at) {
      dots += groups_[at].gap == Gap::kDot;
      thousands &= text_[groups_[at].begin - 1] == ',' && groups_[at].size() == 3;
    }
    const bool fraction = groups_[first].gap == Gap::kDot && !IsMainlandMobile(digits);
    if (dots == 1 || thousands || fraction) return std::nullopt;

    const size_t size = digits.size();
    const bool tidy = WellGrouped(first, last, 2);
    if (size >= 14) {
      const size_t x = EndOfX(number.end);
      const auto has_year = [&](size_t at) {
        const std::string_view century = digits.substr(at, 2);
        return (century == "19" || century == "20") && digits[at + 4] <= '1';
      };
      const bool card_like = size >= 15 && Among(digits[0], U"34569");
      const bool id_like = size >= 17 && size <= 19 && StartsWithProvince(digits) &&
                           !digits.starts_with("62") && (has_year(5) || has_year(7) || size == 18);
      const bool called_card = CalledCard(number.begin);
      if (text_.Follows(number.begin, {U"证", U"證", U"id"}) || (x != 0 && size >= 16) ||
          (!called_card && (id_like || (size >= 17 && digits[0] != '0' && has_year(6))))) {
        if (x != 0) {
          number.value += 'X';
          number.end = x;
        }
        return number;
      }
      number.type = ValueType::kBankCard;
      if (called_card || (card_like && tidy)) return number;
    }

    const bool plus = text_[number.begin - 1] == '+';
    number.begin = BeginOfPhone(first, last, plus);
    number.type = ValueType::kMobile;
    std::string_view national = digits;
    if (national.starts_with("0086")) national.remove_prefix(2);
    if (national.starts_with("86")) national.remove_prefix(2);
    const bool near = national.size() >= 10 && national.size() <= 12;
    const bool called = size <= 13 && CalledPhone(number.begin);
    if (near && national[0] == '1' && (national[1] >= '3' || called) &&
        (national.size() == 11 || called || (tidy && last - first <= 3))) {
      number.value = national;
      return number;
    }
    if (plus && size >= 9 && size <= 16) return number;
    number.type = ValueType::kPhone;
    const bool landline = digits[0] == '0' && digits[1] != '0' && size >= 10 && size <= 13;
    return tidy && (landline || (called && size >= 9)) ? std::optional(number) : std::nullopt;
  }

  const Characters& text_;
  bool lenient_;
  std::vector<Group> groups_;
};

}  // namespace

std::vector<Identifier> FindNumbers(ValueType type, const Characters& text, Checking checking) {
  std::vector<Identifier> found;
  for (Number& number : NumberReader(text, checking).Read()) {
    if (number.type == type || (type == ValueType::kPhone && number.type == ValueType::kMobile)) {
      found.push_back({text.Bytes(number.begin, number.end), std::move(number.value)});
    }
  }
  return found;
}

}  // namespace xiyi::analysis::identifiers
