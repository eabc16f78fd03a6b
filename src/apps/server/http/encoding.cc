#include "apps/server/http/encoding.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <boost/beast/core/string.hpp>
#include <boost/beast/http/rfc7230.hpp>
#include <charconv>
#include <memory>
#include <ranges>

#include "apps/server/http/server.h"
#include "base/error.h"
#include "base/text/unicode.h"

namespace xiyi::http {
namespace {

using boost::beast::iequals;

constexpr int kGzipWrapper = 16;
constexpr int kEitherWrapper = 32;

using Ending = std::unique_ptr<z_stream, int (*)(z_stream*)>;

// Returns zlib's last status.
int Pump(z_stream& stream, int (*step)(z_stream*, int), std::string_view input, size_t max_size,
         std::string& output) {
  if (input.size() > UINT32_MAX) Fail(ErrorCode::kLimitExceeded, "4 GiB is too much to compress");
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
  std::array<char, 32 << 10> piece;
  int status = Z_OK;
  do {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    status = step(&stream, Z_FINISH);
    output.append(piece.data(), piece.size() - stream.avail_out);
    if (output.size() > max_size) {
      Fail(ErrorCode::kLimitExceeded,
           "decompressed, the body is longer than {} bytes (--max-body-bytes)", max_size);
    }
  } while (stream.avail_out == 0 && (status == Z_OK || status == Z_BUF_ERROR));
  return status;
}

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
  if (++count > kMostFields) Invalid("the form has more than {} fields", kMostFields);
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

std::string FileNameIn(std::string_view disposition) {
  // .NET sends a name that is not ASCII as CHARSET'LANGUAGE'NAME.
  const std::string extended = ParameterOf(disposition, "filename*").value_or("");
  if (std::string_view rest = extended; iequals(TakeUntil(rest, "'"), "utf-8")) {
    TakeUntil(rest, "'");
    return PercentDecode(rest);
  }
  return ParameterOf(disposition, "filename").value_or("");
}

// `part` begins with the rest of its boundary's line.
FormPart ReadPart(std::string_view part) {
  for (std::string_view headers = TakeUntil(part, "\r\n\r\n"); !headers.empty();) {
    std::string_view header = TakeUntil(headers, "\r\n");
    if (!iequals(TakeUntil(header, ":"), "content-disposition")) continue;
    if (header.size() > kMaxHeaderBytes) {
      Invalid("a part of the form has a header of more than {} bytes", kMaxHeaderBytes);
    }
    if (std::optional<std::string> name = ParameterOf(header, "name")) {
      return {std::move(*name), FileNameIn(header), part};
    }
  }
  Invalid("a part of the form has no name");
}

bool IsUnreserved(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
         std::string_view("-._~").find(c) != std::string_view::npos;
}

}  // namespace

std::optional<Coding> CodingNamed(std::string_view name) {
  for (const Coding coding : {Coding::kIdentity, Coding::kGzip, Coding::kDeflate}) {
    if (iequals(name, NameOf(coding))) return coding;
  }
  return std::nullopt;
}

std::string_view NameOf(Coding coding) {
  return std::array{"identity", "gzip", "deflate"}[static_cast<size_t>(coding)];
}

Coding PreferredCoding(std::string_view accepted) {
  Coding best = Coding::kIdentity;
  double best_weight = 0;
  // One at a time, since ext_list gives an item without parameters those of the one before.
  for (const auto item : std::views::split(accepted, ',')) {
    const boost::beast::http::ext_list list(std::string_view(item.begin(), item.end()));
    if (list.begin() == list.end()) continue;
    const auto [name, parameters] = *list.begin();
    double weight = 1;
    for (const auto& [key, value] : parameters) {
      if (iequals(key, "q")) std::from_chars(value.data(), value.data() + value.size(), weight);
    }
    if (const std::optional<Coding> coding = CodingNamed(name); coding && weight > best_weight) {
      best = *coding;
      best_weight = weight;
    }
  }
  return best;
}

std::string Compress(std::string_view bytes, Coding coding) {
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED,
                   MAX_WBITS + (coding == Coding::kGzip ? kGzipWrapper : 0), kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const Ending ending(&stream, deflateEnd);
  std::string output;
  Pump(stream, deflate, bytes, SIZE_MAX, output);
  return output;
}

std::string Decompress(std::string_view bytes, size_t max_size) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + kEitherWrapper) != Z_OK) throw std::bad_alloc();
  const Ending ending(&stream, inflateEnd);
  std::string output;
  if (Pump(stream, inflate, bytes, max_size, output) != Z_STREAM_END || stream.avail_in > 0) {
    Invalid("the body cannot be decompressed: {}",
            stream.msg != nullptr ? stream.msg : "it is cut short, or more follows it");
  }
  return output;
}

std::string PercentDecode(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    const char* digits = text.data() + at + 1;
    unsigned char byte = 0;
    const bool escape = text[at] == '%' && at + 2 < text.size() &&
                        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += escape ? static_cast<char>(byte) : text[at];
    if (escape) at += 2;
  }
  return decoded;
}

std::string PercentEncode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    encoded +=
        IsUnreserved(c) ? std::string(1, c) : Formatted("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

// The first name is for clients that do not know RFC 6266's.
std::string Attachment(std::string_view file_name) {
  std::string ascii;
  for (size_t at = 0; at < file_name.size(); at += text::Decode(file_name, at).size) {
    ascii += IsUnreserved(file_name[at]) ? file_name[at] : '_';
  }
  return Formatted("attachment; filename=\"{}\"; filename*=UTF-8''{}", ascii,
                   PercentEncode(file_name));
}

std::string MediaType(std::string_view content_type) {
  return InLowerCase(content_type.substr(0, content_type.find_first_of("; \t")));
}

std::vector<FormPart> ReadParts(std::string_view content_type, std::string_view body) {
  if (MediaType(content_type) != "multipart/form-data") Invalid("send multipart/form-data");
  const std::string boundary = ParameterOf(content_type, "boundary").value_or("");
  if (boundary.empty() || boundary.size() > kLongestBoundary) {
    Invalid("multipart/form-data needs a boundary of 1 to {} bytes", kLongestBoundary);
  }
  const std::string delimiter = "\r\n--" + boundary;
  TakeUntil(body, std::string_view(delimiter).substr(2));
  std::vector<FormPart> parts;
  for (size_t count = 0; !body.starts_with("--");) {
    CountField(count);
    const std::string_view part = TakeUntil(body, delimiter);
    if (body.empty()) Invalid("the form ends before its last boundary");
    parts.push_back(ReadPart(part));
  }
  return parts;
}

Form ReadForm(std::string_view content_type, std::string_view body) {
  if (MediaType(content_type) != "multipart/form-data") return ReadUrlEncoded(body);
  Form form;
  for (const FormPart& part : ReadParts(content_type, body)) {
    form.try_emplace(part.name, part.content);
  }
  return form;
}

}  // namespace xiyi::http
