#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <utility>

#include "translation/markup/characters.h"
#include "translation/markup/frame.h"

namespace xiyi::markup {
namespace {

// In the view of a run that patterns read, a letter of a script whose words follow a URL with no
// space between.
constexpr char kUnspacedLetter = '\x80';

// Patterns read one byte for each unit: ASCII, \x01 for markup, \x80 for kUnspacedLetter,
// \x81 for another letter, \x83 for a masked template and \x82 for the rest. A repeat that
// can fail is bounded, which keeps a search linear. A mark gives the kind of atom.
constexpr std::string_view kEverywhere = R"((?x)
    (*:url) (?<![A-Za-z0-9])
      (?: [A-Za-z][A-Za-z0-9+]{1,15}:// | (?i: www\. | mailto: ) (?=[\w\x80]) )
      (?: [^\x00-\x20<>"`\x80\x82]++ | (?=\x80) )
  | (*:url) (?<![\w.+-]) [\w.+-]{1,64}+ @ [\w-]{1,63}+ (?: \. [\w-]{1,63}+ ){1,8}+
  | (*:named) <\ {0,2}/?\ {0,2} (?i: s\ {0,2}\d{1,9} | sn | source | target ) \ {0,2}/?\ {0,2}>
  | (*:named) </?\d{1,9}/?>
  # The frame of an ICU message.
  | (*:ordered) \{ \w{1,64}+ ,\ ? (?: plural | selectordinal | select ) , [\w\ :=]{1,64}+ \{
  | (*:ordered) \} \ {0,16}+ (?: \} | (?: =\d{1,9} | zero|one|two|few|many|other|(?:fe)?male ) \ ?\{ )
  | (*:named) \{\{ [^\x01]{0,200}? \}\} \}?
  | (*:named) \{% [^\x01]{0,200}? %\}
  | (*:named) \$\{ [^\x01{}]{1,200}+ \}
  | (*:ordered) \{ (?: [:!] [^\x00-\x20{}\x82]{1,16}+ )? \}
  | (*:named) %?\{ (?: [^\x00-\x20{}\x82]{1,64}+ | \ \w{1,64}+\  ) \}
  | (*:named) \{ \w{1,64}+ ,\ ? (?: number | date | time ) [^\x01{}]{0,32}+ \}
  | (*:named) % [A-Z_]{2,64}+ %
  | (*:named) % (?: \d{1,2}\$ | \(\w{1,64}+\) ) (?&conversion)
  | (*:ordered) (?<!\d) % (?&conversion)
  | (*:ordered) % (?&conversion) (?![A-Za-z\x81])
  | (*:named) (?<!\d) %\d{1,2}+ (?!\w)
  | (*:named) %%
  | (?(DEFINE) (?<conversion>
      [-+\#0,]{0,4} (?:\d{1,3}|\*)? (?:\.(?:\d{1,3}|\*))? (?:hh?|ll?|[zjtL])? [sdiufFeEgGxXocpr@]
    )) (*FAIL)
)";
// XML's text may be HTML, escaped or in a CDATA section, or one of Android's strings.
constexpr std::string_view kInXml = R"(
  | (*:ordered) < (?<name> code | pre | script | style ) \b [^<>\x01]*+ > [^<\x01]*+ </\k<name>>
  | (*:ordered) < (?<kept> \w{1,16}+ ) (?= [^<>\x01]{1,200} \b (?: translate=["']?no | notranslate ) \b )
      [^<>\x01]*+ > [^<\x01]*+ </\k<kept>>
  | (*:ordered) <!-- [^<>\x01]*+ >
  | (*:ordered) < [A-Za-z]\w{0,16}+ \ [^<>=\x01]*+ = [^<>\x01]*+ >
  | (*:ordered) </? (?i: [abipu] | blockquote | [bh]r | code | div | em | figure | h[1-6] | li | [ou]l
      | pre | span | strong | su[bp] | table | t[dhr] | t(?:body|head) ) \ ?/?>
  | (*:named) &\#?\w{1,32}+;
  | (*:ordered) \\ (?: [nt] | u[[:xdigit:]]{4} )
  | (*:named) (?<!\w) @ (?: \w{1,32}+: )? [a-z]{1,32}+ / \w [\w.]{0,128}
)";
// Elsewhere <Your name> would be words.
constexpr std::string_view kInCdata = R"(
  | (*:ordered) </?[A-Za-z] [^<>\x01]{0,1000}+ >
)";

// Some generators read Markdown there, so its code and the targets of its links must stay.
constexpr std::string_view kInHtmlInMarkdown = R"(
  | (*:named) ` [^`\x01]{1,200}+ `
  | (*:ordered) !?\[ (?= [^\[\]]{0,200}+ \]\( [^()\x01]{1,500}+ \) )
  | (*:ordered) \]\( [^()\x01]{1,500}+ \)
)";

// Never freed, so that it outlives any thread still at work when the process exits.
const pcre2_code* Compile(const std::string& pattern) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code* code = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(), 0,
                                   &error, &offset, nullptr);
  if (code == nullptr) throw std::bad_alloc();
  return code;
}

const pcre2_code* PatternFor(Place place) {
  static const pcre2_code* const everywhere = Compile(std::string(kEverywhere));
  static const pcre2_code* const xml = Compile(std::string(kEverywhere).append(kInXml));
  static const pcre2_code* const cdata =
      Compile(std::string(kEverywhere).append(kInXml).append(kInCdata));
  static const pcre2_code* const html = Compile(std::string(kEverywhere).append(kInHtmlInMarkdown));
  if (place == Place::kHtmlInMarkdown) return html;
  return place == Place::kCdata ? cdata : place == Place::kXml ? xml : everywhere;
}

char Project(const Unit& unit) {
  if (unit.kind == Kind::kBreak) return ' ';
  if (unit.kind != Kind::kCharacter) return unit.traits.masked ? '\x83' : '\x01';
  if (unit.code < 0x80) return static_cast<char>(unit.code);
  if (!IsWordCharacter(unit.code)) return '\x82';
  // Korean joins its particles to a URL, and Thai, Lao, Burmese and Khmer have no spaces.
  const auto within = [&](char32_t first, char32_t last) {
    return unit.code >= first && unit.code <= last;
  };
  const bool unspaced = IsSpaceless(unit.code) || within(0xAC00, 0xD7A3) || within(0xE00, 0xEFF) ||
                        within(0x1000, 0x109F) || within(0x1780, 0x17FF);
  return unspaced ? kUnspacedLetter : '\x81';
}

// So many letters are one word, and a few more may name a folder. More are likely a clause.
constexpr size_t kLongestWord = 4;
constexpr size_t kLongestFolder = 8;
// Looking no further for a delimiter keeps the search linear.
constexpr size_t kLongestDelimited = 2048;
constexpr size_t kNearby = 40;

bool IsUrlByte(char byte) {
  return static_cast<unsigned char>(byte) > ' ' && byte != '\x82' &&
         std::string_view("<>\"`").find(byte) == std::string_view::npos;
}

// Without the punctuation of the sentence around it.
size_t UrlLength(std::string_view url) {
  auto round = std::ranges::count(url, ')') - std::ranges::count(url, '(');
  auto square = std::ranges::count(url, ']') - std::ranges::count(url, '[');
  while (std::string_view(".,:;!?'*_~([").find(url.back()) != url.npos ||
         (url.back() == ')' && round-- > 0) || (url.back() == ']' && square-- > 0)) {
    if (url.size() == 1) break;
    url.remove_suffix(1);
  }
  return url.size();
}

// Whether `url` would point nowhere without what follows it.
bool IsUnfinished(std::string_view url) {
  return IsAmong(url.back(), U"=#_") || url.ends_with("_(") || url.ends_with("/wiki/") ||
         url.ends_with("/item/");
}

// Whether a name may begin after `url`. Elsewhere a change of script is the end of the URL.
bool AwaitsName(std::string_view url) {
  if (IsUnfinished(url) || IsAmong(url.back(), U"/-")) return true;
  const size_t slash = url.rfind('/');
  const bool in_path = slash != url.npos && slash > 0 && url[slash - 1] != '/';
  return in_path && (IsAsciiDigit(url.back()) || url.back() == ':');
}

// Whether `rest`, after a name of `size` letters, goes on as a URL does and a sentence does not.
bool GoesOn(std::string_view rest, size_t size) {
  const auto skip = [&](size_t at, auto wanted) {
    while (at < std::min(rest.size(), kNearby) && wanted(rest[at])) ++at;
    return at;
  };
  const auto in_key = [](char byte) { return IsAsciiWord(byte) || byte == '_'; };
  if (rest.starts_with('?') || rest.starts_with('&')) {
    return rest.substr(skip(1, in_key)).starts_with('=');
  }
  if (rest.starts_with('/') || rest.starts_with('=')) return size <= kLongestFolder;
  if (rest.starts_with('_') || rest.starts_with('#')) return rest.size() > 1 && IsUrlByte(rest[1]);
  // A file's extension, perhaps after a date or number.
  rest.remove_prefix(skip(0, [](char byte) { return IsAsciiDigit(byte) || byte == '-'; }));
  return rest.starts_with('.') && rest.size() > 2 && rest[1] >= 'a' && rest[1] <= 'z' &&
         IsAsciiWord(rest[2]) && skip(1, IsAsciiWord) <= 6;
}

// Finds where a URL ends, without the punctuation and the words of the sentence around it. `view`
// has a byte for each unit of `run`.
class UrlFinder {
 public:
  UrlFinder(const Run& run, std::string_view view, size_t begin)
      : units_(run.units), view_(view), begin_(begin) {}

  // `end` is that of its beginning, up to any unspaced letter.
  size_t Find(size_t end) const {
    bool undelimited = false;
    while (At(end) == kUnspacedLetter) {
      const std::string_view url = UpTo(end);
      const size_t name_end = std::min(view_.find_first_not_of(kUnspacedLetter, end), view_.size());
      const size_t size = name_end - end;
      const bool in_host =
          ((url.ends_with("://") || url.ends_with("www.")) && At(name_end) == '.') ||
          (url.ends_with("\x80.") && size <= kLongestWord);
      if (!in_host && !AwaitsName(url.substr(url.size() - std::min(url.size(), kLongestDelimited))))
        break;
      if (!in_host && !std::exchange(undelimited, true)) {
        if (const auto delimited = DelimitedEnd(end)) return *delimited;
      }
      const bool word = IsUnfinished(url) && size <= kLongestWord;
      if (!in_host && !word && !GoesOn(view_.substr(name_end), size)) break;
      end = name_end;
      while (IsUrlByte(At(end)) && At(end) != kUnspacedLetter) ++end;
    }
    return Trimmed(end);
  }

 private:
  char At(size_t index) const { return index < view_.size() ? view_[index] : '\0'; }
  std::string_view UpTo(size_t end) const { return view_.substr(begin_, end - begin_); }
  size_t Trimmed(size_t end) const { return begin_ + UrlLength(UpTo(end)); }

  // The end of a URL that brackets, quotes, an element or white space set off. `name` is where its
  // first unspaced letter stands.
  std::optional<size_t> DelimitedEnd(size_t name) const {
    constexpr std::u32string_view kOpeners = U"([<\"'`（【《「『“‘";
    constexpr std::u32string_view kClosers = U")]>\"'`）】》」』”’";
    const Unit* before = begin_ > 0 ? &units_[begin_ - 1] : nullptr;
    const size_t opener = before != nullptr ? kOpeners.find(before->code) : kOpeners.npos;
    size_t depth = std::ranges::count(UpTo(name), '(');
    bool has_clauses = false;
    size_t end = name;
    for (; end < view_.size(); ++end) {
      const char32_t code = units_[end].code;
      if (code == '(') ++depth;
      if (code == ')' && depth > 0) {
        --depth;
      } else if (opener != kOpeners.npos && code == kClosers[opener]) {
        return end;
      }
      if (!IsUrlByte(view_[end])) break;
      if (end - name > kLongestDelimited || view_.substr(end).starts_with("://")) return {};
      has_clauses |= IsAmong(code, U",;!.") && At(end + 1) == kUnspacedLetter;
    }
    if (before != nullptr && before->kind == Kind::kOpen && end < view_.size() &&
        units_[end].kind == Kind::kClose && !has_clauses) {
      return Trimmed(end);
    }

    const bool at_end = end == view_.size();
    const bool labelled =
        before == nullptr || IsAmong(before->code, U":：") ||
        (before->IsBlank() && (begin_ == 1 || IsAmong(units_[begin_ - 2].code, U":：")));
    if (has_clauses || !(labelled || before->IsBlank()) || !(at_end || units_[end].IsBlank())) {
      return {};
    }
    // In a sentence with no such letters, they can only be the URL's.
    const std::string_view left =
        view_.substr(begin_ - std::min(begin_, kNearby), std::min(begin_, kNearby));
    const bool foreign = !left.empty() && left.find(kUnspacedLetter) == left.npos;
    const size_t trimmed = Trimmed(end);
    // A sentence ends at its line's end too, so that alone sets off only what is likely a name.
    const size_t letters = std::ranges::count(UpTo(end), kUnspacedLetter);
    const bool likely_name = IsUnfinished(UpTo(name)) || letters <= kLongestWord;
    if (foreign || (trimmed == end && (!at_end || labelled || likely_name))) return trimmed;
    return {};
  }

  const std::vector<Unit>& units_;
  std::string_view view_;
  size_t begin_;
};

struct Merge {
  size_t begin;
  size_t end;
  Traits traits;
};

void Apply(const std::vector<Merge>& merges, Run& run) {
  std::vector<Unit>& units = run.units;
  size_t kept = 0;
  auto merge = merges.begin();
  for (size_t i = 0; i < units.size(); ++kept) {
    ParseBudget::Step();
    while (merge != merges.end() && merge->begin < i) ++merge;
    if (merge == merges.end() || merge->begin > i) {
      units[kept] = units[i++];
      continue;
    }
    units[kept] = {units[i].begin, units[merge->end - 1].end, 0, kNone, Kind::kAtom, merge->traits};
    i = merge->end;
    while (i < units.size() && units[i].span().empty()) ++i;
  }
  units.resize(kept);
  run.Pair();
}

std::vector<Merge> Search(const Run& run) {
  std::string subject;
  for (const Unit& unit : run.units) {
    ParseBudget::Step();
    subject += Project(unit);
  }
  std::vector<Merge> merges;
  if (subject.find_first_of(":@<{}%&wW\\`[") == subject.npos) return merges;

  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
      pcre2_match_data_create(2, nullptr), pcre2_match_data_free);
  if (match == nullptr) throw std::bad_alloc();
  for (size_t from = 0;
       pcre2_match(PatternFor(run.place), reinterpret_cast<PCRE2_SPTR>(subject.data()),
                   subject.size(), from, 0, match.get(), nullptr) >= 0;) {
    ParseBudget::Step();
    const PCRE2_SIZE* found = pcre2_get_ovector_pointer(match.get());
    const std::string_view mark = reinterpret_cast<const char*>(pcre2_get_mark(match.get()));
    Merge merge{found[0], found[1], {.url = mark == "url", .ordered = mark == "ordered"}};
    if (merge.traits.url) merge.end = UrlFinder(run, subject, merge.begin).Find(merge.end);
    from = std::max(merge.end, found[1]);
    if (!run.units[merge.begin].span().empty()) merges.push_back(merge);
  }
  return merges;
}

}  // namespace

void CollapsePairs(Run& run, const std::vector<size_t>& opens) {
  std::vector<Merge> merges;
  for (const size_t open : opens) {
    if (!merges.empty() && open < merges.back().end) continue;
    const size_t end = run.units[open].partner + 1;
    const bool silent = std::all_of(&run.units[open], run.units.data() + end, [](const Unit& unit) {
      return unit.kind == Kind::kAtom ? unit.traits.silent
                                      : unit.kind != Kind::kCharacter || unit.IsBlank();
    });
    merges.push_back(
        {open, end, {.silent = silent, .opens_block = run.units[open].traits.opens_block}});
  }
  Apply(merges, run);
}

void FindAtoms(Run& run) {
  Apply(Search(run), run);

  // Emphasis stays a pair, since its delimiters depend on what comes to stand beside them.
  std::vector<size_t> textless;
  size_t next_text = run.units.size();
  for (size_t i = run.units.size(); i-- > 0;) {
    const Unit& unit = run.units[i];
    if (unit.kind == Kind::kCharacter && !unit.IsBlank()) next_text = i;
    if (unit.kind == Kind::kOpen && unit.partner < next_text && !unit.traits.emphasis) {
      textless.push_back(i);
    }
  }
  std::ranges::reverse(textless);
  if (!textless.empty()) CollapsePairs(run, textless);
}

}  // namespace xiyi::markup
