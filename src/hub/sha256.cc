#include "hub/sha256.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <memory>

#include "base/error.h"
#include "base/file.h"

namespace xiyi::hub {
namespace {

class Hasher {
 public:
  Hasher() { Check(context_ ? EVP_DigestInit(context_.get(), EVP_sha256()) : 0); }

  void Add(std::string_view bytes) {
    Check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
  }

  std::string Finish() {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest;
    Check(EVP_DigestFinal(context_.get(), digest.data(), nullptr));
    std::string hex;
    for (const unsigned char byte : digest) hex += Formatted("{:02x}", byte);
    return hex;
  }

 private:
  static void Check(int result) {
    if (result != 1) Fail(ErrorCode::kInternal, "OpenSSL cannot compute SHA-256");
  }

  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
};

}  // namespace

std::string Sha256(std::string_view bytes) {
  Hasher hasher;
  hasher.Add(bytes);
  return hasher.Finish();
}

std::string Sha256OfFile(const fs::path& path, const ProgressCallback& progress,
                         std::string_view step) {
  const File file(path, O_RDONLY);
  const uint64_t total = file.Size();
  Hasher hasher;
  std::string buffer(1 << 20, '\0');
  uint64_t done = 0;
  while (const size_t size = file.Read(buffer.data(), buffer.size())) {
    hasher.Add({buffer.data(), size});
    done += size;
    if (progress) progress(step, done, total);
  }
  return hasher.Finish();
}

}  // namespace xiyi::hub
