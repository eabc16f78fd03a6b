#include "translation/formats/office/package.h"

#include <zip.h>
#include <zlib.h>

#include <array>
#include <deque>
#include <new>
#include <unordered_set>
#include <utility>

#include "base/error.h"
#include "files/rows/xlsx/links.h"

namespace xiyi::formats::office {
namespace {

Archive OpenArchive(std::string_view bytes, Archive::Kind kind, const std::string& name) {
  using namespace std::string_view_literals;
  const std::string_view old = kind == Archive::Kind::kDocument ? ".doc" : ".xls";
  // Both the old formats and an encrypted file of the new ones are compound files.
  if (bytes.starts_with("\xD0\xCF\x11\xE0")) {
    if (bytes.find("E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k\0a\0g\0e"sv) != bytes.npos) {
      Invalid("{} has a password; save a copy without one", name);
    }
    Invalid("{} is an old {} file under a new name; open it and save it as {}x", name, old, old);
  }
  try {
    return Archive({.name = name, .bytes = bytes}, kind);
  } catch (const Error&) {
    if (bytes.starts_with("PK")) Invalid("{} is damaged or cut short", name);
    Invalid("{} is not a zip file, as every {}x file is; open it and save it as one", name, old);
  }
}

}  // namespace

PackedPart::PackedPart()
    : stream_(new z_stream{}, [](z_stream* stream) {
        deflateEnd(stream);
        delete stream;
      }) {
  constexpr int kMemoryLevel = 8;
  if (deflateInit2(stream_.get(), Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

void PackedPart::Write(std::string_view bytes) {
  if (bytes.empty()) return;
  size_ += bytes.size();
  crc_ = static_cast<uint32_t>(
      crc32_z(crc_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
  Deflate(bytes, Z_NO_FLUSH);
}

void PackedPart::Deflate(std::string_view bytes, int flush) {
  std::array<char, 1 << 14> buffer;
  stream_->next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream_->avail_in = static_cast<uInt>(bytes.size());
  do {
    stream_->next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_->avail_out = buffer.size();
    deflate(stream_.get(), flush);
    packed_.append(buffer.data(), buffer.size() - stream_->avail_out);
  } while (stream_->avail_out == 0);
}

// A source that tells libzip that its bytes are packed already.
struct Package::Replacement {
  static zip_int64_t Serve(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    Replacement& source = *static_cast<Replacement*>(self);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_OPEN:
        source.read = 0;
        return 0;
      case ZIP_SOURCE_READ: {
        const size_t copied =
            source.content.packed_.copy(static_cast<char*>(data), size, source.read);
        source.read += copied;
        return static_cast<zip_int64_t>(copied);
      }
      case ZIP_SOURCE_STAT: {
        zip_stat_t& status = *static_cast<zip_stat_t*>(data);
        zip_stat_init(&status);
        status.valid = ZIP_STAT_SIZE | ZIP_STAT_COMP_SIZE | ZIP_STAT_COMP_METHOD | ZIP_STAT_CRC |
                       ZIP_STAT_MTIME;
        status.size = source.content.size_;
        status.comp_size = source.content.packed_.size();
        status.comp_method = ZIP_CM_DEFLATE;
        status.crc = source.content.crc_;
        status.mtime = source.modified;
        return sizeof(status);
      }
      default:
        return 0;
    }
  }

  const PackedPart& content;
  time_t modified = 0;
  size_t read = 0;
};

Package::Package(std::string_view bytes, Archive::Kind kind, Segments& segments)
    : bytes_(bytes),
      segments_(segments),
      archive_(OpenArchive(bytes, kind, segments.settings().name)),
      main_part_(rows::xlsx::FindMainPart(archive_)) {
  if (main_part_.empty()) archive_.FailDamaged("it has no main part");
  std::unordered_set<uint64_t> seen = {*archive_.IndexOf(main_part_)};
  const auto follow = [&](const std::string& from) {
    segments.Check();
    if (!archive_.Has(rows::xlsx::LinkListOf(from))) return;
    for (auto& [id, link] : rows::xlsx::ReadLinks(archive_, from)) {
      const std::optional<uint64_t> index = archive_.IndexOf(link.part);
      if (index && seen.insert(*index).second) {
        related_.push_back({std::move(link.type), std::move(link.part), from});
      }
    }
  };
  follow(main_part_);
  for (size_t next = 0; next < related_.size();) {
    const Related found = related_[next++];
    // A template's building blocks are not shown.
    if (found.type != "glossaryDocument") follow(found.part);
    if (found.type == "oleObject" || (found.type == "package" && found.from == main_part_)) {
      segments.Warn("embedded objects are not translated");
    }
  }
}

void Package::Replace(const std::string& part, PackedPart content) {
  content.Deflate({}, Z_FINISH);
  content.stream_.reset();
  replaced_.emplace_back(*archive_.IndexOf(part), std::move(content));
}

std::string Package::Finish() {
  if (segments_.discarded()) return {};
  if (replaced_.empty()) return std::string(bytes_);
  if (archive_.Has("_xmlsignatures/origin.sigs")) {
    segments_.Warn("its digital signature does not hold for the translation");
  }

  std::deque<Replacement> replacements;
  // libzip writes to new memory, which this source then reads.
  const std::unique_ptr<zip_source, void (*)(zip_source*)> file(
      zip_source_buffer_create(bytes_.data(), bytes_.size(), 0, nullptr), zip_source_free);
  if (!file) throw std::bad_alloc();
  std::unique_ptr<zip, void (*)(zip*)> whole(zip_open_from_source(file.get(), 0, nullptr),
                                             zip_discard);
  if (!whole) throw std::bad_alloc();
  zip_source_keep(file.get());
  zip_stat_t status;
  for (const auto& [index, content] : replaced_) {
    if (zip_stat_index(whole.get(), index, 0, &status) != 0) {
      archive_.FailDamaged(zip_strerror(whole.get()));
    }
    replacements.push_back({content, status.mtime});
    zip_source* source = zip_source_function(whole.get(), Replacement::Serve, &replacements.back());
    if (source == nullptr || zip_file_replace(whole.get(), index, source, 0) != 0) {
      zip_source_free(source);
      archive_.FailDamaged(zip_strerror(whole.get()));
    }
  }
  zip* const closing = whole.release();
  if (zip_close(closing) != 0) {
    whole.reset(closing);
    archive_.FailDamaged(zip_strerror(closing));
  }

  if (zip_source_stat(file.get(), &status) != 0 || zip_source_open(file.get()) != 0) {
    throw std::bad_alloc();
  }
  std::string made(status.size, '\0');
  zip_source_read(file.get(), made.data(), made.size());
  zip_source_close(file.get());
  return made;
}

}  // namespace xiyi::formats::office
