#include "models/hub/sha256.h"

#include <fcntl.h>
#include <openssl/evp.h>

#include <array>
#include <memory>
#include <span>

#include "base/error.h"
#include "base/file.h"

namespace xiyi::hub {
namespace {

class Hasher {
 public:
  explicit Hasher(const EVP_MD* kind) {
    Check(context_ ? EVP_DigestInit(context_.get(), kind) : 0);
  }

  void Add(std::string_view bytes) {
    Check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
  }

  std::string Finish() {
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest;
    unsigned size = 0;
    Check(EVP_DigestFinal(context_.get(), digest.data(), &size));
    std::string hex;
    for (const unsigned char byte : std::span(digest).first(size)) hex += Formatted("{:02x}", byte);
    return hex;
  }

 private:
  static void Check(int result) {
    if (result != 1) Fail(ErrorCode::kInternal, "OpenSSL cannot compute a hash");
  }

  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
};

std::string Digest(Hasher hasher, const File& file, const ProgressCallback& progress,
                   std::string_view step) {
  const uint64_t total = file.Size();
  std::string buffer(1 << 20, '\0');
  uint64_t done = 0;
  while (const size_t size = file.Read(buffer.data(), buffer.size())) {
    hasher.Add({buffer.data(), size});
    done += size;
    if (progress) progress(step, done, total);
  }
  return hasher.Finish();
}

}  // namespace

std::string Sha256(std::string_view bytes) {
  Hasher hasher(EVP_sha256());
  hasher.Add(bytes);
  return hasher.Finish();
}

std::string Sha256OfFile(const fs::path& path, const ProgressCallback& progress,
                         std::string_view step) {
  return Digest(Hasher(EVP_sha256()), File(path, O_RDONLY), progress, step);
}

std::string HashOfFile(const fs::path& path, const PinnedFile& file,
                       const ProgressCallback& progress, std::string_view step) {
  if (!file.sha256.empty() || file.git_hash.empty()) return Sha256OfFile(path, progress, step);
  const File opened(path, O_RDONLY);
  Hasher hasher(EVP_sha1());
  hasher.Add(Formatted("blob {}{}", opened.Size(), '\0'));
  return Digest(std::move(hasher), opened, progress, step);
}

}  // namespace xiyi::hub
