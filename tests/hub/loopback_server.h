#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

struct ssl_ctx_st;

namespace xiyi::testing {

struct HttpRequest {
  std::string method;
  std::string target;
  std::map<std::string, std::string> headers;  // Names are in lower case.

  std::string Header(const std::string& name) const;  // Empty if absent.
};

struct HttpResponse {
  int status = 200;
  std::string body = {};
  std::map<std::string, std::string> headers = {};
  bool states_length = true;
  size_t cut_after = std::string::npos;  // Sends only this much of the body.
  bool hangs = false;                    // Then waits until the client gives up.
};

// Honours "Range: bytes=N-".
HttpResponse ServeBytes(const HttpRequest& request, const std::string& bytes);

// Serves one request a connection, one connection at a time, on a free port of 127.0.0.1.
class LoopbackServer {
 public:
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  // Given `certificate`, speaks TLS, and writes its self-signed certificate there.
  explicit LoopbackServer(Handler handler, const std::filesystem::path& certificate = {});
  ~LoopbackServer();

  const std::string& url() const { return url_; }
  std::vector<HttpRequest> requests() const;

 private:
  void Serve(int connection);

  Handler handler_;
  std::shared_ptr<ssl_ctx_st> tls_;
  int listener_;
  std::string url_;
  mutable std::mutex mutex_;
  std::vector<HttpRequest> requests_;
  std::thread thread_;
};

// A port that refuses connections, held so that no other program can take it.
class ClosedPort {
 public:
  ClosedPort();
  ~ClosedPort();

  ClosedPort(const ClosedPort&) = delete;
  ClosedPort& operator=(const ClosedPort&) = delete;

  const std::string& url() const { return url_; }

 private:
  int socket_;
  std::string url_;
};

}  // namespace xiyi::testing
