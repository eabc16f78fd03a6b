#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text/bom.h"
#include "files/rows/messages.h"
#include "translation/formats/gettext/header.h"
#include "translation/formats/gettext/syntax.h"
#include "translation/formats/messages/directives.h"
#include "translation/formats/messages/message.h"
#include "translation/formats/messages/plural_forms.h"
#include "translation/formats/readers.h"
#include "translation/markup/characters.h"

namespace xiyi::formats {
namespace po {
namespace {

// The name in a flag such as c-format, or nothing.
std::string_view FormatOf(std::string_view flag) {
  if (!flag.ends_with("-format") || flag.starts_with("no-")) return {};
  if (flag.starts_with("possible-")) flag.remove_prefix(flag.find('-') + 1);
  return flag.substr(0, flag.rfind('-'));
}

MessageSyntax SyntaxOf(const Entry& entry) {
  MessageSyntax syntax;
  bool fixed_order = false;
  for (const std::string_view flag : entry.flags) {
    const std::string_view format = FormatOf(flag);
    if (format.empty()) continue;
    syntax.icu |= markup::IsListed(format, " java icu icu-message ");
    syntax.dollar |= format == "sh";
    syntax.tilde |= format == "lisp" || format == "scheme";
    if (markup::IsListed(format, " c objc php java-printf perl awk ruby tcl elisp ")) {
      syntax.percent = syntax.numbered = true;
    } else if (markup::IsListed(format,
                                " python javascript lua go d librep smalltalk boost ycp"
                                " object-pascal modula2 gcc-internal gfc-internal ocaml"
                                " sh-printf ")) {
      syntax.percent = fixed_order = true;
    }
  }
  syntax.numbered &= !fixed_order;
  return syntax;
}

// The directives that take an argument: first those that do so by position, then the rest, sorted.
struct Arguments {
  Arguments(const std::string& message, const MessageSyntax& syntax) {
    std::string view = message;
    for (const message::Directive& one : message::MaskDirectives(view, syntax).all) {
      if (one.role == message::Directive::Role::kLiteral) continue;
      (one.positional() ? positional : named).push_back(one.span.In(message));
    }
    std::ranges::sort(named);
  }

  bool operator==(const Arguments&) const = default;

  std::vector<std::string_view> positional;
  std::vector<std::string_view> named;
};

// msgfmt holds each form against msgid_plural. Only a form that no larger number takes may have
// fewer directives, as "One file" has, and only in some formats.
bool MayFollowSingular(const Entry& entry, const PluralForm& form, const MessageSyntax& syntax) {
  if (!form.singular) return false;
  const Arguments one(entry.id.text, syntax);
  const Arguments many(entry.plural->text, syntax);
  if (one == many) return true;
  const bool lenient = std::ranges::all_of(entry.flags, [&](std::string_view flag) {
    const std::string_view format = FormatOf(flag);
    return format.empty() || markup::IsListed(format, " c objc php python-brace qt-plural ") ||
           (format == "python" && many.positional.empty());
  });
  const bool numbered = std::ranges::any_of(one.named, [](std::string_view directive) {
    return directive.starts_with('%') && directive.find('$') != directive.npos;
  });
  return !form.example && lenient && !numbered && std::ranges::includes(many.named, one.named) &&
         std::ranges::mismatch(one.positional, many.positional).in1 == one.positional.end();
}

// These ask the translator for names or settings, and are rightly empty without an answer.
bool IsQuestionToTranslator(const Entry& entry) {
  return markup::IsListed(entry.id.text,
                          " translator-credits translator_credits default:LTR"
                          " default:mm calendar:MY calendar:week_start:0 ") ||
         (entry.context && entry.context->text.ends_with(" OF TRANSLATORS"));
}

bool HasTranslation(const Entry& entry) {
  return std::ranges::any_of(entry.targets, [](const Field& one) { return !one.text.empty(); });
}

class Catalogue {
 public:
  Catalogue(std::string_view source, Segments& segments) : source_(source), segments_(segments) {
    const size_t first_end = source.find('\n');
    if (first_end != source.npos && source.substr(0, first_end).ends_with('\r')) line_end_ = "\r\n";
  }

  std::string Translate() && {
    Survey();
    SettleHeader();
    if (!header_) out_ = Formatted("msgid \"\"{0}{1}{0}{0}", line_end_, Written("msgstr", fields_));
    Parser parser(source_);
    while (const std::optional<Entry> entry = parser.Next()) {
      segments_.Check();
      if (header_ && entry->id.span == header_->id.span) {
        // Some compilers pass over a catalogue whose header is fuzzy.
        SetFuzzy(*entry, false);
        const Field& old = entry->targets[0];
        if (fields_ != old.text) edits_[old.span] = Written("msgstr", fields_);
      } else if (!entry->id.text.empty() && !IsQuestionToTranslator(*entry)) {
        Fill(*entry);
      }
      ApplyEdits();
    }
    if (!segments_.changed()) return std::string(source_);
    return std::move(out_.append(source_.substr(copied_)));
  }

 private:
  // Reads the whole file, so that a bad one is refused before anything is asked of the model.
  void Survey() {
    Parser parser(source_);
    while (std::optional<Entry> entry = parser.Next()) {
      segments_.Check();
      if (entry->IsHeader()) {
        if (!header_ && !entry->plural) header_ = std::move(entry);
        continue;
      }
      const std::string& id = entry->id.text;
      has_plurals_ |= entry->plural.has_value();
      has_translations_ |= HasTranslation(*entry);
      underscores_ |= id.size() > 2 && id[0] == '_' && id[1] >= 'A' && id[1] <= 'Z' &&
                      markup::IsLowerCase(id[2]);
    }
  }

  void SettleHeader() {
    const std::string& target = segments_.settings().target;
    fields_ = header_ ? header_->targets[0].text : "MIME-Version: 1.0\n";
    const std::string language(HeaderField(fields_, "Language").value_or(""));
    const bool named = NamesLanguage(language);
    const bool same = target.empty() || (named && IsSameLanguage(language, target));
    if (named && !same && has_translations_) {
      Invalid(
          "the catalogue has translations into {}, as its header's Language says, so those into {} "
          "cannot be added to it; translate its template (.pot) instead, or correct the header",
          rows::Quoted(language), target);
    }
    if (!same) SetHeaderField(fields_, "Language", LocaleOf(target));

    const std::string type =
        markup::AsciiLowerCase(HeaderField(fields_, "Content-Type").value_or(""));
    if (!type.ends_with("charset=utf-8")) {
      SetHeaderField(fields_, "Content-Type", "text/plain; charset=UTF-8");
    }
    if (HeaderField(fields_, "Content-Transfer-Encoding").value_or("ENCODING") == "ENCODING") {
      SetHeaderField(fields_, "Content-Transfer-Encoding", "8bit");
    }

    const std::optional<std::string_view> rule = HeaderField(fields_, "Plural-Forms");
    if (!rule && !has_plurals_) return;
    // A template's rule, if it has one, is that of the source's language.
    auto forms = rule && (same || has_translations_) ? ReadPluralForms(*rule) : std::nullopt;
    if (!forms) {
      SetHeaderField(fields_, "Plural-Forms", PluralRuleOf(target));
      forms = ReadPluralForms(PluralRuleOf(target));
    }
    forms_ = std::move(*forms);
  }

  Translated<std::string> TranslateForm(const Entry& entry, size_t index) {
    MessageSyntax syntax = SyntaxOf(entry);
    syntax.underscores = underscores_;
    const Field* source = &entry.id;
    if (entry.plural && !MayFollowSingular(entry, forms_[index], syntax)) {
      const PluralForm& form = forms_[index];
      source = &*entry.plural;
      // English has one plural, so only a number can tell the model which of several is meant. A
      // form for one number alone would be written without it.
      if (form.several && (form.singular || forms_.size() > 2)) syntax.count = form.example;
    }
    const std::string_view context = entry.context ? entry.context->text : std::string_view();
    return TranslateMessage(segments_, source->text, {source->span.begin, {}, context}, syntax);
  }

  void Fill(const Entry& entry) {
    const bool fuzzy = entry.Has("fuzzy");
    const size_t count = entry.plural ? forms_.size() : 1;
    const auto is_filled = [](const Field& target) { return !target.text.empty(); };
    if (!fuzzy && std::ranges::all_of(entry.targets, is_filled)) return;

    std::string written;
    bool changed = false;
    bool complete = !entry.plural || HasLineEndsOf(entry.plural->text, entry.id.text);
    for (size_t i = 0; i < std::max(count, entry.targets.size()); ++i) {
      const bool kept = !fuzzy && i < entry.targets.size() && is_filled(entry.targets[i]);
      if (!kept && i >= count) continue;
      if (i > 0) written += line_end_;
      if (kept) {
        written += entry.targets[i].span.In(source_);
        continue;
      }
      const Translated<std::string> made = TranslateForm(entry, i);
      changed |= made.changed;
      complete &= made.complete;
      written += Written(entry.plural ? Formatted("msgstr[{}]", i) : "msgstr", made.text,
                         !entry.Has("no-wrap"));
    }
    if (fuzzy && HasTranslation(entry)) {
      // A person's draft gives way only to a whole translation, and even then is not lost.
      if (!changed || !complete) return;
      std::string& comments = edits_[{entry.comment_at, entry.comment_at}];
      for (const Field& target : entry.targets) {
        if (!is_filled(target)) continue;
        comments += Formatted("# Was fuzzy: \"{}\"{}", Escaped(target.text), line_end_);
      }
    }
    SetFuzzy(entry, !complete);
    edits_[{entry.targets.front().span.begin, entry.targets.back().span.end}] = std::move(written);
  }

  static bool HasLineEndsOf(std::string_view one, std::string_view other) {
    return one.starts_with('\n') == other.starts_with('\n') &&
           one.ends_with('\n') == other.ends_with('\n');
  }

  void SetFuzzy(const Entry& entry, bool fuzzy) {
    if (entry.Has("fuzzy") == fuzzy) return;
    if (fuzzy && entry.flag_lines.empty()) {
      edits_[{entry.flags_at, entry.flags_at}] += Formatted("#, fuzzy{}", line_end_);
    } else if (fuzzy) {
      // Of several such lines, gettext goes by the last.
      const size_t line = entry.flag_lines.back().begin;
      edits_[{line, line + 2}] = "#, fuzzy,";
    } else {
      for (const text::Span line : entry.previous_lines) edits_[line] = "";
      for (const text::Span line : entry.flag_lines) {
        std::string others;
        for (const std::string_view flag : FlagsOf(line.In(source_))) {
          if (flag != "fuzzy") others.append(", ").append(flag);
        }
        edits_[line] = others.empty() ? "" : Formatted("#{}{}", others, line_end_);
      }
    }
  }

  std::string Written(std::string_view keyword, std::string_view text, bool wrap = false) const {
    return WriteField(keyword, text, line_end_, wrap);
  }

  void ApplyEdits() {
    for (const auto& [span, bytes] : edits_) {
      out_.append(source_.substr(copied_, span.begin - copied_)).append(bytes);
      copied_ = span.end;
    }
    edits_.clear();
  }

  std::string_view source_;
  Segments& segments_;
  std::string_view line_end_ = "\n";

  std::optional<Entry> header_;
  bool has_plurals_ = false;
  bool has_translations_ = false;
  bool underscores_ = false;
  std::string fields_;  // The header as it is to be written.
  std::vector<PluralForm> forms_;

  std::map<text::Span, std::string> edits_;  // Of one entry.
  std::string out_;
  size_t copied_ = 0;
};

}  // namespace
}  // namespace po

std::string TranslatePo(std::string_view source, Segments& segments) {
  if (source.find('\n') != source.npos || source.find('\r') == source.npos) {
    return po::Catalogue(source, segments).Translate();
  }
  // With lines that end in CR, the first comment would hold the whole file.
  std::string lines(source);
  std::ranges::replace(lines, '\r', '\n');
  lines = po::Catalogue(lines, segments).Translate();
  std::ranges::replace(lines, '\n', '\r');
  return lines;
}

std::string CharsetOfPo(std::string_view bytes) {
  // The parser would take the second byte of some characters in Shift-JIS or Big5 for a backslash.
  if (text::WithoutBom(bytes).size() != bytes.size()) return {};
  const size_t header = bytes.starts_with("msgid") ? 0 : bytes.find("\nmsgid");
  if (header == bytes.npos) return {};
  bytes = bytes.substr(header, bytes.find("\nmsgid", header + 1) - header);
  const size_t field = bytes.find("Content-Type:");
  if (field == bytes.npos || !text::Trim(bytes).starts_with("msgid \"\"")) return {};
  std::string type(bytes.substr(field, std::min<size_t>(bytes.find('\\', field) - field, 200)));
  std::erase_if(type, [](char byte) { return markup::IsAmong(byte, U"\" \t\r\n"); });
  constexpr std::string_view kName = "charset=";
  const size_t at = markup::AsciiLowerCase(type).find(kName);
  if (at == type.npos) return {};
  const std::string charset =
      type.substr(at + kName.size(), type.find(';', at) - at - kName.size());
  // A template's placeholder, and what UTF-8 covers.
  const bool plain = markup::IsListed(markup::AsciiLowerCase(charset), " charset ascii us-ascii ");
  return plain ? "" : charset;
}

}  // namespace xiyi::formats
