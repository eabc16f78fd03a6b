#include "analysis/task/grammar.h"

#include <algorithm>
#include <span>
#include <string>

#include "analysis/identifiers/characters.h"
#include "analysis/task/catch_all.h"
#include "analysis/task/fold.h"
#include "analysis/task/limits.h"
#include "analysis/task/name_words.h"

// A recursive-descent parser, with a method for each rule in docs/tasks.md. A rule that fails may
// have moved on, so alternatives go through Try.
namespace xiyi::task {
namespace {

using analysis::identifiers::Among;
using analysis::identifiers::IsAlphanumeric;
using analysis::identifiers::IsDigit;
using analysis::identifiers::IsHan;

// Alternatives are parted by |, and the first that fits is taken.
using Choices = std::u32string_view;
constexpr Choices kPlease = U"请帮我|请|帮我|麻烦|please";
constexpr Choices kThen = U"然后再|然后|再|并且|并|同时|and then|and|then";
constexpr Choices kThis = U"以下|下面的|下面|该|这条|这个|这段|这份|这篇|这笔|每条|the|this|each";
constexpr Choices kAll = U"所有的|所有|全部的|全部|all the|all|the|any";
constexpr Choices kEach = U"每一个|每个|每位|每名|每件|每项|每种|每笔|每家";
// After 每个, these may be the input itself.
constexpr Choices kTexts = U"文本|文件|文档|句子|段落|消息|对话|评论|邮件|记录";
constexpr Choices kExtract = U"提取|抽取|extract";
constexpr Choices kBeforeOut = U"找|列|摘";
constexpr Choices kJudge = U"判断|判定|评估";
constexpr Choices kSortInto = U"分类为|归类为|划分为|分为|分成";
constexpr Choices kWhichClass = U"哪一类|哪类|哪一种|哪种|哪个类别|哪一个类别";
constexpr Choices kOtherwise = U"否则|其余|都不是|看不出来|拿不准|不确定";
constexpr Choices kTagAs = U"标记为|标注为|标为|记为";

constexpr size_t kMostNameWords = 5;

class Parser {
 public:
  Parser(std::string_view whole, text::Span part, std::vector<Mark>& marks)
      : text_(whole, part), marks_(marks) {}

  bool Description() {
    while (Question()) {
      const bool parted = Take(U"。|.|;|,|\n");
      if (AtEnd()) return true;
      if (!parted) return false;
      Take(U"\n");
      Take(kThen);
    }
    return false;
  }

 private:
  template <typename Rule>
  bool Try(const Rule& rule) {
    const size_t at = at_;
    const size_t marks = marks_.size();
    if (rule()) return true;
    at_ = at;
    marks_.erase(marks_.begin() + static_cast<ptrdiff_t>(marks), marks_.end());
    return false;
  }

  // `rule` must account for all that the bracket here holds.
  template <typename Rule>
  bool InBracket(const Rule& rule) {
    return Try([&] {
      if (Peek() != kBracket) return false;
      Parser inner(text_.source, text_.Inside(at_++), marks_);
      return rule(inner) && inner.AtEnd();
    });
  }

  char32_t Peek() {
    if (text_[at_] == ' ') ++at_;
    return text_[at_];
  }
  bool AtEnd() const { return at_ == text_.size(); }
  std::u32string_view Rest() const { return std::u32string_view(text_.codes).substr(at_); }

  bool Take(Choices choices) {
    Peek();
    for (size_t begin = 0, end = 0; begin < choices.size(); begin = end + 1) {
      end = std::min(choices.find('|', begin), choices.size());
      const std::u32string_view word = choices.substr(begin, end - begin);
      const bool splits = IsAlphanumeric(word.back()) && IsAlphanumeric(text_[at_ + word.size()]);
      if (splits || !Rest().starts_with(word)) continue;
      at_ += word.size();
      return true;
    }
    return false;
  }

  // A quotation, or a few words.
  std::optional<text::Span> Name() {
    if (Peek() == kQuotation) {
      words_ = 1;
      const text::Span inside = text_.Inside(at_++);
      return inside.empty() ? std::nullopt : std::optional(inside);
    }
    const std::vector<size_t> ends = NameWords(Rest());
    // The dictionary gives many Chinese words as single characters.
    words_ =
        std::min(ends.size(), IsHan(Peek()) && !ends.empty() ? (ends.back() + 1) / 2 : ends.size());
    if (ends.empty() || ends.size() > kMostNameWords) return std::nullopt;
    at_ += ends.back();
    return text_.Bytes(at_ - ends.back(), at_);
  }

  bool Marked(Role role, size_t depth = 0) {
    const std::optional<text::Span> name = Name();
    if (name) marks_.push_back({role, static_cast<uint8_t>(depth), false, false, *name});
    return name.has_value();
  }

  bool Question() {
    Take(kPlease);
    if (Try([&] { return Extraction(); }) || Try([&] { return Claim(); })) return true;
    if (!Try([&] { return Judgement(); }) && !Try([&] { return Sorting(); })) return false;
    Try([&] { return Fallback(); });
    return true;
  }

  bool Fallback() {
    if (!Take(U",|;|。") || !Take(kOtherwise)) return false;
    Take(U"的");
    Take(U"就|都");
    return Take(U"标记为|标为|归为|记为|算作|标|算") && Marked(Role::kFallback);
  }

  bool Extraction() {
    if (Take(U"从")) {
      // A second source may be what tells two fields of one name apart.
      if (!marks_.empty()) return false;
      Take(kThis);
      if (!Name() || !Take(U"中|里")) return false;
    }
    const bool verb = Take(kExtract) || (Take(kBeforeOut) && Peek() == U'出');
    if (!verb || !TakeOut()) return false;
    if (Take(U":") && Try([&] { return Outline(&Parser::NumberedField); })) return true;
    if (!Fields(0)) return false;
    Try([&] { return Take(U",以及|,及|;") && Peek() == U'每' && Fields(0); });
    return true;
  }

  // 出 may end the verb or begin a name. Exactly one of the two must leave a word.
  bool TakeOut() {
    if (Peek() != U'出') return true;
    const auto leaves_word = [&](size_t skipped) {
      const std::u32string_view rest = Rest().substr(skipped);
      if (rest.empty() || !IsHan(rest.front())) return true;
      const std::vector<size_t> ends = NameWords(rest);
      return ends.empty() ? skipped > 0 : ends.front() > 1;
    };
    const bool in_name = leaves_word(0);
    const bool in_verb = leaves_word(1);
    at_ += in_verb;
    return in_name != in_verb;
  }

  // 每个甲中每个乙的. Returns the depth of what follows.
  std::optional<size_t> Parents(size_t depth) {
    for (bool first = depth == 0; Take(kEach); first = false) {
      CheckDepth(depth + 2);
      if (Take(kTexts)) return std::nullopt;
      if (!Marked(first ? Role::kMention : Role::kField, depth++)) return std::nullopt;
      if (!Take(U"对应的|提到的|中的|的") && (!Take(U"中") || Peek() != U'每')) return std::nullopt;
    }
    return depth;
  }

  bool Fields(size_t depth) {
    const std::optional<size_t> own = Parents(depth);
    return own && List(U"以及|和|及|and", [&] { return Field(*own); });
  }

  bool Field(size_t depth) {
    Take(kAll);
    if (!Marked(Role::kField, depth)) return false;
    if (text::CountCodePoints(marks_.back().span.In(text_.source)) < 2) return false;
    // A Latin word in brackets may be a tag, a unit or a translation.
    const size_t words = words_;
    if (!Tag())
      InBracket([](Parser& note) { return IsHan(note.Peek()) && note.Marked(Role::kNote); });
    words_ = words;
    return true;
  }

  bool Tag() {
    return InBracket([](Parser& tag) { return tag.Take(kTagAs) && tag.Marked(Role::kTag); });
  }

  // A tag names the item, so its words may begin with a clause that ends in 的.
  bool NumberedField(size_t depth) {
    const std::optional<size_t> own = Parents(depth);
    if (!own) return false;
    Take(kAll);
    Take(U"具体的|具体");
    return Try([&] { return Field(*own) && !IsHan(Peek()); }) || Try([&] {
             constexpr size_t kLongestClause = 40;
             constexpr size_t kShortestOwnName = 3;
             const size_t bracket = Rest().substr(0, kLongestClause).find(kBracket);
             const std::u32string_view words =
                 Rest().substr(0, bracket == Rest().npos ? 0 : bracket);
             const size_t end = words.rfind(U'的') + 1;
             if (end == 0 || words.find_first_of(U",;。:\n") != words.npos) return false;
             at_ += end;
             return words.size() - end >= kShortestOwnName && Marked(Role::kField, *own) && Tag();
           });
  }

  // Items with one kind of separator, and perhaps a conjunction before the last. A remark may
  // follow a comma, or nothing, so the list must show where it ends.
  template <typename Item>
  bool List(Choices conjunctions, const Item& item) {
    std::vector<size_t> words;
    const auto next = [&] {
      const bool found = item();
      if (found) words.push_back(words_);
      return found;
    };
    if (!next()) return false;
    const char32_t separator = Among(Peek(), U"、/|,") ? Peek() : U'、';
    const auto separated = [&] { return Peek() == separator && ++at_ > 0; };
    while (Try([&] { return separated() && next(); })) {
    }
    const bool joined = Try([&] {
      if (!IsHan(text_[at_ + 1])) separated();
      return Take(conjunctions) && next();
    });
    const size_t last = words.back();
    words.back() = 2;
    if (last > std::ranges::max(words)) return false;
    return separator != ',' || words.size() == 1 || joined || EndsWithCatchAll();
  }

  bool EndsWithCatchAll() const { return IsCatchAllName(marks_.back().span.In(text_.source)); }

  // 1. 1、 1) (1) ① or a bullet.
  bool Marker() {
    if (Take(U"-|*|•|·")) return true;
    if (Peek() >= U'①' && Peek() <= U'⑳') return ++at_ > 0;
    const auto number = [](Parser& in) {
      const size_t begin = in.at_;
      while (IsDigit(in.text_[in.at_])) ++in.at_;
      return in.at_ > begin;
    };
    return InBracket(number) || (number(*this) && Take(U".|、|)") && !IsDigit(Peek()));
  }

  // Numbered or bulleted items, which indentation nests.
  bool Outline(bool (Parser::*item)(size_t depth)) {
    std::vector<size_t> indents;
    const auto next = [&] {
      Take(U";|,|。");
      size_t indent = indents.empty() ? 0 : indents.back();
      if (Take(U"\n")) {
        const std::string_view blanks = text_.spans[at_ - 1].In(text_.source);
        indent = blanks.size() - blanks.find_last_of("\r\n") - 1;
      }
      if (!Marker()) return false;
      while (!indents.empty() && indents.back() >= indent) indents.pop_back();
      indents.push_back(indent);
      CheckDepth(indents.size());
      return (this->*item)(indents.size() - 1);
    };
    size_t count = 0;
    while (Try(next)) ++count;
    return count > 1;
  }

  bool Claim() {
    if (!Take(kJudge)) return false;
    Take(kThis);
    Try([&] { return Name().has_value(); });
    if (!Take(U"是否")) return false;
    Take(U"属于|为|是");
    return Marked(Role::kClaim);
  }

  bool Judgement() {
    if (!Take(kJudge)) return false;
    // As in 是男是女.
    if (Peek() == U'是' && text_[at_ + 2] == U'是' && IsHan(text_[at_ + 1]) &&
        IsHan(text_[at_ + 3]) && !Among(text_[at_ + 1], U"不否还")) {
      marks_.push_back({.role = Role::kClass, .opens = true, .span = text_.spans[at_ + 1]});
      marks_.push_back({.role = Role::kClass, .span = text_.spans[at_ + 3]});
      at_ += 4;
      return true;
    }
    Take(kThis);
    if (Try([&] {
          Try([&] { return Name().has_value(); });
          return Take(U"属于以下|属于下列|属于|是以下|是") && Take(kWhichClass) && Take(U":");
        })) {
      return Classes();
    }
    Try([&] { return Name() && Take(U"的"); });
    const auto bracketed = [&] { return InBracket([](Parser& in) { return in.Classes(); }); };
    if (!Marked(Role::kHeading)) return false;
    if (Take(U":")) return Classes();
    if (!bracketed()) return false;
    while (Try([&] { return Take(U"以及|和|及|、|,") && Marked(Role::kHeading) && bracketed(); })) {
    }
    return true;
  }

  bool Sorting() {
    if (Take(U"分类:")) return Classes();
    const bool english = Take(U"classify|categorize|categorise");
    if (english || Take(U"把|将")) {
      Try([&] { return Take(kThis) ? Name().has_value() : Marked(Role::kHeading); });
    }
    if (!Take(english ? U"as one of|as|into" : kSortInto)) return false;
    Take(U":");
    return Classes();
  }

  bool Classes() {
    const size_t first = marks_.size();
    const auto listed = [&] {
      if (!List(U"还是|或者|或|or|and", [&] { return Class(0); })) return false;
      // After a longer list, 和 may lie within the last name.
      Try([&] {
        return Take(U"和") && Class(0) && (marks_.size() == first + 2 || EndsWithCatchAll());
      });
      return true;
    };
    if (!Try([&] { return Outline(&Parser::Class); }) && !listed()) return false;
    marks_[first].opens = true;
    const std::span<const Mark> own = std::span(marks_).subspan(first);
    const size_t notes = std::ranges::count(own, Role::kNote, &Mark::role);
    // A bracket after the last class alone may speak of them all.
    return own.size() - notes > 1 && (notes != 1 || own.back().role != Role::kNote);
  }

  bool Class(size_t depth) {
    // One character by itself is a name, even 中 or 是.
    const bool lone = IsHan(Peek()) && !IsHan(text_[at_ + 1]) && !IsAlphanumeric(text_[at_ + 1]);
    if (lone) {
      marks_.push_back(
          {Role::kClass, static_cast<uint8_t>(depth), false, false, text_.spans[at_++]});
      words_ = 1;
    }
    if (!lone && !Marked(Role::kClass, depth)) return false;
    if (Peek() != kBracket) return true;
    // It is left unread if it gives subclasses, a tag or a rule.
    const std::string note = FoldedKey(text_.Inside(at_).In(text_.source));
    for (const char* cue :
         {"分为", "再分", "细分", "子类", "标记", "标为", "记为", "多选", "多个", "兜底"}) {
      if (note.find(cue) != note.npos) return true;
    }
    if (note.find_first_of(" ,") == note.npos && IsAscii(note)) return true;
    marks_.push_back({Role::kNote, 0, false, false, text_.Inside(at_++)});
    return true;
  }

  const Folded text_;
  std::vector<Mark>& marks_;
  size_t at_ = 0;
  size_t words_ = 0;  // Of the last name.
};

}  // namespace

std::optional<std::vector<Mark>> MarkRegularWording(std::string_view description) {
  std::vector<Mark> marks;
  if (!Parser(description, {0, description.size()}, marks).Description()) return std::nullopt;
  return marks;
}

bool IsBareName(std::string_view description) {
  std::u32string codes = Folded(description, {0, description.size()}).codes;
  std::erase_if(codes, [](char32_t code) { return Among(code, U"_.@-"); });
  std::u32string_view name = codes;
  // As the last word of a name, a verb gives no instruction.
  for (const std::u32string_view verb : {U"分类", U"提取", U"抽取", U"判断", U"信息"}) {
    if (name.ends_with(verb)) name.remove_suffix(verb.size());
  }
  const std::vector<size_t> ends = NameWords(name);
  return !ends.empty() && ends.back() == name.size();
}

}  // namespace xiyi::task
