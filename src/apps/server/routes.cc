#include <algorithm>

#include "apps/server/handlers.h"
#include "apps/server/http/encoding.h"
#include "apps/server/metrics.h"
#include "apps/server/web_files.h"

namespace xiyi::server {
namespace {

using ControlCall = kserve::Control;

enum class Kind {
  kOpen,    // Needs no key.
  kQuery,   // Cheap, and answered while the server drains.
  kWork,    // Refused while it drains.
  kChange,  // The same, and on the thread that changes models.
};

struct Route {
  std::string_view method;
  // {name} and {version} stand for a segment. After {name}, /versions/{version} may always follow.
  // {path} stands for a name that may have slashes.
  std::string_view pattern;
  Kind kind;
  void (*handle)(const HttpCall& call);
  http::Response (*refusal)(int status, std::string_view message) = http::ErrorResponse;
  // Whether the key may come in the body instead, which `handle` then checks.
  bool key_in_body = false;
};

template <ControlCall kCall>
void Ask(const HttpCall& call) {
  Control(call, kCall);
}

template <TaskKind kKind>
void AnalyzeAs(const HttpCall& call) {
  AnalyzeOrPredict(call, kKind);
}

void Health(const HttpCall& call) {
  if (call.services.stopping) Fail(ErrorCode::kUnavailable, "the server is stopping");
  if (call.services.repository.Lost())
    Fail(ErrorCode::kUnavailable, "the GPU has failed; restart the server");
  if (!call.services.repository.Ready()) Fail(ErrorCode::kUnavailable, "a model failed to load");
  call.exchange->Respond({200, R"({"status":"ok"})"});
}

void SendMetrics(const HttpCall& call) {
  call.exchange->Respond({200, call.services.metrics.Text(call.services, call.server.connections()),
                          "text/plain; version=0.0.4; charset=utf-8"});
}

void Unsupported(const HttpCall& call) {
  Fail(ErrorCode::kUnsupported, "{} is not supported by xiyi", call.exchange->request.path);
}

const WebFile* WebFileAt(std::string_view path) {
  const auto files = WebFiles();
  const auto file =
      std::ranges::find(files, path == "/" ? "index.html" : path.substr(1), &WebFile::name);
  return file != files.end() ? &*file : nullptr;
}

void SendWebFile(const HttpCall& call) {
  const WebFile& file = *WebFileAt(call.exchange->request.path);
  http::Response response{200, std::string(file.bytes)};
  if (file.name.ends_with(".html")) response.content_type = "text/html; charset=utf-8";
  if (file.name.ends_with(".css")) response.content_type = "text/css; charset=utf-8";
  if (file.name.ends_with(".js")) response.content_type = "text/javascript; charset=utf-8";
  response.headers = {{"Content-Security-Policy",
                       "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"},
                      {"Cache-Control", "no-cache"}};
  call.exchange->Respond(std::move(response));
}

constexpr Route kWebRoute = {"GET", "/{file}", Kind::kOpen, SendWebFile};
constexpr Route kOpenMetrics = {"GET", "/metrics", Kind::kOpen, SendMetrics};

// The first that fits. web/openapi.json describes them.
constexpr Route kRoutes[] = {
    {"POST", "/v2/models/{name}/infer", Kind::kWork, Infer, KServeRefusal},
    {"POST", "/v1/extract", Kind::kWork, AnalyzeAs<TaskKind::kExtract>},
    {"POST", "/v1/classify", Kind::kWork, AnalyzeAs<TaskKind::kClassify>},
    {"POST", "/v1/explain", Kind::kWork, Explain},
    {"POST", "/v1/mask", Kind::kWork, Mask},
    {"GET", "/v1/tasks", Kind::kQuery, ListTasks},
    {"POST", "/v1/rows", Kind::kWork, ReadRows},
    {"POST", "/v1/accuracy", Kind::kWork, EstimateAccuracy},
    {"POST", "/v1/groups", Kind::kWork, FindGroups},
    {"POST", "/v1/workbook", Kind::kWork, WriteWorkbook},
    {"POST", "/v1/translate", Kind::kWork, Translate},
    {"POST", "/v1/translate/file", Kind::kWork, TranslateFile},
    {"GET", "/v1/formats", Kind::kQuery, ListFormats},
    {"GET", "/v1/languages", Kind::kQuery, ListLanguages},
    {"POST", "/v1/chat/completions", Kind::kWork, Chat, OpenAiRefusal},
    {"POST", "/v1/embeddings", Kind::kWork, Embeddings, EmbeddingsRefusal},
    {"GET", "/v1/models", Kind::kQuery, ListModels, OpenAiRefusal},
    {"GET", "/v1/models/{path}", Kind::kQuery, DescribeModel, OpenAiRefusal},
    {"POST", "/v1/rerank", Kind::kWork, Rerank, CohereRefusal},
    {"POST", "/v2/rerank", Kind::kWork, Rerank, CohereRefusal},
    {"POST", "/embed", Kind::kWork, TeiEmbed, TeiRefusal},
    {"POST", "/predict", Kind::kWork, TeiPredict, TeiRefusal},
    {"POST", "/rerank", Kind::kWork, TeiRerank, TeiRefusal},
    {"GET", "/info", Kind::kQuery, TeiInfo, TeiRefusal},
    {"POST", "/", Kind::kWork, TeiInfer, TeiRefusal},
    // The same again, for clients that can be given only a base URL.
    {"POST", "/models/{path}/embed", Kind::kWork, TeiEmbed, TeiRefusal},
    {"POST", "/models/{path}/predict", Kind::kWork, TeiPredict, TeiRefusal},
    {"POST", "/models/{path}/rerank", Kind::kWork, TeiRerank, TeiRefusal},
    {"GET", "/models/{path}/info", Kind::kQuery, TeiInfo, TeiRefusal},
    {"GET", "/models/{path}/health", Kind::kOpen, Health},
    {"POST", "/models/{path}", Kind::kWork, TeiInfer, TeiRefusal},
    {"POST", "/translate", Kind::kWork, LibreTranslate, LibreRefusal, true},
    {"POST", "/translate_file", Kind::kWork, LibreTranslateFile, LibreRefusal, true},
    // A link cannot send a key, so the name is the secret.
    {"GET", "/download_file/{name}", Kind::kOpen, LibreDownload, LibreRefusal},
    {"POST", "/detect", Kind::kWork, LibreDetect, LibreRefusal, true},
    {"GET", "/languages", Kind::kOpen, LibreLanguages, LibreRefusal},
    {"GET", "/frontend/settings", Kind::kOpen, LibreSettings, LibreRefusal},
    {"GET", "/spec", Kind::kOpen, LibreSpec, LibreRefusal},
    {"GET", "/health", Kind::kOpen, Health},
    {"GET", "/metrics", Kind::kQuery, SendMetrics},
    {"GET", "/v2", Kind::kQuery, Ask<ControlCall::kServerMetadata>},
    {"GET", "/v2/health/live", Kind::kOpen, Ask<ControlCall::kServerLive>},
    {"GET", "/v2/health/ready", Kind::kOpen, Ask<ControlCall::kServerReady>},
    {"GET", "/v2/models/stats", Kind::kQuery, Ask<ControlCall::kModelStatistics>},
    {"GET", "/v2/models/{name}", Kind::kQuery, Ask<ControlCall::kModelMetadata>},
    {"GET", "/v2/models/{name}/ready", Kind::kQuery, Ask<ControlCall::kModelReady>},
    {"GET", "/v2/models/{name}/config", Kind::kQuery, Ask<ControlCall::kModelConfig>},
    {"GET", "/v2/models/{name}/stats", Kind::kQuery, Ask<ControlCall::kModelStatistics>},
    {"POST", "/v2/repository/index", Kind::kQuery, Ask<ControlCall::kRepositoryIndex>},
    {"POST", "/v2/repository/models/{name}/load", Kind::kChange,
     Ask<ControlCall::kRepositoryModelLoad>},
    {"POST", "/v2/repository/models/{name}/unload", Kind::kChange,
     Ask<ControlCall::kRepositoryModelUnload>},
    // Triton's other extensions: any method, and anything below.
    {"", "/v2/models/{name}/generate", Kind::kQuery, Unsupported},
    {"", "/v2/models/{name}/trace", Kind::kQuery, Unsupported},
    {"", "/v2/systemsharedmemory", Kind::kQuery, Unsupported},
    {"", "/v2/cudasharedmemory", Kind::kQuery, Unsupported},
    {"", "/v2/trace", Kind::kQuery, Unsupported},
    {"", "/v2/logging", Kind::kQuery, Unsupported},
};

struct Match {
  const Route* route = nullptr;
  std::string_view model{};
  std::string_view version{};
};

bool Skip(std::string_view& path, std::string_view prefix) {
  if (!path.starts_with(prefix)) return false;
  path.remove_prefix(prefix.size());
  return true;
}

std::string_view TakeSegment(std::string_view& path) {
  const std::string_view segment = path.substr(0, path.find('/'));
  path.remove_prefix(segment.size());
  return segment;
}

Match MatchRoute(const Route& route, std::string_view path) {
  constexpr std::string_view kName = "{name}";
  constexpr std::string_view kPath = "{path}";
  Match match{&route};
  if (const size_t at = route.pattern.find(kPath); at != std::string_view::npos) {
    const std::string_view end = route.pattern.substr(at + kPath.size());
    if (!Skip(path, route.pattern.substr(0, at))) return {};
    if (path.ends_with('/')) path.remove_suffix(1);
    if (path.size() <= end.size() || !path.ends_with(end)) return {};
    match.model = path.substr(0, path.size() - end.size());
    return match;
  }
  const size_t name = route.pattern.find(kName);
  if (!Skip(path, route.pattern.substr(0, name))) return {};
  if (name != std::string_view::npos) {
    match.model = TakeSegment(path);
    if (route.kind != Kind::kChange && Skip(path, "/versions/")) match.version = TakeSegment(path);
    if (match.model.empty() || !Skip(path, route.pattern.substr(name + kName.size()))) return {};
  }
  return path.empty() || path == "/" || route.method.empty() ? match : Match();
}

Match FindRoute(const http::Request& request) {
  if (request.listener > 0) return MatchRoute(kOpenMetrics, request.path);
  // The one path that has a route for each method.
  if (request.path == "/" && request.method == "GET") return {&kWebRoute};
  for (const Route& route : kRoutes) {
    if (const Match match = MatchRoute(route, request.path); match.route != nullptr) return match;
  }
  return {request.path.starts_with('/') && WebFileAt(request.path) ? &kWebRoute : nullptr};
}

// Some clients send "{}". More is refused, or one without a key could use up the bytes of all.
bool HasLongBody(const http::Request& head) {
  constexpr size_t kMostDigits = 3;
  return head.Header("transfer-encoding") ||
         head.Header("content-length").value_or("").size() > kMostDigits;
}

void Decompress(const HttpCall& call, std::string_view coding) {
  http::Exchange& exchange = *call.exchange;
  if (!http::CodingNamed(coding))
    Fail(ErrorCode::kUnsupported, "the Content-Encoding {} is not supported", coding);
  if (http::CodingNamed(coding) == http::Coding::kIdentity) return;
  exchange.request.body =
      http::Decompress(exchange.request.body, call.services.quotas.limits.max_body_bytes);
  if (!exchange.memory.Grow(exchange.request.body.size())) {
    Fail(ErrorCode::kUnavailable, "{}", http::Quotas::kTooManyRequestBytes);
  }
}

}  // namespace

std::optional<http::Response> Routes::Screen(http::Request& head) {
  constexpr std::string_view kForeignOrigin =
      "another site's page may not post here, unless --allow-origin names it";
  const Access& access = services_.access;
  const Match match = FindRoute(head);
  const Route* route = match.route;
  if (route == nullptr)
    return http::ErrorResponse(404, "there is no such route; see /openapi.json");
  head.route = match;
  head.refusal = route->refusal;
  if (!access.AllowsHost(head)) {
    return head.refusal(403,
                        "this server does not answer for that Host, unless --allow-host names it");
  }
  // No other site may change the repository.
  const bool allowed_origin = route->kind != Kind::kChange && access.AllowsOrigin(head);
  if (head.method == "OPTIONS" && head.Header("access-control-request-method")) {
    return allowed_origin ? AnswerPreflight(head) : head.refusal(403, kForeignOrigin);
  }
  const std::optional<uint64_t> client =
      access.Authenticate(head.peer, head.Header("authorization"), head.Header("x-api-key"));
  head.client = client ? *client : std::hash<std::string>()(head.peer);
  head.unauthenticated = route->kind != Kind::kOpen && !client;
  // Nothing is decompressed for a client without a key.
  if (head.unauthenticated && (!route->key_in_body || head.Header("content-encoding"))) {
    http::Response response = head.refusal(401, Access::kNeedsKey);
    response.headers.emplace_back("WWW-Authenticate", "Bearer");
    return response;
  }
  if (!route->method.empty() && head.method != route->method) {
    http::Response response = head.refusal(405, Formatted("this route takes {}", route->method));
    response.headers.emplace_back("Allow", route->method);
    return response;
  }
  if (head.method == "GET" && HasLongBody(head)) return head.refusal(400, "a GET takes no body");
  if (head.method == "POST" && !allowed_origin && access.FromAnotherSite(head)) {
    return head.refusal(403, kForeignOrigin);
  }
  if (route->kind >= Kind::kWork && !head.admitted) {
    return head.refusal(503, "the server is stopping");
  }
  return std::nullopt;
}

void Routes::Handle(const std::shared_ptr<http::Exchange>& exchange) {
  const http::Request& request = exchange->request;
  const auto& match = std::any_cast<const Match&>(request.route);
  const std::optional<std::string_view> coding =
      request.method == "GET" ? std::nullopt : request.Header("content-encoding");
  auto work = [route = match.route, coding,
               call = HttpCall{services_, server_, exchange, match.model, match.version}] {
    try {
      if (call.exchange->abandoned) return;
      if (coding) Decompress(call, *coding);
      route->handle(call);
    } catch (...) {
      call.Send(CurrentError());
    }
  };
  if (match.route->kind == Kind::kChange) return services_.model_changes.Post(0, std::move(work));
  constexpr size_t kLikelyCompression = 16;
  const size_t size = request.body.size();
  services_.executor.Dispatch(
      coding ? service::Executor::kTrivialCost + 1 + size * kLikelyCompression : size,
      std::move(work));
}

void Routes::Observe(const http::Request& request, int status) {
  services_.metrics.CountResponse(status);
  if (!log_) return;
  const std::chrono::duration<double, std::milli> time = Clock::now() - request.received;
  const auto* match = std::any_cast<Match>(&request.route);
  log_(Formatted("request id={} route={} status={} ms={:.2f}", request.id,
                 match != nullptr ? match->route->pattern : "-", status, time.count()));
}

}  // namespace xiyi::server
