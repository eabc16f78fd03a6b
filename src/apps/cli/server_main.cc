#include "apps/cli/server_commands.h"
#include "service/admission.h"

namespace xiyi::cli {
namespace {

constexpr double kLongestSeconds = 1e7;

template <typename Target>
void AddSeconds(CLI::App& group, const std::string& name, Target& target, double least,
                const std::string& help) {
  const auto set = [&target](double seconds) {
    target = std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  };
  group.add_option_function<double>(name, set, help)->check(Within(least, kLongestSeconds));
}

void AddNetworkOptions(CLI::App& command, server::ServerOptions& server) {
  CLI::App& network = *command.add_option_group("Network");
  network.add_option("--host,--http-address", server.host, "Default: 127.0.0.1");
  network.add_option("--port,--http-port", server.port, "Default: 8000; 0 takes a free one");
  network.add_option("--grpc-port", server.grpc_port, "Default: 8001");
  network.add_option("--metrics-port", server.metrics_port, "Default: 8002");
  network.add_option("--io-threads", server.io_threads, "Default: one for each 8 cores")
      ->check(CLI::Range(0, 256));
  const auto add_key = [&command, &server](const std::string& key) {
    // After `--api-key=$UNSET` the parser takes the next option for the key.
    const bool missing = key.starts_with("--") &&
                         command.get_option_no_throw(key.substr(0, key.find('='))) != nullptr;
    server.access.api_keys.push_back(missing ? "" : key);
  };
  // Not envname(), which takes an empty variable for none. Each value is one key, as it is.
  network
      .add_option_function<std::string>(
          "--api-key", add_key,
          "A key that clients must send; may be repeated. Default: $XIYI_API_KEY")
      ->trigger_on_parse();
  network.add_option("--api-key-file", server.access.api_key_file, "Keys, one a line")
      ->check(CLI::ExistingPath);
  network.add_option("--allow-host", server.access.hosts,
                     "Another name of this server, such as a proxy's, or *; may be repeated");
  network.add_option("--allow-origin", server.access.origins,
                     "Another site whose pages may call the server, or *; may be repeated");
  network.add_flag("--log-requests", server.log_requests, "A line for each, without its content");
}

void AddLimitOptions(CLI::App& command, ServeArguments& serving) {
  CLI::App& group = *command.add_option_group("Limits");
  http::Limits& limits = serving.server.limits;
  group.add_option("--max-queue", serving.max_queue, "For each model. Default: 512")
      ->check(CLI::Range(size_t{1}, service::kMaxQueueCapacity));
  group.add_option("--max-connections", limits.max_connections, "Default: 4096")
      ->check(CLI::Range(1, 1'000'000));
  group
      .add_option("--max-body-bytes,--http-max-input-size", limits.max_body_bytes,
                  "Default: 64 MiB")
      ->check(CLI::Range(1, INT_MAX));
  AddSeconds(group, "--request-timeout", serving.server.request_timeout, 0.001,
             "Seconds. Default: none");
  AddSeconds(group, "--client-timeout", limits.client_timeout, 0.01,
             "Seconds to send a request or take a reply. Default: 10");
  AddSeconds(group, "--drain-delay", serving.drain_delay, 0,
             "Seconds for which work is still taken after SIGTERM. Default: 0");
  AddSeconds(group, "--exit-timeout-secs", serving.exit_timeout, 0,
             "When to give up draining. Default: never");
}

void AddRepositoryOptions(CLI::App& command, ServeArguments& serving) {
  using kserve::ControlMode;
  CLI::App& group = *command.add_option_group("Model repository");
  kserve::RepositoryOptions& repository = serving.server.repository;
  CLI::Option* folder = group.add_option("--model-repository,--model-store", repository.folder,
                                         "A folder in Triton's layout");
  AddChoice<ControlMode>(group, "--model-control-mode", repository.mode,
                         {{"none", ControlMode::kNone},
                          {"poll", ControlMode::kPoll},
                          {"explicit", ControlMode::kExplicit}},
                         "Default: none")
      ->needs(folder);
  group.add_option("--load-model", repository.load_at_start, "At the start, in explicit mode")
      ->needs(folder);
  AddSeconds(group, "--repository-poll-secs", serving.server.repository_poll, 0.01, "Default: 15");
  group.add_option("--exit-on-error", repository.exit_on_error,
                   "If a model fails at the start. Default: true");
  group.add_option("--strict-readiness", repository.strict_readiness,
                   "Whether such a model fails readiness. Default: true");
}

void AddTranslationOptions(CLI::App& command, ServeArguments& serving) {
  CLI::App& group = AddTranslatorOptions(command);
  AddText(group, "--translator", serving.translator,
          "Translate too, with a folder or a name on Hugging Face. Alone: tencent/Hy-MT2-1.8B")
      ->expected(0, 1);
  group.add_option("--glossary", serving.glossary, "Terms for all: CSV, TSV or JSON")
      ->check(CLI::ExistingFile);
}

void AddTuneOptions(CLI::App& command, TuneArguments& tuning) {
  command.add_option("model", tuning.model, "An ONNX file")->required()->check(CLI::ExistingFile);
  command.add_option("--p99", tuning.p99_ms, "The budget, in milliseconds. Default: 10")
      ->check(Within(1e-6, 1e7));
  command.add_option("--seconds", tuning.seconds, "Of each measurement. Default: 1")
      ->check(Within(0.01, 3600.0));
  command.add_option("--max-batch-size", tuning.max_batch_size, "Default: 64")
      ->check(CLI::Range(1, 4096));
  command.add_option("--length", tuning.length, "For variable dimensions. Default: 128")
      ->check(CLI::Range(1, 1 << 20));
  command.add_option("--output", tuning.output, "Default: the model's config.pbtxt");
}

int Main(int argc, char** argv) {
  Format format = Format::kAuto;
  ServeArguments serving;
  TuneArguments tuning;
  CLI::App app("", "xiyi");
  app.require_subcommand(1);

  CLI::App& serve = *app.add_subcommand("serve", kServeSummary);
  serve.add_option("--tasks", serving.tasks, "A JSON file of named tasks");
  serve.add_flag("--no-analyzer", serving.no_analyzer, "Serve a translator or a repository alone");
  AddNetworkOptions(serve, serving.server);
  AddAnalyzerOptions(serve);
  AddTranslationOptions(serve, serving);
  AddRepositoryOptions(serve, serving);
  AddLimitOptions(serve, serving);
  CLI::App& tune = *app.add_subcommand("tune", kTuneSummary);
  AddTuneOptions(tune, tuning);
  AddReportFormat(tune, format);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongCall;
  }
  return serve ? Serve(serving, serve) : Tune(tuning, format);
}

}  // namespace
}  // namespace xiyi::cli

int main(int argc, char** argv) {
  return xiyi::cli::ExitStatusOf([&] { return xiyi::cli::Main(argc, argv); });
}
