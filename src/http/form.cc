#include "http/form.h"

#include <algorithm>
#include <boost/beast/http/rfc7230.hpp>
#include <optional>

#include "base/error.h"
#include "http/encoding.h"
#include "http/message.h"

namespace xiyi::http {
namespace {

constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;
constexpr size_t kMostFields = 100;
constexpr size_t kLongestBoundary = 200;

// Takes what comes before `separator`, and that too. All, if there is none.
std::string_view TakeUntil(std::string_view& text, std::string_view separator) {
  const std::string_view before = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(before.size() + separator.size(), text.size()));
  return before;
}

std::optional<std::string> ParameterOf(std::string_view header, std::string_view name) {
  header.remove_prefix(std::min(header.find(';'), header.size()));
  for (const auto& [key, value] : boost::beast::http::param_list(header)) {
    if (boost::beast::iequals(key, name)) return std::string(value);
  }
  return std::nullopt;
}

void CountField(size_t& count) {
  if (++count > kMostFields) Fail(kInvalid, "the form has more than {} fields", kMostFields);
}

std::string Unescape(std::string_view escaped) {
  std::string text(escaped);
  std::ranges::replace(text, '+', ' ');
  return PercentDecode(text);
}

Form ReadUrlEncoded(std::string_view body) {
  Form form;
  for (size_t count = 0; !body.empty();) {
    CountField(count);
    std::string_view field = TakeUntil(body, "&");
    std::string name = Unescape(TakeUntil(field, "="));
    form.try_emplace(std::move(name), Unescape(field));
  }
  return form;
}

// `part` begins with the rest of its boundary's line.
void ReadPart(std::string_view part, Form& form) {
  for (std::string_view headers = TakeUntil(part, "\r\n\r\n"); !headers.empty();) {
    std::string_view header = TakeUntil(headers, "\r\n");
    if (!boost::beast::iequals(TakeUntil(header, ":"), "content-disposition")) continue;
    if (const std::optional<std::string> name = ParameterOf(header, "name")) {
      form.try_emplace(*name, part);
      return;
    }
  }
  Fail(kInvalid, "a part of the form has no name");
}

Form ReadMultipart(std::string_view body, const std::string& boundary) {
  if (boundary.empty() || boundary.size() > kLongestBoundary) {
    Fail(kInvalid, "multipart/form-data needs a boundary of 1 to {} bytes", kLongestBoundary);
  }
  const std::string delimiter = "\r\n--" + boundary;
  TakeUntil(body, std::string_view(delimiter).substr(2));
  Form form;
  for (size_t count = 0; !body.starts_with("--");) {
    CountField(count);
    const std::string_view part = TakeUntil(body, delimiter);
    if (body.empty()) Fail(kInvalid, "the form ends before its last boundary");
    ReadPart(part, form);
  }
  return form;
}

}  // namespace

std::string MediaType(std::string_view content_type) {
  return InLowerCase(content_type.substr(0, content_type.find_first_of("; \t")));
}

Form ReadForm(std::string_view content_type, std::string_view body) {
  if (MediaType(content_type) != "multipart/form-data") return ReadUrlEncoded(body);
  return ReadMultipart(body, ParameterOf(content_type, "boundary").value_or(""));
}

}  // namespace xiyi::http
