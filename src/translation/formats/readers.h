#pragma once

#include <string>
#include <string_view>

#include "translation/formats/segments.h"

// The reader of each format. One of text takes and returns UTF-8 without a byte-order mark. Each
// throws Error(kInvalidArgument) for a file that it cannot read, with the line if there is one, and
// Error(kLimitExceeded) past its limits. The caller adds the file's name.
namespace xiyi::formats {

std::string TranslateSrt(std::string_view source, Segments& segments);
std::string TranslateVtt(std::string_view source, Segments& segments);
std::string TranslateAss(std::string_view source, Segments& segments);

std::string TranslatePo(std::string_view source, Segments& segments);
// The charset that a catalogue's header names, or nothing if it names none.
std::string CharsetOfPo(std::string_view bytes);
std::string TranslateJson(std::string_view source, Segments& segments);

std::string TranslateXliff(std::string_view source, Segments& segments);
std::string TranslateAndroid(std::string_view source, Segments& segments);

// These take and return a zip file's bytes.
std::string TranslateDocx(std::string_view bytes, Segments& segments);
std::string TranslateXlsx(std::string_view bytes, Segments& segments);

}  // namespace xiyi::formats
