#pragma once

#include <optional>
#include <string>
#include <string_view>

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

}  // namespace xiyi::http
