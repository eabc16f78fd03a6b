#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// How bodies and paths are encoded: compression, percent escapes and forms.
namespace xiyi::http {

enum class Coding { kIdentity, kGzip, kDeflate };

// Of a Content-Encoding header.
std::optional<Coding> CodingNamed(std::string_view name);
std::string_view NameOf(Coding coding);
// The best liked in an Accept-Encoding header.
Coding PreferredCoding(std::string_view accepted);

std::string Compress(std::string_view bytes, Coding coding);
// Of either coding. Throws Error(kLimitExceeded) past `max_size`, or Error(kInvalidArgument).
std::string Decompress(std::string_view bytes, size_t max_size);

std::string PercentDecode(std::string_view text);
// Of all but ASCII's letters and digits, and "-._~".
std::string PercentEncode(std::string_view text);

// The Content-Disposition of a download. `file_name` is UTF-8.
std::string Attachment(std::string_view file_name);

using Form = std::map<std::string, std::string, std::less<>>;

// Of a Content-Type header: in lower case, and without its parameters.
std::string MediaType(std::string_view content_type);

struct FormPart {
  std::string name;
  std::string file_name;     // As it was sent, so it may be a path, or no UTF-8. Empty if none was.
  std::string_view content;  // In the body.
};

// Of multipart/form-data, in order. Throws Error(kInvalidArgument), also for another type.
std::vector<FormPart> ReadParts(std::string_view content_type, std::string_view body);

// An HTML form's fields, multipart or else URL-encoded. Of two with one name the first counts.
// Throws Error(kInvalidArgument).
Form ReadForm(std::string_view content_type, std::string_view body);

}  // namespace xiyi::http
