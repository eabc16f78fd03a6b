// E-mail addresses and URLs.

#include "analysis/identifiers/recognisers.h"

namespace xiyi::analysis::identifiers {
namespace {

bool InHost(char32_t c) { return IsAlphanumeric(c) || c == '-'; }
bool InMailbox(char32_t c) { return IsAlphanumeric(c) || Among(c, U"._%+-'"); }

struct Host {
  size_t end = 0;
  size_t parts = 0;
  std::string name;  // In lower case.

  std::string_view top() const { return std::string_view(name).substr(name.rfind('.') + 1); }
};

bool IsUsualTopDomain(std::string_view top) {
  constexpr std::string_view kUsual[] = {"com", "cn", "net", "org", "gov",  "edu", "io",  "hk",
                                         "tw",  "mo", "jp",  "uk",  "info", "top", "xyz", "vip",
                                         "me",  "co", "tv",  "ly",  "dev",  "ai",  "shop"};
  return std::ranges::find(kUsual, top) != std::end(kUsual);
}

// `lenient` also reads the dots of 163。com and 163点com.
Host ReadHost(const Characters& text, size_t at, bool lenient) {
  Host host{.end = at, .name = {}};
  while (IsAlphanumeric(text[at])) {
    const size_t begin = at;
    while (InHost(text[at])) ++at;
    while (text[at - 1] == '-') --at;
    if (host.parts++ > 0) host.name += '.';
    for (size_t index = begin; index < at; ++index) {
      host.name += static_cast<char>(Lower(text[index]));
    }
    host.end = at;
    const bool odd_dot = lenient && host.parts == 1 && Among(text[at], U"。点點,");
    if (text[at] != '.' && !odd_dot) break;
    ++at;
  }
  return host;
}

std::string Ascii(const Characters& text, size_t begin, size_t end) {
  std::string ascii;
  for (size_t at = begin; at < end; ++at) ascii += static_cast<char>(text[at]);
  return ascii;
}

size_t SchemeAt(const Characters& text, size_t at) {
  return text.StartsWith(at, {U"https://", U"http://", U"ftp://"});
}

// Full-width punctuation is the sentence's, unless the URL itself is in full width.
size_t EndOfPath(const Characters& text, size_t begin, bool wide) {
  const auto allowed = [&](size_t at) {
    return text[at] > ' ' && text[at] < 0x7F && !Among(text[at], U"<>\"`\\^{|}") &&
           (text.WrittenInAscii(at) || (wide && !Among(text[at], U",;!()")));
  };
  if (!Among(text[begin], U"/?#")) return begin;
  size_t at = begin;
  for (size_t open = 0; allowed(at); ++at) {
    if (Among(text[at], U",;") && SchemeAt(text, at + 1) > 0) break;
    if (Among(text[at], U"([")) ++open;
    if (Among(text[at], U")]") && open-- == 0) break;
  }
  while (at > begin && Among(text[at - 1], U".,;:!?'*(#[~")) --at;
  return at;
}

}  // namespace

std::vector<Identifier> FindEmails(const Characters& text, Checking checking) {
  const bool lenient = checking == Checking::kLenient;
  std::vector<Identifier> found;
  size_t floor = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    size_t sign = text[at] == '@' ? 1 : 0;
    if (lenient && sign == 0) sign = text.StartsWith(at, {U"(at)", U"[at]", U"艾特", U"#"});
    if (sign == 0) continue;
    size_t end = at, after = at + sign;
    if (lenient && text[end - 1] == ' ') --end;
    if (lenient && text[after] == ' ') ++after;
    size_t begin = end;
    while (begin > floor && InMailbox(text[begin - 1]) &&
           (text[begin - 1] != '.' || text[begin - 2] != '.')) {
      --begin;
    }
    while (begin < end && !IsAlphanumeric(text[begin]) && text[begin] != '_') ++begin;
    if (begin >= end) continue;

    const Host host = ReadHost(text, after, lenient);
    const bool plain = text[at] == '@' && end == at && after == at + 1;
    const bool whole =
        host.parts > 1 && host.top().size() > 1 &&
        (plain ? std::ranges::all_of(host.top(), IsLetter) : IsUsualTopDomain(host.top()));
    if (!whole && (!lenient || !plain || host.name.size() < 2)) continue;
    found.push_back(
        {text.Bytes(begin, host.end), Ascii(text, begin, end).append("@").append(host.name)});
    floor = host.end;
    at = floor - 1;
  }
  return found;
}

std::vector<Identifier> FindUrls(const Characters& text) {
  std::vector<Identifier> found;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!IsAlphanumeric(text[at])) continue;
    const size_t scheme = SchemeAt(text, at);
    const Host host = ReadHost(text, at + scheme, false);
    size_t end = host.end;
    if (scheme == 0) {
      const bool named = host.parts > 1 && (IsUsualTopDomain(host.top()) ||
                                            (host.parts > 2 && host.name.starts_with("www.")));
      if (text[end] == ':' && text[end + 1] == '/') {
        // A scheme may be glued to the word before it.
        const size_t glued = text.EndsWith(end, {U"https", U"http"});
        at = glued > 0 && end - glued > at ? end - glued - 1 : end;
        continue;
      }
      if (!named || text[at - 1] == '@' || text[end] == '@') {
        at = end;
        continue;
      }
    }
    if (host.parts == 0) continue;
    if (text[end] == ':' && IsDigit(text[end + 1])) {
      for (++end; IsDigit(text[end]);) ++end;
    }
    end = EndOfPath(text, end, !text.WrittenInAscii(at));
    found.push_back({text.Bytes(at, end), Ascii(text, at, end)});
    at = end - 1;
  }
  return found;
}

}  // namespace xiyi::analysis::identifiers
