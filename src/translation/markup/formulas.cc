#include "translation/markup/formulas.h"

#include <algorithm>

#include "translation/markup/characters.h"

namespace xiyi::markup {
namespace html_formulas {

// Each search gives up at the next opening of its kind, which keeps the whole linear.
class Finder {
 public:
  explicit Finder(std::string_view bytes) : bytes_(bytes) {}

  // The first that begins within `span`. Empty if there is none.
  text::Span Find(text::Span span) {
    const std::string_view within = bytes_.substr(0, span.end);
    for (size_t at = span.begin; (at = within.find_first_of("\\$", at)) != within.npos; ++at) {
      ParseBudget::Step();
      if (const size_t end = EndOf(at); end != 0) return {at, end};
      if (within[at] == '\\' || Starts(at, "$$")) ++at;
    }
    return {};
  }

 private:
  bool Starts(size_t at, std::string_view wanted) const {
    return bytes_.substr(at).starts_with(wanted);
  }
  char At(size_t at) const { return at < bytes_.size() ? bytes_[at] : ' '; }

  bool AtTag(size_t at) const {
    return at >= bytes_.size() || bytes_[at] == kMaskedBlock ||
           (bytes_[at] == '<' && (IsAsciiLetter(At(at + 1)) || IsAmong(At(at + 1), U"/!")) &&
            !Starts(at, "<br>") && !Starts(at, "<br/>") && !Starts(at, "<br />"));
  }

  // Or 0.
  size_t EndOf(size_t at) {
    if (Starts(at, "\\(")) return Close(at, "\\(", "\\)");
    if (Starts(at, "\\[")) return Close(at, "\\[", "\\]");
    if (Starts(at, "\\begin{")) return CloseEnvironment(at);
    if (Starts(at, "\\ref{") || Starts(at, "\\eqref{")) return Close(at, "\\", "}");
    if (bytes_[at] != '$') return 0;
    const std::string_view sign = Starts(at, "$$") ? "$$" : "$";
    const size_t end = Close(at, sign, sign);
    if (end == 0) return 0;
    // Not prices, %1$s or a shell's variables.
    const std::string_view inside = text::Span{at + sign.size(), end - sign.size()}.In(bytes_);
    const bool mathematical = inside.find_first_of("\\^_=+(<>&") != inside.npos;
    const bool symbol = text::Trim(inside).size() <= 3 && !IsAsciiDigit(At(at + sign.size()));
    if (sign.size() == 2) return mathematical || symbol ? end : 0;
    const bool apart = !IsAsciiWord(At(at - 1)) && !IsAsciiWord(At(end)) && At(end) != '{' &&
                       text::Trim(inside) == inside && !inside.starts_with('{');
    const bool ascii = std::ranges::all_of(inside, [](unsigned char code) { return code < 0x80; });
    return apart && (mathematical || symbol) && (ascii || inside.find('\\') != inside.npos) ? end
                                                                                            : 0;
  }

  size_t Close(size_t begin, std::string_view open, std::string_view close) const {
    for (size_t at = begin + open.size(); !AtTag(at); ++at) {
      ParseBudget::Step();
      if (Starts(at, close)) return at + close.size();
      if (Starts(at, open)) break;
      if (Starts(at, "\\\\") || Starts(at, "\\$")) ++at;
    }
    return 0;
  }

  size_t CloseEnvironment(size_t at) {
    if (at < unclosed_until_) return 0;
    size_t depth = 0;
    for (; !AtTag(at); ++at) {
      ParseBudget::Step();
      depth += Starts(at, "\\begin{");
      if (Starts(at, "\\end{") && --depth == 0) return Close(at, "\\", "}");
    }
    unclosed_until_ = at;
    return 0;
  }

  std::string_view bytes_;
  size_t unclosed_until_ = 0;
};

}  // namespace html_formulas

void EmitAroundFormulas(std::span<const Token> tokens, std::string_view bytes,
                        RunBuilder& builder) {
  html_formulas::Finder finder(bytes);
  size_t done = 0;
  for (const Token& token : tokens) {
    if (token.kind != Kind::kCharacter || !token.decoded.empty()) {
      if (token.span.begin >= done) Emit(token, bytes, builder);
      continue;
    }
    done = std::max(done, token.span.begin);
    while (done < token.span.end) {
      const text::Span formula = finder.Find({done, token.span.end});
      builder.Text(bytes, {done, formula.empty() ? token.span.end : formula.begin});
      if (!formula.empty()) builder.Add(Kind::kAtom, formula);
      done = formula.empty() ? token.span.end : formula.end;
    }
  }
}

}  // namespace xiyi::markup
