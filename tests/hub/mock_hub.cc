#include "hub/mock_hub.h"

#include <openssl/sha.h>
#include <set>

#include <array>

#include "base/format.h"
#include "models/hub/sha256.h"

namespace xiyi::testing {
namespace {

std::string GitHash(const std::string& bytes) {
  const std::string blob = "blob " + std::to_string(bytes.size()) + '\0' + bytes;
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(blob.data()), blob.size(), digest.data());
  std::string hex;
  for (const unsigned char byte : digest) hex += Formatted("{:02x}", byte);
  return hex;
}

}  // namespace

MockHub::MockHub(std::string repository, std::string revision, Files files)
    : repository_(std::move(repository)),
      revision_(std::move(revision)),
      files_(std::move(files)),
      server_([this](const HttpRequest& request) {
        HttpResponse response = Answer(request);
        const std::scoped_lock lock(mutex_);
        if (fault_) fault_(request, response);
        return response;
      }) {}

hub::PinnedRepository MockHub::Pinned() const {
  hub::PinnedRepository pinned{repository_, revision_, {}};
  for (const auto& [name, bytes] : files_) {
    pinned.files.push_back({name, hub::Sha256(bytes), bytes.size()});
  }
  return pinned;
}

void MockHub::SetFault(Fault fault) {
  const std::scoped_lock lock(mutex_);
  fault_ = std::move(fault);
}

HttpResponse MockHub::Answer(const HttpRequest& request) const {
  const std::string api = Formatted("/api/v1/models/{}/repo", repository_);
  if (request.target == Formatted("{}/files?Revision={}&Recursive=True", api, revision_)) {
    return {.body = Listing(), .headers = {{"Content-Type", "application/json"}}};
  }
  if (request.target == Formatted("/api/models/{}/revision/main", repository_)) {
    return {.body = Formatted(R"({{"sha":"{}"}})", revision_)};
  }
  if (const std::string tree = Formatted("/api/models/{}/tree/{}", repository_, revision_);
      request.target == tree || request.target.starts_with(tree + '/')) {
    return {.body = Tree(request.target.substr(std::min(request.target.size(), tree.size() + 1)))};
  }
  for (const auto& [name, bytes] : files_) {
    if (request.target == Formatted("/{}/resolve/{}/{}", repository_, revision_, name) ||
        request.target == Formatted("{}?Revision={}&FilePath={}", api, revision_, name)) {
      return ServeBytes(request, bytes);
    }
  }
  return {.status = 404, .body = R"({"Code":404,"Message":"not found","Success":false})"};
}

std::string MockHub::Listing() const {
  std::string entries = R"({"Name":"docs","Path":"docs","Type":"tree","Sha256":"","Size":0})";
  for (const hub::PinnedFile& file : Pinned().files) {
    entries +=
        Formatted(R"(,{{"Name":"{0}","Path":"{0}","Type":"blob","Sha256":"{1}","Size":{2}}})",
                  file.name, file.sha256, file.size);
  }
  return Formatted(R"({{"Code":200,"Data":{{"Files":[{}]}},"Success":true}})", entries);
}

// As on Hugging Face, only weights have a SHA-256.
std::string MockHub::Tree(const std::string& folder) const {
  std::string entries = R"({"type":"directory","oid":"0","size":0,"path":"docs"})";
  std::set<std::string> folders;
  for (const auto& [name, bytes] : files_) {
    if (const std::string parent = std::filesystem::path(name).parent_path(); parent != folder) {
      if (folder.empty() && folders.insert(parent).second) {
        entries += Formatted(R"(,{{"type":"directory","oid":"0","size":0,"path":"{}"}})", parent);
      }
      continue;
    }
    const std::string large = Formatted(R"(,"lfs":{{"oid":"{}"}})", hub::Sha256(bytes));
    entries += Formatted(R"(,{{"type":"file","oid":"{}","size":{},"path":"{}"{}}})", GitHash(bytes),
                         bytes.size(), name,
                         name.ends_with(".safetensors") || name.ends_with(".gguf") ? large : "");
  }
  return "[" + entries + "]";
}

}  // namespace xiyi::testing
