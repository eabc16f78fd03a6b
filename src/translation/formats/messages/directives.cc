#include "translation/formats/messages/directives.h"

#include <algorithm>

#include "translation/markup/pattern.h"

namespace xiyi::formats::message {
namespace {

// Where the file says that every % is a directive. It covers the printf of C, Python, Java, PHP,
// Perl, Ruby, Go, Pascal, Boost and GCC.
constexpr std::string_view kDeclaredPercents = R"(
    (*:literal) %[%m]
  | (*:named) %< [^%\x01\n]{0,80}+ %>
  | (*:named) % (?: \d++[$:] | \( [^()\x01]{0,99}+ \) | \[\d++\] | <(?!PRI)\w++> ) (?&conversion)
  | (*:named) % (?: \{\w++\} | <(?!PRI)\w++> | \d++%(?![A-Za-z%]) | \|[^|\x01]{1,16}+\| )
  | (*:ordered) % (?= [-+\ \#\d.]{0,16}+ \* | n ) (?&conversion)
  | (*:numberable) % (?&conversion)
  | (*:named) %\d++
  | (*:ordered) %[<>{}']?
  | (?(DEFINE) (?<conversion>
      (?:q(?=[+\#]))? [-+\ \#0',I^_]{0,8} (?&size)? (?: \. (?&size)? )?
      (?: <PRI\w++> | p[A-Z]\b | (?:hh?|ll?|[qjzZtTLw])? [A-Za-z@] ))
      (?<size> \d++ | \* (?:\d++\$)? )) (*FAIL)
)";

// Elsewhere "50% off" is words, and %name is one variable.
constexpr std::string_view kLikelyPercents = R"(
    (*:url) ://
  | (*:literal) %%
  | (*:variable) % (?: \#@\w++@ | (?: [A-Z]{2,3} | [A-Za-z_]\w{3,63}+ ) %(?![A-Za-z]) | L?n\b )
  | (*:named) % (?: \d{1,2}\$ | \( [\w.\ -]{1,99}+ \) | \[\d++\] | <(?!PRI)\w++> ) (?&conversion)
  | (*:qt) %L?[1-9]\d?+ (?! [\d.]*+ (?:hh?|ll?|z)? [A-Za-z] (?![A-Za-z]) ) (?:%(?![\w%]))?
  | (*:numberable) % (?&conversion) (?![A-Za-z])
  | (*:numberable) (?<!\d) % (?: @ | [sd] (?= [A-Z] | [a-z]{1,2}\b ) | [\d.]++[sdf] )
  | (*:variable) (?<!\d) % (?: [A-Za-z_]\w*+ | <\w++> )
  | (?(DEFINE) (?<conversion>
      [-+\#0',^_:]{0,3} (?:\d{1,3}|\*)? (?:\.(?:\d{1,3}|\*))?
      (?: <PRI\w++> | (?:hh?|ll?|[qjztLEO]|I64)? [A-Za-z@] ))) (*FAIL)
)";

constexpr std::string_view kTildes = R"(
  ~ (?: [-+\d,vV\#] | '[^\x01] ){0,16}+ [:@]{0,2}+ [^\x01\x04\x80-\xff]?
)";

// What ICU's apostrophes make literal. Flutter reads a variable between quotes there.
constexpr std::string_view kQuotations = R"(
  '' (*SKIP)(*FAIL) | ' [{}<\#|] [^'\x01]{0,64}+ '
)";

constexpr std::string_view kVariables = R"(
    \{\{ (?: PLURAL | GENDER ) : (*SKIP)(*FAIL)
  | (*:ordered) \{ (?: [:!] [^{}\x01\x02\n]*+ )? \}
  | (*:named) \{\{\{ [^{}\x01]*+ \}\}\}
  | (*:named) [%$\#]? \{ (?: [^{}\x01\n]++ | \{ [^{}\x01\n]*+ \} )*+ \}
  | (*:named) \$t? \( (?: [^()\x01\n]++ | \( [^()\x01\n]*+ \) )*+ \)
  | (*:literal) \$\$
  | (*:named) \$ (?: [A-Za-z_]\w*+ (?:\$(?!\w))? | \d++ (?:[.,]\d++)*+ )
  # vue-i18n's links.
  | (*:named) @ (?:\.[a-z]++)? : (?: \( [^()\s\x01]++ \) | [^\s{}()|@<\x01\x02]++ | (?=[{\x02]) )
  # Laravel's and Drupal's.
  | (*:named) (?<![^\s"'(\[>]) [:@] [A-Za-z_]\w++ (?![:/])
)";

bool IsHexEscape(std::string_view rest) {
  return rest.size() > 2 &&
         rest.substr(1, 2).find_first_not_of("0123456789ABCDEFabcdef") == std::string_view::npos;
}

class DirectiveFinder {
 public:
  explicit DirectiveFinder(std::string& view) : view_(view) {}

  void FindDeclaredPercents() {
    static const markup::SearchPattern kPattern(kDeclaredPercents);
    found.printf = true;
    kPattern.ForEach(view_, [&](text::Span span, std::string_view mark) { Add(span, mark); });
  }

  void FindLikelyPercents() {
    static const markup::SearchPattern kPattern(kLikelyPercents);
    size_t url_end = 0;
    bool of_time = false;
    kPattern.ForEach(view_, [&](text::Span span, std::string_view mark) {
      if (mark == "url") {
        if (span.begin >= url_end) url_end = view_.find_first_of(" \t\n\"<>", span.end);
        return;
      }
      const std::string_view rest = std::string_view(view_).substr(span.begin);
      if (span.begin < url_end && IsHexEscape(rest)) return;
      found.printf |= mark != "qt" && mark != "variable";
      if (mark != "numberable") {
        found.qt |= mark == "qt";
        return Add(span, mark);
      }
      // %1h is either an hour of Qt's, or has a width.
      found.qt |= span.size() == 3 && rest[1] >= '1' && rest[1] <= '9';
      of_time |= std::string_view("YyHMBbAaIjZTDR").find(view_[span.end - 1]) != rest.npos;
      Add(span, span.In(view_).find('*') == rest.npos ? mark : "ordered");
    });
    if (!of_time) return;
    for (Directive& directive : found.all) {
      if (directive.positional()) directive.role = Directive::Role::kNamed;
    }
  }

  void FindAll(const markup::SearchPattern& pattern, std::string_view role) {
    pattern.ForEach(view_, [&](text::Span span, std::string_view /*mark*/) { Add(span, role); });
  }

  void FindVariables() {
    static const markup::SearchPattern kPattern(kVariables);
    kPattern.ForEach(view_, [&](text::Span span, std::string_view mark) {
      found.dollar |= view_[span.begin] == '$';
      found.braces |= view_[span.begin] == '{' && view_[span.begin + 1] != '{';
      Add(span, mark);
    });
  }

  Directives found;

 private:
  void Add(text::Span span, std::string_view mark) {
    using enum Directive::Role;
    Directive::Role role = mark == "literal" ? kLiteral : kNamed;
    if (mark == "numberable") role = kNumberable;
    if (mark == "ordered") role = kOrdered;
    found.all.push_back({span, role});
    std::fill_n(&view_[span.begin], span.size(), kDirective);
  }

  std::string& view_;
};

}  // namespace

Directives MaskDirectives(std::string& view, const MessageSyntax& syntax) {
  static const markup::SearchPattern kTildePattern(kTildes);
  static const markup::SearchPattern kQuotationPattern(kQuotations);
  DirectiveFinder finder(view);
  if (syntax.tilde) {
    finder.FindAll(kTildePattern, "ordered");
  } else if (syntax.percent) {
    finder.FindDeclaredPercents();
  } else if (view.find('%') != view.npos) {
    finder.FindLikelyPercents();
  }
  if (syntax.icu) finder.FindAll(kQuotationPattern, "literal");
  if (view.find_first_of("{$@:") != view.npos) finder.FindVariables();
  std::ranges::sort(finder.found.all, {}, &Directive::span);
  return std::move(finder.found);
}

bool Counts(std::string_view directive) {
  static const markup::SearchPattern kPattern(R"(
      ^% (?: \d\$ | \(\w++\) )? '? (?:ll?|[zj])? (?: [diun] | <PRI[diu]\w++> ) $
    | (?i) ^(?: %\( | [%$]?\{ ) (?: n | num(?:ber)? | \w*count(?:er)? ) (?: \)s | \} ) $
  )");
  return directive.size() < 64 && kPattern.IsIn(directive);
}

}  // namespace xiyi::formats::message
