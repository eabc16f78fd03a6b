#include "files/rows/document.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "base/error.h"
#include "base/text/unicode.h"

namespace xiyi::rows {

Document::Document(LineSource& source, const InputOptions& input, size_t max_bytes)
    : marked(source.text().marked()) {
  for (std::string_view piece; !(piece = source.TakeBytes()).empty(); text += piece) {
    if (text.size() + piece.size() <= max_bytes) continue;
    Fail(ErrorCode::kLimitExceeded,
         "{} has more than the {} bytes that a document may have; plain text of any length can be "
         "piped to --input - --format text",
         input.Name(), max_bytes);
  }
  // A page in another encoding is still mostly ASCII, so only its other characters tell.
  size_t valid = 0;
  size_t invalid = 0;
  for (size_t at = 0; at < text.size();) {
    const text::Character character = text::Decode(text, at);
    at += character.size;
    if (!character.valid) ++invalid;
    if (character.valid && character.size > 1) ++valid;
  }
  if (invalid > std::max<size_t>(valid, 1)) {
    Invalid("{} {}", input.Name(), source.text().Describe(Damage::kMostly));
  }
  if (invalid > 0) warning = input.Name() + " " + source.text().Describe(Damage::kStray);

  // Not the source's for an unmarked file, since it reads GBK as GB18030.
  encoding = marked ? source.text().encoding() : input.encoding;
  for (const char* utf8 : {"UTF-8", "UTF-8-sig"}) {
    if (ucnv_compareNames(encoding.c_str(), utf8) == 0) encoding.clear();
  }
}

std::string Document::Encode(const std::string& utf8) const {
  std::string whole = marked ? "\uFEFF" + utf8 : utf8;
  if (encoding.empty()) return whole;
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer converter(ucnv_open(encoding.c_str(), &status));
  ucnv_setFromUCallBack(converter.getAlias(), UCNV_FROM_U_CALLBACK_ESCAPE, UCNV_ESCAPE_XML_DEC,
                        nullptr, nullptr, &status);
  const icu::UnicodeString units = icu::UnicodeString::fromUTF8(whole);
  UErrorCode measuring = status;
  std::string bytes(units.extract(nullptr, 0, converter.getAlias(), measuring), '\0');
  units.extract(bytes.data(), static_cast<int32_t>(bytes.size()), converter.getAlias(), status);
  if (U_FAILURE(status)) Fail(ErrorCode::kIo, "cannot write {}: {}", encoding, u_errorName(status));
  return bytes;
}

}  // namespace xiyi::rows
