#include "translation/formats/message.h"

#include <algorithm>
#include <bitset>
#include <map>
#include <span>

#include "base/error.h"
#include "files/rows/messages.h"
#include "translation/formats/message_accelerator.h"
#include "translation/formats/message_choices.h"
#include "translation/formats/message_directives.h"
#include "translation/formats/message_tokens.h"
#include "translation/markup/characters.h"

namespace xiyi::formats {
namespace message {
namespace {

// Tags that are nested deeper are not paired.
constexpr size_t kMostOpenTags = 64;

// A piece of the translation: bytes of the source, or else words.
struct Part {
  text::Span source{};
  std::string words{};
  bool line_break = false;
};

// What stands for a tag that Segments is given.
struct Stand {
  Kind kind = Kind::kAtom;
  text::Span span;
  markup::Traits traits = {};
  bool boundary = false;  // A line end that is not the message's follows it.
  bool count = false;     // A pair around MessageSyntax::count.
  const Choice* choice = nullptr;
};

bool IsNameByte(char byte) { return markup::IsAsciiWord(byte) || byte == '_'; }

bool StartsReference(std::string_view rest) {
  const auto name = rest.substr(1, 33);
  const auto end = std::ranges::find_if(name, [](char c) { return !IsNameByte(c) && c != '#'; });
  return end != name.begin() && end != name.end() && *end == ';';
}

class Rewriter {
 public:
  Rewriter(Segments& segments, const Origin& origin, const MessageSyntax& syntax)
      : segments_(segments), origin_(origin), syntax_(syntax) {}

  Translated<RichText> Of(const RichText& message) && {
    Flatten(message);
    std::optional<Branch> whole = FindChoices(view_);
    if (!whole || !MaskChoices(*whole)) {
      segments_.Warn(Formatted("{} is not translated, since its plural or select cannot be read",
                               rows::Quoted(text_)));
      return {message, false, false};
    }
    has_choices_ = !whole->choices.empty();
    syntax_.icu |= has_choices_;
    if (!has_choices_) whole->span.end -= TakeAccelerator();
    ReadSyntax();
    TranslateBranch(*whole);
    if (!changed_) return {message, false, complete_};
    MakeWordsSafe();
    if (accelerator_) {
      std::vector<std::string*> words;
      for (Part& part : parts_) {
        if (!part.words.empty()) words.push_back(&part.words);
      }
      complete_ &= MarkAccelerator(*accelerator_, words);
    }
    RichText made = Write();
    return {std::move(made), true, complete_};
  }

 private:
  void Flatten(const RichText& message) {
    for (const Inline& piece : message) {
      if (piece.kind == Kind::kCharacter) {
        text_ += piece.text;
        for (const char byte : piece.text) view_ += byte >= 1 && byte < kControl ? kControl : byte;
      } else {
        tags_.emplace_hint(tags_.end(), text_.size(), &piece);
        text_ += ' ';
        view_ += piece.kind == Kind::kAtom ? kCallersAtom : kBarrier;
      }
    }
  }

  // Hides all of each choice but its branches. False if a pair of the caller's crosses a branch.
  bool MaskChoices(const Branch& branch) {
    for (const Choice& choice : branch.choices) {
      size_t from = choice.span.begin;
      for (const Branch& inner : choice.branches) {
        std::fill_n(&view_[from], inner.span.begin - from, kBarrier);
        from = inner.span.end;
        int depth = 0;
        for (auto tag = tags_.lower_bound(inner.span.begin);
             tag != tags_.end() && tag->first < from && depth >= 0; ++tag) {
          depth += (tag->second->kind == Kind::kOpen) - (tag->second->kind == Kind::kClose);
        }
        if (depth != 0 || !MaskChoices(inner)) return false;
      }
      std::fill_n(&view_[from], choice.span.end - from, kBarrier);
    }
    return true;
  }

  // Returns how many bytes it took.
  size_t TakeAccelerator() {
    if (view_.find_first_of("&_~") == view_.npos) return 0;
    std::string masked = view_;
    MaskDirectives(masked, syntax_);
    accelerator_ = FindAccelerator(masked, syntax_.underscores);
    if (!accelerator_) return 0;
    const text::Span span = accelerator_->span;
    text_.erase(span.begin, span.size());
    view_.erase(span.begin, span.size());
    std::map<size_t, const Inline*> moved;
    for (const auto& [at, tag] : tags_) moved.emplace(at < span.begin ? at : at - span.size(), tag);
    tags_ = std::move(moved);
    return span.size();
  }

  void ReadSyntax() {
    directives_ = MaskDirectives(view_, syntax_);
    syntax_.dollar |= directives_.dollar;
    syntax_.bars &= !has_choices_;
    // A message that puts an argument between single quotes is not for MessageFormat.
    syntax_.icu |= directives_.braces && text_.find("''{") != text_.npos;
    curls_ = syntax_.icu || (directives_.braces && text_.find("'{") == text_.npos);
    tokens_ = FindTokens(view_,
                         {syntax_.bars, syntax_.icu, has_choices_, syntax_.dollar, directives_.qt});
    for (const Token& token : tokens_) {
      has_markup_ |= (token.role == Token::Role::kEndTag && view_[token.span.begin] == '<') ||
                     StartsReference(token.span.In(view_)) ||
                     (token.role == Token::Role::kBoundary && !token.name.empty());
    }
    if (!syntax_.count) return;
    for (const Directive& directive : directives_.all) {
      if (!Counts(directive.span.In(text_))) continue;
      if (!counter_.empty()) return syntax_.count.reset();
      counter_ = directive.span;
    }
  }

  // Makes pairs of the tags that balance, within the caller's pairs.
  class Pairing {
   public:
    void Open(size_t stand, std::string_view name) {
      if (name.empty() || open_.size() < kMostOpenTags) open_.emplace_back(stand, name);
    }

    // The caller's tags have no name. Returns the start tag's stand.
    std::optional<size_t> Close(std::string_view name) {
      for (size_t i = open_.size(); i-- > 0;) {
        if (open_[i].second == name) {
          const size_t stand = open_[i].first;
          open_.resize(i);
          return stand;
        }
        if (open_[i].second.empty()) break;
      }
      return std::nullopt;
    }

   private:
    std::vector<std::pair<size_t, std::string_view>> open_;
  };

  Stand StandFor(const Token& token, std::vector<Stand>& stands, Pairing& pairing) const {
    Stand stand{.span = token.span};
    switch (token.role) {
      case Token::Role::kOutside: {
        const Inline& tag = *tags_.at(token.span.begin);
        if (tag.kind == Kind::kOpen) pairing.Open(stands.size(), "");
        if (tag.kind == Kind::kClose) pairing.Close("");
        return {tag.kind, token.span, tag.traits};
      }
      case Token::Role::kStartTag:
        pairing.Open(stands.size(), token.name);
        break;
      case Token::Role::kEndTag:
        if (const std::optional<size_t> start = pairing.Close(token.name)) {
          stands[*start].kind = Kind::kOpen;
          stand.kind = Kind::kClose;
        }
        break;
      case Token::Role::kBreak:
        stand.kind = Kind::kBreak;
        break;
      default:
        stand.traits.url = token.role == Token::Role::kUrl;
        stand.traits.silent = stand.boundary = token.role == Token::Role::kBoundary;
        stand.count = syntax_.count && token.span == counter_;
    }
    return stand;
  }

  // The branch as Segments takes it. A tag's text is its index in `stands`.
  RichText Compose(const Branch& branch, std::vector<Stand>& stands) {
    RichText pieces;
    size_t from = branch.span.begin;
    const auto add_words = [&](size_t end) {
      if (end == from) return;
      pieces.push_back({.text = text_.substr(from, end - from)});
      for (const char byte : pieces.back().text) in_words_.set(static_cast<unsigned char>(byte));
    };
    const auto add_tag = [&](const Stand& stand) {
      pieces.push_back({Kind::kAtom, std::to_string(stands.size())});
      stands.push_back(stand);
    };
    Pairing pairing;
    std::span<const Choice> choices = branch.choices;
    const auto begin_of = [](const Token& token) { return token.span.begin; };
    for (auto token = std::ranges::lower_bound(tokens_, from, {}, begin_of);
         token != tokens_.end() && token->span.begin < branch.span.end; ++token) {
      if (token->span.begin < from) continue;
      add_words(token->span.begin);
      from = token->span.end;
      if (!choices.empty() && token->span.begin == choices[0].span.begin) {
        add_tag({.span = choices[0].span, .choice = choices.data()});
        from = choices[0].span.end;
        choices = choices.subspan(1);
      } else if (token->role == Token::Role::kApostrophe) {
        pieces.push_back({.text = "'"});
        curls_ = true;
      } else {
        add_tag(StandFor(*token, stands, pairing));
        if (stands.back().boundary) pieces.push_back({.text = "\n"});
        if (!stands.back().count) continue;
        stands.back().kind = Kind::kOpen;
        pieces.push_back({.text = std::to_string(*syntax_.count)});
        add_tag({.kind = Kind::kClose, .span = token->span, .count = true});
      }
    }
    add_words(branch.span.end);
    // Only now is it known which start tags have an end.
    for (auto stand = stands.begin(); Inline& piece : pieces) {
      if (piece.kind == Kind::kCharacter) continue;
      piece.kind = stand->kind;
      piece.traits = (stand++)->traits;
    }
    return pieces;
  }

  void TranslateBranch(const Branch& branch) {
    std::vector<Stand> stands;
    Translated<RichText> made = segments_.Translate(Compose(branch, stands), origin_);
    changed_ |= made.changed;
    complete_ &= made.complete;
    // Branches are asked for in the source's order, wherever the model has put their choices.
    std::map<const Choice*, std::vector<Part>> translated;
    for (const Choice& choice : branch.choices) translated[&choice] = TranslateChoice(choice);

    bool after_boundary = false;
    size_t count_start = 0;
    for (Inline& piece : made.text) {
      if (piece.kind == Kind::kCharacter) {
        if (std::exchange(after_boundary, false)) piece.text.erase(0, 1);
        if (!piece.text.empty()) parts_.push_back({.words = std::move(piece.text)});
        continue;
      }
      const Stand& stand = stands.at(std::stoul(piece.text));
      after_boundary = stand.boundary;
      if (stand.choice != nullptr) {
        std::ranges::move(translated[stand.choice], std::back_inserter(parts_));
      } else if (!stand.count) {
        const bool own_break = stand.kind == Kind::kBreak && !tags_.contains(stand.span.begin);
        parts_.push_back({.source = stand.span, .line_break = own_break});
      } else if (stand.kind == Kind::kOpen) {
        count_start = parts_.size();
      } else {
        ReplaceCount(count_start);
      }
    }
  }

  std::vector<Part> TranslateChoice(const Choice& choice) {
    std::vector<Part> outer = std::exchange(parts_, {});
    size_t from = choice.span.begin;
    for (const Branch& branch : choice.branches) {
      parts_.push_back({.source = {from, branch.span.begin}});
      TranslateBranch(branch);
      from = branch.span.end;
    }
    parts_.push_back({.source = {from, choice.span.end}});
    return std::exchange(parts_, std::move(outer));
  }

  // Puts the counting directive in place of the number, which should be the part at `start`.
  void ReplaceCount(size_t start) {
    const std::string number = std::to_string(*syntax_.count);
    const std::string words = start < parts_.size() ? parts_[start].words : "";
    const size_t at = words.find(number);
    auto place = parts_.begin() + static_cast<ptrdiff_t>(start);
    if (at == words.npos) {
      complete_ = false;
      parts_.insert(place, {.source = counter_});
      return;
    }
    place = parts_.erase(place);
    if (at + number.size() < words.size()) {
      place = parts_.insert(place, {.words = words.substr(at + number.size())});
    }
    place = parts_.insert(place, {.source = counter_});
    if (at > 0) parts_.insert(place, {.words = words.substr(0, at)});
  }

  std::string_view BytesOf(const Part& part) const {
    return part.source.empty() ? part.words : part.source.In(text_);
  }

  // Whether the sign that `rest` begins with could be read as syntax. `next` follows it.
  bool IsUnsafe(std::string_view rest, char next) const {
    const char sign = rest[0];
    const bool added = !in_words_[static_cast<unsigned char>(sign)];
    const bool letter = markup::IsAsciiLetter(next);
    if (accelerator_ && sign == accelerator_->marker[0] && added) return true;
    switch (sign) {
      case '{':
      case '}':
        return true;
      case '%':
        return letter || markup::IsAmong(next, U"({<@%") || (directives_.printf && added) ||
               (directives_.qt && markup::IsAsciiDigit(next));
      case '$':
        return syntax_.dollar || letter || markup::IsAmong(next, U"_({");
      case '<':
        return letter || markup::IsAmong(next, U"/!?") || (added && (has_markup_ || has_choices_));
      case '&':
        return StartsReference(rest) || (added && has_markup_);
      case '@':
        return added && (syntax_.bars || next == ':');
      case '|':
        return syntax_.bars || has_choices_;
      case '#':
        return has_choices_ || next == '{';
      case '~':
        return syntax_.tilde;
      case '\\':
        return added && markup::IsAmong(next, U"{$%");
      default:
        return false;
    }
  }

  // Few formats can escape a sign, and each does it differently. So it takes its full-width form,
  // and an apostrophe its curly one, which no format reads.
  void MakeWordsSafe() {
    const bool doubles =
        syntax_.percent || (directives_.printf && !directives_.qt && !in_words_['%']);
    char before = ' ';
    for (size_t i = 0; i < parts_.size(); ++i) {
      const std::string_view words = parts_[i].words;
      std::string safe;
      for (size_t at = 0; at < words.size(); before = words[at++]) {
        char next = i + 1 < parts_.size() ? BytesOf(parts_[i + 1])[0] : ' ';
        if (at + 1 < words.size()) next = words[at + 1];
        if (words[at] == '%' && doubles) {
          safe += "%%";
        } else if (words[at] == '\'' && curls_) {
          safe += markup::IsAmong(before, U" ([") ? "‘" : "’";
        } else if (IsUnsafe(words.substr(at), next)) {
          text::AppendUtf8(static_cast<char32_t>(words[at] - '!') + U'！', safe);
        } else {
          safe += words[at];
        }
      }
      if (words.empty()) before = 'x';
      parts_[i].words = std::move(safe);
    }
  }

  // Whether `right` would be read as more of `left`, as after $name, %1 or --all.
  bool WouldJoin(const Part& left, const Part& right) const {
    const std::string_view bytes = BytesOf(left);
    const char first = BytesOf(right)[0];
    if (left.source.empty()) {
      // An option or a name has no letter before it.
      return !right.source.empty() && (first == '-' || IsNameByte(first)) &&
             IsNameByte(bytes.back()) &&
             (right.source.begin == 0 || !IsNameByte(text_[right.source.begin - 1]));
    }
    if (!right.source.empty() && right.source.begin == left.source.end) return false;
    const char was = left.source.end < text_.size() ? text_[left.source.end] : ' ';
    if (bytes.starts_with("@:") || bytes.starts_with("@.")) {
      return first != was && first != ' ' && IsNameByte(bytes.back());
    }
    if (markup::IsAsciiDigit(bytes.back()) && markup::IsAsciiDigit(first)) return true;
    return (IsNameByte(bytes.back()) || markup::IsAmong(bytes.back(), U"$%")) &&
           IsNameByte(first) && !IsNameByte(was);
  }

  // The directives that take their arguments by position, in the translation's order.
  std::vector<const Directive*> Positionals() const {
    std::vector<const Directive*> found;
    const auto begin_of = [](const Directive& directive) { return directive.span.begin; };
    for (const Part& part : parts_) {
      for (auto one = std::ranges::lower_bound(directives_.all, part.source.begin, {}, begin_of);
           one != directives_.all.end() && one->span.begin < part.source.end; ++one) {
        if (one->positional()) found.push_back(&*one);
      }
    }
    return found;
  }

  // What is written for such directives if the model has reordered them, by their offsets.
  std::map<size_t, std::pair<size_t, std::string>> Reordered() {
    const std::vector<const Directive*> written = Positionals();
    if (std::ranges::is_sorted(written)) return {};
    std::vector<const Directive*> due = written;
    std::ranges::sort(due);
    const bool numbers = syntax_.numbered && !has_choices_ &&
                         std::ranges::all_of(directives_.all, [&](const Directive& one) {
                           return one.role == Directive::Role::kNumberable ||
                                  one.role == Directive::Role::kLiteral ||
                                  (!one.positional() && text_[one.span.begin] != '%');
                         });
    if (!numbers) {
      complete_ = false;
      segments_.Warn(Formatted(
          "the translation of {} wants its arguments in another order, which the message's format "
          "does not allow",
          rows::Quoted(text_)));
    }
    std::map<size_t, std::pair<size_t, std::string>> changes;
    for (size_t i = 0; i < due.size(); ++i) {
      const text::Span span = (numbers ? due : written)[i]->span;
      const std::string_view bytes = due[i]->span.In(text_);
      changes[span.begin] = {
          span.end, numbers ? Formatted("%{}${}", i + 1, bytes.substr(1)) : std::string(bytes)};
    }
    return changes;
  }

  RichText Write() {
    RichText pieces;
    const auto add_words = [&](std::string_view words) {
      if (words.empty()) return;
      if (pieces.empty() || pieces.back().kind != Kind::kCharacter) pieces.emplace_back();
      pieces.back().text += words;
    };
    const auto add_source = [&](text::Span span) {
      for (auto tag = tags_.lower_bound(span.begin); tag != tags_.end() && tag->first < span.end;
           ++tag) {
        add_words(text::Span{span.begin, tag->first}.In(text_));
        pieces.push_back(*tag->second);
        span.begin = tag->first + 1;
      }
      add_words(span.In(text_));
    };
    const auto changes = Reordered();
    for (size_t i = 0; i < parts_.size(); ++i) {
      const Part& part = parts_[i];
      // Too few words were left for this line, and a message must not gain a line end at its end.
      if (part.line_break && (i + 1 == parts_.size() || parts_[i + 1].line_break ||
                              parts_[i + 1].words.starts_with('\n'))) {
        continue;
      }
      if (i > 0 && WouldJoin(parts_[i - 1], part)) add_words(" ");
      add_words(part.words);
      text::Span rest = part.source;
      for (auto change = changes.lower_bound(rest.begin);
           change != changes.end() && change->first < rest.end; ++change) {
        add_source({rest.begin, change->first});
        add_words(change->second.second);
        rest.begin = change->second.first;
      }
      add_source(rest);
    }
    return pieces;
  }

  Segments& segments_;
  const Origin& origin_;
  MessageSyntax syntax_;

  std::string text_;  // With a space for each of the caller's tags.
  std::string view_;
  std::map<size_t, const Inline*> tags_;
  std::optional<Accelerator> accelerator_;
  Directives directives_;
  std::vector<Token> tokens_;
  text::Span counter_;
  std::bitset<256> in_words_;  // The bytes that the source has outside its tokens.
  bool has_choices_ = false;
  bool has_markup_ = false;
  bool curls_ = false;  // A straight apostrophe might quote.

  std::vector<Part> parts_;
  bool changed_ = false;
  bool complete_ = true;
};

}  // namespace
}  // namespace message

Translated<RichText> TranslateMessage(Segments& segments, const RichText& message,
                                      const Origin& origin, const MessageSyntax& syntax) {
  size_t size = 0;
  for (const Inline& piece : message)
    size += piece.kind == Kind::kCharacter ? piece.text.size() : 1;
  if (size > kMaxMessageBytes) {
    Fail(ErrorCode::kLimitExceeded, "a message has {} bytes, but one may have at most {}", size,
         kMaxMessageBytes);
  }
  return message::Rewriter(segments, origin, syntax).Of(message);
}

Translated<std::string> TranslateMessage(Segments& segments, std::string_view message,
                                         const Origin& origin, const MessageSyntax& syntax) {
  const Translated<RichText> made =
      TranslateMessage(segments, RichText{{.text = std::string(message)}}, origin, syntax);
  std::string text;
  for (const Inline& piece : made.text) text += piece.text;
  return {std::move(text), made.changed, made.complete};
}

}  // namespace xiyi::formats
