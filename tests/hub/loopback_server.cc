#include "hub/loopback_server.h"

#include <netinet/in.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <sstream>
#include <system_error>

#include "base/format.h"

namespace xiyi::testing {
namespace {

using Stream = std::unique_ptr<BIO, decltype(&BIO_free_all)>;

std::shared_ptr<SSL_CTX> SelfSigned(const std::filesystem::path& path) {
  const std::shared_ptr<EVP_PKEY> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const std::shared_ptr<X509> owner(X509_new(), X509_free);
  X509* certificate = owner.get();
  X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
  X509_NAME* name = X509_get_subject_name(certificate);
  X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>("127.0.0.1"), -1, -1, 0);
  X509_set_issuer_name(certificate, name);
  X509_set_pubkey(certificate, key.get());
  X509_sign(certificate, key.get(), EVP_sha256());
  PEM_write_bio_X509(Stream(BIO_new_file(path.c_str(), "w"), BIO_free_all).get(), certificate);

  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX_use_certificate(context.get(), certificate);
  SSL_CTX_use_PrivateKey(context.get(), key.get());
  return context;
}

// Returns "127.0.0.1:PORT".
std::string Bind(int descriptor) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  if (bind(descriptor, generic, size) != 0 || getsockname(descriptor, generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot bind a port");
  }
  return Formatted("127.0.0.1:{}", ntohs(address.sin_port));
}

HttpRequest ParseRequest(const std::string& head) {
  HttpRequest request;
  std::istringstream lines(head);
  std::string name;
  std::string value;
  lines >> request.method >> request.target >> value;
  while (std::getline(lines >> std::ws, name, ':') && std::getline(lines >> std::ws, value, '\r')) {
    for (char& c : name) c = static_cast<char>(std::tolower(c));
    request.headers[name] = value;
  }
  return request;
}

std::string Serialise(const HttpResponse& response) {
  std::string bytes = Formatted("HTTP/1.1 {} -\r\nConnection: close\r\n", response.status);
  if (response.states_length) bytes += Formatted("Content-Length: {}\r\n", response.body.size());
  for (const auto& [name, value] : response.headers) {
    bytes += Formatted("{}: {}\r\n", name, value);
  }
  return bytes + "\r\n" + response.body.substr(0, response.cut_after);
}

}  // namespace

std::string HttpRequest::Header(const std::string& name) const {
  return headers.contains(name) ? headers.at(name) : "";
}

HttpResponse ServeBytes(const HttpRequest& request, const std::string& bytes) {
  const std::string range = request.Header("range");
  if (range.empty()) return {.body = bytes};
  const size_t start = std::stoul(range.substr(range.find('=') + 1));
  if (start >= bytes.size()) return {.status = 416};
  const std::string span = Formatted("bytes {}-{}/{}", start, bytes.size() - 1, bytes.size());
  return {.status = 206, .body = bytes.substr(start), .headers = {{"Content-Range", span}}};
}

LoopbackServer::LoopbackServer(Handler handler, const std::filesystem::path& certificate)
    : handler_(std::move(handler)),
      tls_(certificate.empty() ? nullptr : SelfSigned(certificate)),
      listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  url_ = (tls_ ? "https://" : "http://") + Bind(listener_);
  listen(listener_, SOMAXCONN);
  thread_ = std::thread([this] {
    // In this thread alone, so that a SIGPIPE raised by the client still ends the test.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    for (int connection; (connection = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      Serve(connection);
    }
  });
}

LoopbackServer::~LoopbackServer() {
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

std::vector<HttpRequest> LoopbackServer::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

void LoopbackServer::Serve(int connection) {
  BIO* plain = BIO_new_socket(connection, BIO_CLOSE);
  const Stream stream(tls_ ? BIO_push(BIO_new_ssl(tls_.get(), 0), plain) : plain, BIO_free_all);
  std::string head;
  char byte = 0;
  while (!head.ends_with("\r\n\r\n")) {
    if (BIO_read(stream.get(), &byte, 1) <= 0) return;
    head += byte;
  }
  const HttpRequest request = ParseRequest(head);
  // Closing with a body unread would reset the connection.
  for (size_t left = std::stoul("0" + request.Header("content-length")); left > 0; --left) {
    if (BIO_read(stream.get(), &byte, 1) <= 0) return;
  }
  {
    const std::scoped_lock lock(mutex_);
    requests_.push_back(request);
  }
  const HttpResponse response = handler_(request);
  const std::string bytes = Serialise(response);
  for (size_t sent = 0, size = 0; sent < bytes.size(); sent += size) {
    if (BIO_write_ex(stream.get(), &bytes[sent], bytes.size() - sent, &size) != 1) return;
  }
  if (response.hangs) BIO_read(stream.get(), &byte, 1);
}

ClosedPort::ClosedPort() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  url_ = "http://" + Bind(socket_);
}

ClosedPort::~ClosedPort() { close(socket_); }

}  // namespace xiyi::testing
