#include "files/rows/xlsx/archive.h"

#include <expat.h>
#include <zip.h>

#include <algorithm>
#include <new>

#include "base/error.h"
#include "files/rows/byte_source.h"
#include "files/rows/messages.h"
#include "files/rows/spill_buffer.h"

namespace xiyi::rows::xlsx {
namespace {

// Letter case does not count in the names of parts, and some Windows programs write \ for /.
std::string KeyOf(std::string name) {
  for (char& byte : name) {
    if (byte == '\\') byte = '/';
    if (byte >= 'A' && byte <= 'Z') byte = static_cast<char>(byte - 'A' + 'a');
  }
  return fs::path(name).lexically_normal().relative_path();
}

constexpr int kChunkBytes = 1 << 16;

// The parser holds each open element, and a whole tag, in memory.
constexpr size_t kMaxDepth = 128;
constexpr size_t kMaxTagBytes = 16 << 20;

// These return null for what is no zip file, and set `size` to the file's.

zip* OpenBytes(std::string_view bytes, uint64_t& size) {
  size = bytes.size();
  if (bytes.empty()) return nullptr;
  zip_source* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  if (source == nullptr) throw std::bad_alloc();
  zip* opened = zip_open_from_source(source, ZIP_RDONLY, nullptr);  // Then owns the source.
  if (opened == nullptr) zip_source_free(source);
  return opened;
}

zip* OpenFile(const InputOptions& options, uint64_t& size) {
  ByteSource bytes(options);
  std::unique_ptr<File> copy;
  if (!bytes.is_regular_file()) {
    copy = CreateTemporaryFile();
    for (auto piece = bytes.Read(); !piece.empty(); piece = bytes.Read()) copy->Write(piece);
  }
  const int descriptor = fcntl(copy ? copy->descriptor() : bytes.descriptor(), F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) FailIo("read", options.Name(), errno);
  size = std::max<off_t>(0, lseek(descriptor, 0, SEEK_END));
  lseek(descriptor, 0, SEEK_SET);
  zip* opened = zip_fdopen(descriptor, 0, nullptr);  // Then owns the descriptor.
  if (opened == nullptr) close(descriptor);
  return opened;
}

}  // namespace

Archive::Archive(const InputOptions& options, Kind kind)
    : name_(options.Name()), kind_(kind), zip_(nullptr, zip_discard) {
  uint64_t size = 0;
  zip_.reset(options.bytes ? OpenBytes(*options.bytes, size) : OpenFile(options, size));
  allowed_bytes_ = std::max(kUnpackedBytesAlwaysAllowed, kMaxUnpackedRatio * size);
  if (!zip_) {
    if (kind == Kind::kDocument) {
      Invalid(
          "{} is not a docx document: it is cut short, has a password, or is a .doc or "
          "text file under another name; save it again as .docx, or pass --input-format",
          name_);
    }
    Invalid(
        "{} is not an xlsx workbook: it is cut short, has a password, or is an .xls or "
        "text file under another name; save it again as .xlsx, or pass --input-format",
        name_);
  }
  const auto count = static_cast<uint64_t>(zip_get_num_entries(zip_.get(), 0));
  for (uint64_t index = 0; index < count; ++index) {
    if (const char* part = zip_get_name(zip_.get(), index, 0)) {
      indexes_.emplace(KeyOf(part), index);
    }
  }
}

std::optional<uint64_t> Archive::IndexOf(const std::string& part) const {
  const auto found = indexes_.find(KeyOf(part));
  return found == indexes_.end() ? std::nullopt : std::optional(found->second);
}

uint64_t Archive::SizeOf(const std::string& part) const {
  const auto found = indexes_.find(KeyOf(part));
  zip_stat_t status;
  if (found == indexes_.end() || zip_stat_index(zip_.get(), found->second, 0, &status) != 0)
    return 0;
  return status.size;
}

void Archive::FailDamaged(std::string_view cause) const {
  Invalid("{} is damaged or not {}: {}", name_,
          kind_ == Kind::kWorkbook ? "an xlsx workbook" : "a docx document", cause);
}

void Archive::FailTooLarge() const {
  Fail(ErrorCode::kLimitExceeded, "{} unpacks to more than the limit of {} bytes for {}", name_,
       allowed_bytes_,
       kind_ == Kind::kWorkbook ? "a workbook of its size; save the sheet as CSV"
                                : "a document of its size; save it as plain text");
}

size_t XmlPart::Read(char* buffer, size_t capacity) {
  const zip_int64_t size = zip_fread(file_.get(), buffer, capacity);
  if (size < 0) FailDamaged(zip_file_strerror(file_.get()));
  bytes_read_ += size;
  // Declared sizes may lie, and parts may share their packed bytes.
  archive_.unpacked_bytes_ += size;
  if (archive_.unpacked_bytes_ > archive_.allowed_bytes_) {
    archive_.FailTooLarge();
  }
  return size;
}

void XmlPart::FailDamaged(std::string_view cause) const {
  archive_.FailDamaged((Quoted(name_) + ": ").append(cause));
}

std::string_view Attributes::operator[](std::string_view name) const {
  for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
    if (LocalName(pair[0]) == name) return pair[1];
  }
  return {};
}

template <typename Handler>
void XmlPart::Handle(void* self, const Handler& handler) noexcept {
  XmlPart& part = *static_cast<XmlPart*>(self);
  if (part.thrown_) return;
  part.bytes_since_event_ = 0;
  try {
    handler(part);
  } catch (...) {
    part.thrown_ = std::current_exception();
    XML_StopParser(part.parser_.get(), /*resumable=*/XML_FALSE);
  }
}

XmlPart::XmlPart(Archive& archive, const std::string& name)
    : archive_(archive),
      name_(name),
      file_(nullptr, zip_fclose),
      parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  zip* const whole = archive.zip_.get();
  const auto found = archive.indexes_.find(KeyOf(name));
  if (found == archive.indexes_.end()) FailDamaged("it is missing");
  zip_stat_t status;
  if (zip_stat_index(whole, found->second, 0, &status) != 0) FailDamaged(zip_strerror(whole));
  size_ = status.size;
  if (size_ > archive.allowed_bytes_) archive.FailTooLarge();
  file_.reset(zip_fopen_index(whole, status.index, 0));
  if (!file_) FailDamaged(zip_strerror(whole));

  if (!parser_) throw std::bad_alloc();
  XML_SetUserData(parser_.get(), this);
  XML_SetStartElementHandler(parser_.get(), [](void* self, const char* tag, const char** pairs) {
    Handle(self, [&](XmlPart& part) {
      if (++part.depth_ > kMaxDepth) part.FailDamaged("it is nested more than 128 levels deep");
      part.Start(LocalName(tag), Attributes(pairs));
    });
  });
  XML_SetEndElementHandler(parser_.get(), [](void* self, const char* tag) {
    Handle(self, [&](XmlPart& part) {
      --part.depth_;
      part.End(LocalName(tag));
    });
  });
  XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
    Handle(self, [&](XmlPart& part) { part.Text({text, static_cast<size_t>(size)}); });
  });
  // The format forbids them, and their entities could expand past the archive's limit.
  XML_SetStartDoctypeDeclHandler(
      parser_.get(), [](void* self, const char*, const char*, const char*, int) {
        Handle(self, [](XmlPart& part) { part.FailDamaged("it has a DOCTYPE"); });
      });
}

bool XmlPart::Parse() {
  while (paused_ || !ended_) {
    XML_Status status = XML_STATUS_OK;
    if (paused_) {
      status = XML_ResumeParser(parser_.get());
    } else {
      auto* buffer = static_cast<char*>(XML_GetBuffer(parser_.get(), kChunkBytes));
      if (buffer == nullptr) FailDamaged(XML_ErrorString(XML_GetErrorCode(parser_.get())));
      const size_t size = Read(buffer, kChunkBytes);
      ended_ = size == 0;
      bytes_since_event_ += size;
      if (bytes_since_event_ > kMaxTagBytes) FailDamaged("it has a tag of more than 16 MiB");
      Bytes({buffer, size});
      status = XML_ParseBuffer(parser_.get(), static_cast<int>(size), static_cast<int>(ended_));
    }
    if (thrown_) std::rethrow_exception(thrown_);
    if (status == XML_STATUS_ERROR) FailDamaged(XML_ErrorString(XML_GetErrorCode(parser_.get())));
    paused_ = status == XML_STATUS_SUSPENDED;
    if (paused_) return true;
  }
  return false;
}

text::Span XmlPart::EventSpan() const {
  const auto begin = static_cast<size_t>(XML_GetCurrentByteIndex(parser_.get()));
  return {begin, begin + static_cast<size_t>(XML_GetCurrentByteCount(parser_.get()))};
}

void XmlPart::Pause() { XML_StopParser(parser_.get(), /*resumable=*/XML_TRUE); }

}  // namespace xiyi::rows::xlsx
