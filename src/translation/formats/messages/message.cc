#include "translation/formats/messages/message.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "base/error.h"
#include "files/rows/messages.h"
#include "translation/formats/messages/source.h"
#include "translation/formats/messages/writer.h"

namespace xiyi::formats {
namespace message {
namespace {

// Tags that are nested deeper are not paired.
constexpr size_t kMostOpenTags = 64;

// What stands for a tag that Segments is given.
struct Stand {
  Kind kind = Kind::kAtom;
  text::Span span;
  markup::Traits traits = {};
  bool boundary = false;  // A line end that is not the message's follows it.
  bool count = false;     // A pair around MessageSyntax::count.
  const Choice* choice = nullptr;
};

// Hands each branch of a message to Segments, and gathers what comes back.
class Rewriter {
 public:
  Rewriter(Segments& segments, const Origin& origin, const Source& source)
      : segments_(segments), origin_(origin), source_(source) {}

  Translated<std::vector<Part>> Translate() && {
    TranslateBranch(source_.whole);
    return {std::move(parts_), changed_, complete_};
  }

 private:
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
        const Inline& tag = *source_.tags.at(token.span.begin);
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
        stand.count = source_.syntax.count && token.span == source_.counter;
    }
    return stand;
  }

  // The branch as Segments takes it. A tag's text is its index in `stands`.
  RichText Compose(const Branch& branch, std::vector<Stand>& stands) const {
    RichText pieces;
    size_t from = branch.span.begin;
    const auto add_words = [&](size_t end) {
      if (end > from) pieces.push_back({.text = source_.text.substr(from, end - from)});
    };
    const auto add_tag = [&](const Stand& stand) {
      pieces.push_back({Kind::kAtom, std::to_string(stands.size())});
      stands.push_back(stand);
    };
    Pairing pairing;
    std::span<const Choice> choices = branch.choices;
    const auto begin_of = [](const Token& token) { return token.span.begin; };
    for (auto token = std::ranges::lower_bound(source_.tokens, from, {}, begin_of);
         token != source_.tokens.end() && token->span.begin < branch.span.end; ++token) {
      if (token->span.begin < from) continue;
      add_words(token->span.begin);
      from = token->span.end;
      if (!choices.empty() && token->span.begin == choices[0].span.begin) {
        add_tag({.span = choices[0].span, .choice = choices.data()});
        from = choices[0].span.end;
        choices = choices.subspan(1);
      } else if (token->role == Token::Role::kApostrophe) {
        pieces.push_back({.text = "'"});
      } else {
        add_tag(StandFor(*token, stands, pairing));
        if (stands.back().boundary) pieces.push_back({.text = "\n"});
        if (!stands.back().count) continue;
        stands.back().kind = Kind::kOpen;
        pieces.push_back({.text = std::to_string(*source_.syntax.count)});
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
        const bool own_break =
            stand.kind == Kind::kBreak && !source_.tags.contains(stand.span.begin);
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
    const std::string number = std::to_string(*source_.syntax.count);
    const std::string words = start < parts_.size() ? parts_[start].words : "";
    const size_t at = words.find(number);
    auto place = parts_.begin() + static_cast<ptrdiff_t>(start);
    if (at == words.npos) {
      complete_ = false;
      parts_.insert(place, {.source = source_.counter});
      return;
    }
    place = parts_.erase(place);
    if (at + number.size() < words.size()) {
      place = parts_.insert(place, {.words = words.substr(at + number.size())});
    }
    place = parts_.insert(place, {.source = source_.counter});
    if (at > 0) parts_.insert(place, {.words = words.substr(0, at)});
  }

  Segments& segments_;
  const Origin& origin_;
  const Source& source_;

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
  const std::optional<message::Source> source = message::ReadSource(message, syntax);
  if (!source) {
    std::string words;
    for (const Inline& piece : message) words += piece.kind == Kind::kCharacter ? piece.text : "";
    segments.Warn(Formatted("{} is not translated, since its plural or select cannot be read",
                            rows::Quoted(words)));
    return {message, false, false};
  }
  auto parts = message::Rewriter(segments, origin, *source).Translate();
  if (!parts.changed) return {message, false, parts.complete};
  message::Written written = message::Write(*source, std::move(parts.text));
  if (!written.in_order) {
    segments.Warn(Formatted(
        "the translation of {} needs its arguments in another order, which its format cannot say",
        rows::Quoted(source->text)));
  }
  return {std::move(written.text), true, parts.complete && written.in_order};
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
