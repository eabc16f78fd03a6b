#include "files/rows/text_source.h"

#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text/unicode.h"
#include "files/rows/messages.h"

namespace xiyi::rows {
namespace {

bool IsOneOf(const std::string& encoding, std::initializer_list<const char*> names) {
  return std::ranges::any_of(
      names, [&](const char* name) { return ucnv_compareNames(encoding.c_str(), name) == 0; });
}

// Removes a byte-order mark from `start` and returns the encoding that it stands for.
std::optional<std::string> TakeByteOrderMark(std::string& start) {
  UErrorCode status = U_ZERO_ERROR;
  int32_t size = 0;
  const char* name =
      ucnv_detectUnicodeSignature(start.data(), static_cast<int32_t>(start.size()), &size, &status);
  // ICU also knows signatures, such as UTF-7's, with which ordinary text may begin.
  if (name == nullptr ||
      !IsOneOf(name, {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})) {
    return std::nullopt;
  }
  start.erase(0, size);
  return name;
}

// Such a file must be refused whole, because its line ends cannot be found. `low` is the position
// of the low byte in a code unit. The test is strict, since a NUL in UTF-8 text is just text.
bool IsUnmarkedUtf16(std::string_view start, size_t low) {
  const size_t units = start.size() / 2;
  size_t narrow = 0;
  size_t line_feeds = 0;
  for (size_t at = 0; at < 2 * units; at += 2) {
    if (start[at + 1 - low] != '\0' || start[at + low] == '\0') continue;
    ++narrow;
    if (start[at + low] == '\n') ++line_feeds;
  }
  if (units >= 4 && narrow == units) return true;
  if (units < 2 || 2 * line_feeds <= static_cast<size_t>(std::ranges::count(start, '\n'))) {
    return false;
  }
  return 2 * narrow > units || MeasureDamage(start) == Damage::kMostly;
}

// ICU's callback for undecodable bytes. It writes a lone surrogate, which UTF-8 cannot encode.
void MarkUndecodable(const void* /*context*/, UConverterToUnicodeArgs* arguments,
                     const char* /*bytes*/, int32_t /*size*/, UConverterCallbackReason reason,
                     UErrorCode* status) {
  if (reason > UCNV_IRREGULAR) return;
  constexpr UChar kLoneSurrogate = 0xDC00;
  *status = U_ZERO_ERROR;
  ucnv_cbToUWriteUChars(arguments, &kLoneSurrogate, 1, 0, status);
}

bool HasOddQuotes(std::string_view text) { return std::ranges::count(text, '"') % 2 == 1; }

}  // namespace

Damage MeasureDamage(std::string_view utf8) {
  size_t characters = 0;
  size_t invalid = 0;
  size_t wide = 0;  // Other encodings rarely make these by chance, and share ASCII with UTF-8.
  for (size_t at = 0; at < utf8.size(); ++characters) {
    const text::Character character = text::Decode(utf8, at);
    if (!character.valid) ++invalid;
    if (character.valid && character.size >= 3) ++wide;
    at += character.size;
  }
  if (invalid == 0) return Damage::kNone;
  constexpr size_t kMostStraysInAscii = 3;
  const bool many = invalid > kMostStraysInAscii || 2 * invalid > characters;
  return many && invalid > wide ? Damage::kMostly : Damage::kStray;
}

class TextSource::Converter {
 public:
  explicit Converter(const std::string& encoding) {
    UErrorCode status = U_ZERO_ERROR;
    from_.reset(ucnv_open(encoding.c_str(), &status));
    to_.reset(ucnv_open("UTF-8", &status));
    ucnv_setToUCallBack(from_.get(), MarkUndecodable, nullptr, nullptr, nullptr, &status);
    ucnv_setSubstChars(to_.get(), "\xFF", 1, &status);
    if (U_FAILURE(status)) {
      Invalid("--encoding {} is unknown; try gb18030, big5, utf-16le or utf-8", Quoted(encoding));
    }
  }

  std::string_view Convert(std::string_view bytes, bool last) {
    utf8_.clear();
    const char* source = bytes.empty() ? "" : bytes.data();
    const char* const source_end = source + bytes.size();
    UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
    while (status == U_BUFFER_OVERFLOW_ERROR) {
      std::array<char, 1 << 14> buffer;
      char* target = buffer.data();
      status = U_ZERO_ERROR;
      ucnv_convertEx(to_.get(), from_.get(), &target, target + buffer.size(), &source, source_end,
                     pivot_.data(), &pivot_source_, &pivot_target_, pivot_.data() + pivot_.size(),
                     /*reset=*/false, static_cast<UBool>(last), &status);
      utf8_.append(buffer.data(), target);
    }
    if (U_FAILURE(status)) Fail(ErrorCode::kIo, "cannot decode the input: {}", u_errorName(status));
    return utf8_;
  }

 private:
  using Handle = std::unique_ptr<UConverter, decltype(&ucnv_close)>;

  Handle from_{nullptr, ucnv_close};
  Handle to_{nullptr, ucnv_close};
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_source_ = pivot_.data();
  UChar* pivot_target_ = pivot_.data();
  std::string utf8_;
};

TextSource::TextSource(const InputOptions& options) : bytes_(options) {
  constexpr size_t kLongestMark = 4;
  while (start_.size() < kLongestMark && start_.find_first_of("\r\n") == std::string::npos) {
    const std::string_view more = bytes_.Read();
    if (more.empty()) break;
    start_ += more;
  }
  if (start_.starts_with("PK\3\4") || start_.starts_with("\xD0\xCF\x11\xE0\xA1\xB1")) {
    Invalid("{} is an Office or zip file, not text; for an .xlsx workbook pass --input-format xlsx",
            options.Name());
  }

  if (const auto marked = TakeByteOrderMark(start_)) {
    encoding_ = *marked;
    marked_ = true;
  } else if (IsOneOf(options.encoding, {"UTF-16", "UTF-32"}) && !start_.empty()) {
    Invalid("{0} has no byte-order mark; pass --encoding {1}le or --encoding {1}be", options.Name(),
            options.encoding);
  } else if (IsOneOf(options.encoding, {"GBK", "GB2312", "cp936"})) {
    encoding_ = "GB18030";
  } else if (!IsOneOf(options.encoding, {"", "UTF-8", "UTF-8-sig"})) {
    encoding_ = options.encoding;
  } else if (const bool little = IsUnmarkedUtf16(start_, 0); little || IsUnmarkedUtf16(start_, 1)) {
    Invalid("{} is not valid UTF-8 text; if it is UTF-16, pass --encoding utf-16{}", options.Name(),
            little ? "le" : "be");
  }
  if (encoding_ != "UTF-8") converter_ = std::make_unique<Converter>(encoding_);
}

TextSource::~TextSource() = default;

std::string_view TextSource::Read() {
  while (true) {
    const bool first = !std::exchange(start_used_, true);
    fraction_before_last_ = first ? 0 : bytes_.FractionRead().value_or(0);
    const std::string_view bytes = first ? start_ : bytes_.Read();
    const bool last = !first && bytes.empty();
    const std::string_view utf8 = converter_ ? converter_->Convert(bytes, last) : bytes;
    last_size_ = utf8.size();
    if (!utf8.empty() || last) return utf8;
  }
}

std::optional<double> TextSource::FractionRead(size_t unused) const {
  const std::optional<double> fraction = bytes_.FractionRead();
  if (!start_used_ && fraction) return 0;
  if (unused == 0 || !fraction) return fraction;
  const double share =
      unused >= last_size_ ? 1 : static_cast<double>(unused) / static_cast<double>(last_size_);
  return *fraction - share * (*fraction - fraction_before_last_);
}

std::string TextSource::Describe(Damage damage) const {
  return Formatted(
      "{} not valid {}; if the file has another encoding, name it with --encoding{}",
      damage == Damage::kMostly ? "is" : "has bytes that are", encoding_,
      converter_ ? "" : " (--encoding gb18030 for files from Chinese Excel or Windows)");
}

void TextSource::Check(std::string_view row, std::string& error, std::string& warning) const {
  const Damage damage = MeasureDamage(row);
  if (damage == Damage::kNone) return;
  AddNote(damage == Damage::kMostly ? error : warning, "the row " + Describe(damage));
}

bool LineSource::Next(Line& line) {
  if (cursor_ < kept_.size()) {
    line.facts = kept_.ReadValue<Line::Facts>(cursor_);
    cursor_ += sizeof line.facts;
    line.text.resize(kept_.ReadValue<size_t>(cursor_));
    cursor_ += sizeof(size_t);
    kept_.Read(cursor_, line.text.size(), line.text.data());
    cursor_ += line.text.size();
    return true;
  }
  if (!ReadNew(line)) return false;
  if (mark_) {
    kept_.AppendValue(line.facts);
    kept_.AppendValue(line.text.size());
    kept_.Append(line.text);
  } else {
    kept_.Clear();
  }
  cursor_ = kept_.size();
  return true;
}

bool LineSource::NextNotBlank(Line& line) {
  while (Next(line)) {
    if (!line.IsBlank()) return true;
  }
  return false;
}

std::optional<char> LineSource::PeekByte(size_t offset) {
  while (offset >= unused_.size()) {
    const std::string_view more = text_.Read();
    if (more.empty()) return std::nullopt;
    unused_ = peeked_ += more;
  }
  return unused_[offset];
}

std::string_view LineSource::TakeBytes() {
  Fill();
  return std::exchange(unused_, {});
}

bool LineSource::ReadNew(Line& line) {
  if (last_break_ == "\r" && Fill() && unused_.front() == '\n') {
    unused_.remove_prefix(1);
    last_break_ = "\r\n";
  }
  if (!Fill()) return false;
  line.facts = {.number = ++lines_read_, .break_before = last_break_};
  line.text.clear();
  while (Fill()) {
    const auto end =
        std::ranges::find_if(unused_, [](char byte) { return byte == '\n' || byte == '\r'; });
    Append({unused_.begin(), end}, line);
    unused_ = {end, unused_.end()};
    if (unused_.empty()) continue;
    last_break_ = unused_.front() == '\r' ? "\r" : "\n";
    unused_.remove_prefix(1);
    break;
  }
  return true;
}

bool LineSource::Fill() {
  if (unused_.empty()) unused_ = text_.Read();
  return !unused_.empty();
}

void LineSource::Append(std::string_view piece, Line& line) const {
  Line::Facts& facts = line.facts;
  facts.size += piece.size();
  if (facts.size <= max_line_bytes_) {
    line.text += piece;
    return;
  }
  if (!std::exchange(facts.too_long, true)) {
    facts.odd_quotes = HasOddQuotes(line.text);
    CutToExcerpt(line.text, piece);
  }
  facts.odd_quotes = facts.odd_quotes != HasOddQuotes(piece);
}

}  // namespace xiyi::rows
