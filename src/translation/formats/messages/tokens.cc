#include "translation/formats/messages/tokens.h"

#include <algorithm>

#include "translation/markup/characters.h"
#include "translation/markup/pattern.h"

namespace xiyi::formats::message {
namespace {

// \x01, \x02 and \x04 are kBarrier, kDirective and kCallersAtom. A repeat that can fail is bounded
// or cannot begin again within itself, which keeps a search linear.
constexpr std::string_view kTokens = R"(
    (*:barrier) [\x01\x04]
  | (*:url) (?<![A-Za-z0-9]) (?: [A-Za-z][A-Za-z0-9+]{1,15}:// | www\. | mailto: )
      [!\#-&(-;=?-_a-z~\x02\x04]++
  | (*:atom) (?<![\w.+-]) [\w.+-]{1,64}+ @ [\w-]{1,63}+ (?: \. [\w-]{1,63}+ ){1,8}+
  # Directives that are joined, as in %d/%d, stay so.
  | (*:atom) \x02++ (?: [-=:/._@]{1,3}+ \x02++ )*+ (?: (?: \.[a-z]{2,4}\b | [_/]\w*_\w*+ ) )?

  | (*:atom) < (?<code> code | kbd | tt | samp | pre | script | style ) \b [^<>\x01]*+ >
      [^<\x01]*+ </\k<code>>
  | (*:atom) <!-- [^<>\x01]*+ >
  # <no name> is words, but <details open> is not if its end tag follows.
  | (*:phrase) < (?= (?<first> [A-Za-z]{2,32}+ ) \ [A-Za-z] [\w\ ,.:'\x02-]{0,80}+ >
      (?! (?s: .{0,500}? ) </\k<first>> ) )
  # Nor is a lone <none> a tag.
  | (*:phrase) \A < (?! (?i: html | head | body | div | span | strong | small | code | pre | table
      | blockquote | center ) > ) (?= [A-Za-z]{3,32}+ > \z )
  | (*:tag) </? (?: [A-Za-z][\w:.-]*+ | \d++ ) (?: \s [^<>\x01]*+ | / )? >
  | (*:phrase-end) >
  | (*:atom) & (?: \#?\w{1,32}+ ; | & )
  # Markdown's and reStructuredText's code and links.
  | (*:link) (?: :(?: ref | doc | term | download ): | (?<![\w`:]) (?= `[^`]{1,999}+`_ ) )
      ` (?= [^`<>\x01\n]{2,200}+ (?<=\ ) < [^`<>\x01\n]{1,999}+ > ` )
  | (*:link-end) \ < [^`<>\x01\n]{1,999}+ > ` _{0,2}+
  # After a letter, a lone backtick is an apostrophe.
  | (*:atom) (?: :[a-z:]{2,32}+ )? (?: `` [^`\x01]{1,200}+ ``
      | (?! (?<=[A-Za-z]) ` (?: [stdm] | ll | re | ve ) \b ) ` [^`'\x01\n]{1,200}+ ` _{0,2}+ )
  | (*:link) \[ (?= [^\[\]\x01\n]{1,200}+ \]\( [^\s()\x01]{1,999}+ \) )
  | (*:link-end) \]\( [^\s()\x01]{1,999}+ \)
  # A wiki's links.
  | (*:atom) \[\[ [^\[\]|\x01\n]{1,200}+ \]\]
  | (*:link) \[\[ [^\[\]|\x01\n]{1,200}+ \| (?= [^\[\]\x01\n]{1,200}+ \]\] )
  | (*:link-end) \]\]

  # Options, paths, keys and names.
  | (*:atom) (?<![^\s\[(|'"`,/>\x80-\xff]) (?: -- (?:\[no-\])? | - ) [A-Za-z\x02] [\w\x02-]*+
      (?: = [\w\x02-]++ | \[= [\w\x02-]++ \] )?
  | (*:atom) (?<![^\s\[('"`=]) (?: ~ | \.\.? )? (?: / \.?[\w\x02-]++ (?:\.[\w\x02-]++)*+ ){2,}+ /?
  | (*:atom) \b (?: (?: Ctrl | Alt | Shift | Cmd | Meta | Super ) \+ ){1,4}+ (?: \w++ | [!-/:-@] )
  | (*:atom) (?<!\w) (?: [A-Za-z0-9]++ _++ [A-Za-z0-9\x02] | (?: __++ | (?<=["'`])_ ) [a-z] )
      [\w\x02]*+ (?: \.[a-z]\w*+ )*+
  | (*:atom) \\ (?: [nrt\\] | u[[:xdigit:]]{4} | [A-Za-z]\w*+ )

  | (*:boundary) \{\{ (?: PLURAL | GENDER ) : \x02*+ | (*:boundary) [{}]++
  # The columns of a table, such as a command's help has.
  | (*:boundary) \t++ | (*:boundary) (?<=[^\s.!?]) \ {2,}+ | (*:boundary) (?<=\S) \ {3,}+
  | (*:break) (?<=[A-Za-z,]) \ ?\r?\n [\ \t]*+ (?= [a-z]++ (?!:) )
  | (*:apostrophe) (?<=[A-Za-z]) '' (?=[A-Za-z]) | (*:apostrophes) ''
  # Signs that would be replaced if they were the model's.
  | (*:atom) % (?=[A-Za-z(<@\x02]) | (*:atom) < (?=[A-Za-z/!?]) | (*:atom) \$ (?=[(\x02])
  | (*:qt) %(?=\d) | (*:bar) \| | (*:dollar) \$ | (*:hash) \#
)";

// So long a line was probably ended only for its width.
constexpr size_t kShortestWrapped = 40;

bool IsWrapped(std::string_view view, text::Span line_end) {
  if (line_end.begin < kShortestWrapped) return false;
  const std::string_view before = view.substr(line_end.begin - kShortestWrapped, kShortestWrapped);
  const std::string_view after = view.substr(line_end.end, kShortestWrapped);
  const std::string_view next = after.substr(0, std::min(after.find('\n'), after.find(".  ")));
  return before.find('\n') == before.npos && next.find("  ") == next.npos &&
         next.find('\t') == next.npos;
}

Token TagAt(std::string_view view, text::Span span) {
  const std::string_view tag = span.In(view);
  const size_t start = tag[1] == '/' ? 2 : 1;
  const std::string name(tag.substr(start, tag.find_first_of(" \t\r\n/>", start) - start));
  if (markup::IsListed(markup::AsciiLowerCase(name),
                       " p br hr div ul ol li dl dt dd h1 h2 h3 h4 h5 h6 table tr td th blockquote"
                       " html head body qt ")) {
    return {span, Token::Role::kBoundary, name};
  }
  if (tag.ends_with("/>")) return {span, Token::Role::kAtom, name};
  return {span, start == 2 ? Token::Role::kEndTag : Token::Role::kStartTag, name};
}

// Without the punctuation of the sentence around it.
text::Span TrimUrl(std::string_view view, text::Span url) {
  const bool bracketed = url.In(view).find('(') != view.npos;
  while (markup::IsAmong(view[url.end - 1], bracketed ? U".,:;!?]" : U".,:;!?])")) --url.end;
  return url;
}

}  // namespace

std::vector<Token> FindTokens(std::string_view view, const TokenRules& rules) {
  using enum Token::Role;
  static const markup::SearchPattern kPattern(kTokens);
  std::vector<Token> tokens;
  bool in_phrase = false;
  const auto add = [&](text::Span span, std::string_view mark) {
    if (mark == "barrier") return tokens.push_back({span, Token::Role::kOutside});
    if (mark == "tag") return tokens.push_back(TagAt(view, span));
    if (mark == "link") return tokens.push_back({span, kStartTag, "["});
    if (mark == "link-end") return tokens.push_back({span, kEndTag, "["});
    if (mark == "phrase" || (mark == "phrase-end" && in_phrase)) {
      in_phrase = mark == "phrase";
      return tokens.push_back({span, in_phrase ? kStartTag : kEndTag, "<"});
    }
    if (mark == "url") {
      // Segments knows best where one ends that goes on in another script.
      const bool plain = span.In(view).find_first_of("%$&@#~\\\2\4") == view.npos;
      if (plain && span.end < view.size() && (view[span.end] & 0x80) != 0) return;
      return tokens.push_back({TrimUrl(view, span), kUrl});
    }
    if (mark == "boundary" || (mark == "bar" && rules.bars)) {
      return tokens.push_back({span, kBoundary});
    }
    if (mark == "break" && IsWrapped(view, span)) return tokens.push_back({span, kBreak});
    if (mark == "apostrophe" || (mark == "apostrophes" && rules.icu)) {
      return tokens.push_back({span, kApostrophe});
    }
    if (mark == "atom" || mark == "apostrophes" || (mark == "dollar" && rules.dollar) ||
        (mark == "qt" && rules.qt) || ((mark == "hash" || mark == "bar") && rules.choices)) {
      tokens.push_back({span, kAtom});
    }
  };
  kPattern.ForEach(view, add);
  return tokens;
}

}  // namespace xiyi::formats::message
