#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "hub/loopback_server.h"
#include "models/hub/hugging_face.h"

namespace xiyi::testing {

// One revision of one model, served by the protocols of both Hugging Face and ModelScope. Pass its
// url() to a TemporaryHome.
class MockHub {
 public:
  using Files = std::map<std::string, std::string>;  // Name to content.
  using Fault = std::function<void(const HttpRequest&, HttpResponse&)>;

  MockHub(std::string repository, std::string revision, Files files);

  const std::string& url() const { return server_.url(); }
  std::vector<HttpRequest> requests() const { return server_.requests(); }
  hub::PinnedRepository Pinned() const;

  // Lets `fault` alter every later answer.
  void SetFault(Fault fault);

 private:
  HttpResponse Answer(const HttpRequest& request) const;
  std::string Listing() const;
  std::string Tree(const std::string& folder) const;

  std::string repository_;
  std::string revision_;
  Files files_;
  std::mutex mutex_;
  Fault fault_;
  LoopbackServer server_;
};

}  // namespace xiyi::testing
