#include "translation/formats/prose.h"

#include "translation/markup/characters.h"
#include "translation/markup/pattern.h"

namespace xiyi::formats {
namespace {

constexpr std::string_view kNoProse = R"(^(?:
  # URLs and paths, but not the end of a price.
    (?! /(?: mo | month | yr | year | week | day | night | hr | hour ) $ )
    (?: [a-z][a-z0-9+]{1,15}+ :// | (?: data | mailto | tel | urn ) : | (?: ~ | \.\.? )? /(?=[\w{:.]) )
      [!-~]*+
  | (?: [A-Za-z]: | \\ ) \\ [^\n]*+
  | (?: application | text | image | audio | video | font
      | Africa | America | Asia | Atlantic | Australia | Europe | Pacific | Etc ) / [\w.+/-]++
  | [a-z0-9@_.-]++ (?: / [a-z0-9_.-]*+ ){2,}+
  # Colours, selectors and lengths.
  | \#[[:xdigit:]]{3,8}+ | [\#.][a-z]\w*+[-_][\w-]++ | \.[a-z0-9]{1,5}+
  | (?: rgba? | hsla? | oklch | var | calc | url | [a-z]++-gradient ) \( [^\n]*+
  | (?: -?[\d.]++ (?: px | r?em | pt | v[hw] | % )? \ ?+ )++
  # Dates, and patterns for them.
  | \d{4}-\d\d-\d\d [T\ ] [\d:.+-]++ (?: Z | \ UTC | \ GMT )?
  | (?: [A-Z][a-z]{2},\ )? \d\d?\ [A-Z][a-z]{2}\ \d{4}\ [\d:]++\ (?: GMT | UTC | [-+]\d{4} )
  | (?= .{0,40}? (?: YY | yy | MM | DD | mm: | :mm ) )
      (?: (?: Do | ([YyMDdEHhmsSAaZzL]) \g{-1}*+ ) (?![A-SU-Za-z]) | [-/.,:\ T'] )++
  # Locales.
  | [a-z]{2,3} [-_] (?: [A-Z]{2} | \d{3} | (?: Han[st] | Latn | Cyrl | Arab ) (?:[-_][A-Z]{2})? )
  | (?: zh | en | pt | es | fr | de ) - [a-z]{2}
  # Names in code and of files: with an underscore, a dot, a colon, an inner capital or a digit.
  | (?= [\w.:/@+=-]++ $ ) (?! _?[A-Z][a-z]*+_?[a-z]*+ [.:]*+ $ | \d++(?:st|nd|rd|th)?-[A-Za-z]++ $
      | [A-Za-z]++-\d\d?$ )
      (?= .*? (?: \w_ | _\w | \w\.\w\w | [a-z]:[a-z] | [a-z][A-Z] | [A-Za-z]\d | \d[A-Za-z]++[\d-]
          | -\d ) ) .*+
  | (?! .*? -(?: to | and | of | in | by | the | a )- ) [a-z]++ (?: -[a-z]++ ){2,}+
)$)";

// Those that a language's code may be spelt as, too.
constexpr std::string_view kShortWords =
    " am an as at be by do go he hi if in is it me my no of ok on or pm so to up us we ";

// Under these a word in small letters is one that a program looks for.
constexpr std::string_view kTechnicalKeys =
    " id key type kind icon class classname slug href src url link path route to color colour"
    " background locale lang language code variant format target dir direction align position"
    " layout component theme mode display orientation rel ref ";

}  // namespace

bool IsProse(std::string_view value, std::string_view key) {
  static const markup::SearchPattern kPattern(kNoProse);
  value = text::Trim(value);
  if (value.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == value.npos) {
    const std::string name = markup::AsciiLowerCase(key);
    if (name == value) return true;
    if (markup::IsListed(name, kTechnicalKeys) ||
        markup::IsListed(value, " true false null ltr rtl ") ||
        (value.size() == 2 && !markup::IsListed(value, kShortWords))) {
      return false;
    }
  }
  // The start of a long value tells as much, and is quicker to judge.
  return !kPattern.IsIn(value.substr(0, 2000));
}

}  // namespace xiyi::formats
