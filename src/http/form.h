#pragma once

#include <map>
#include <string>
#include <string_view>

namespace xiyi::http {

using Form = std::map<std::string, std::string, std::less<>>;

// Of a Content-Type header: in lower case, and without its parameters.
std::string MediaType(std::string_view content_type);

// An HTML form's fields, multipart or else URL-encoded. Of two with one name the first counts.
// Throws Error(kInvalidArgument).
Form ReadForm(std::string_view content_type, std::string_view body);

}  // namespace xiyi::http
