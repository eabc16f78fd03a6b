#pragma once

#include <string>

#include "http/message.h"

// What a response says before its body.
namespace xiyi::http {

// The request's own X-Request-Id if that is fit to be sent back, or else a new one.
std::string IdOf(const Request& request);

// With the empty line that ends it.
std::string HeadOf(const Response& response, const Request& request, bool keep_alive);

// The beginning of a response of server-sent events.
Response EventStream(bool chunked);

}  // namespace xiyi::http
