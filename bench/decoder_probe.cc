// decoder_probe MODEL PRECISION THREADS [STREAMS] answers lines of JSON, for the benchmark and for
// the tests against transformers:
//
//   {"command": "logits", "ids", "file"}   writes the logits after each token there, as floats
//   {"command": "play", "requests": [{"ids" or "text", "max_tokens", "at"}], "batch", "padded"}
//       submits each request at its time in seconds, and tells its ids and when it was "done". With
//       a "batch", the waiting ones go in static batches of that size instead, which are answered
//       together; "padded" makes each of them as long as the longest, in prompt and in reply.
//   {"command": "memory"}                  the most that was resident so far
#include <fstream>
#include <iostream>
#include <latch>
#include <thread>

#include "base/json.h"
#include "models/packed_decoder.h"
#include "runtime/generation/local_generator.h"

namespace xiyi {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

Json WriteLogits(const TranslatorConfig& config, const Json& command) {
  const kernels::Isa isa = kernels::ChooseIsa();
  kernels::Device device(isa, config.threads);
  const models::LanguageModel model = models::LoadLanguageModel(config, device);
  const nn::DecoderShape& shape = model.decoder.shape;
  const std::vector<int32_t> ids = command["ids"];
  std::vector<std::byte> memory(CeilDiv(ids.size(), kernels::kPageTokens) * shape.PageBytes());
  std::vector<std::byte*> pages;
  for (size_t at = 0; at < memory.size(); at += shape.PageBytes()) pages.push_back(&memory[at]);
  const nn::Feed feed{ids, 0, pages.data(), ids.size()};
  const nn::Output logits =
      nn::Decode(device, kernels::DecodingKernelsFor(isa), model.decoder, {&feed, 1});
  std::ofstream file(command["file"].get<std::string>(), std::ios::binary);
  for (size_t row = 0; row < ids.size(); ++row) {
    file.write(reinterpret_cast<const char*>(logits[row].data()),
               static_cast<std::streamsize>(shape.vocabulary * sizeof(float)));
  }
  return shape.vocabulary;
}

class Player {
 public:
  Player(generation::LocalGenerator& generator, const Json& command) : generator_(generator) {
    for (const Json& item : command["requests"]) {
      generation::Request& request = requests_.emplace_back();
      request.max_tokens = item["max_tokens"];
      request.ids = item.value("ids", request.ids);
      if (item.contains("text"))
        request.messages = {{generation::Message::Role::kUser, item["text"]}};
      arrivals_.emplace_back(item.value("at", 0.0));
    }
    answers_.resize(requests_.size());
    const size_t batch = command.value("batch", 0);
    if (batch == 0) PlayPart(0, requests_.size());
    for (size_t first = 0; batch > 0 && first < requests_.size();) {
      std::this_thread::sleep_until(start_ + arrivals_[first]);
      size_t end = first + 1;
      while (end < std::min(first + batch, requests_.size()) && arrivals_[end] <= Now()) ++end;
      if (command.value("padded", false)) Pad(std::span(requests_).subspan(first, end - first));
      PlayPart(first, end);
      for (; first < end; ++first) answers_[first]["done"] = Now().count();
    }
  }

  const std::vector<Json>& answers() const { return answers_; }

 private:
  Seconds Now() const { return Clock::now() - start_; }

  static void Pad(std::span<generation::Request> batch) {
    for (generation::Request& request : batch) {
      for (const generation::Request& other : batch) {
        request.ids.resize(std::max(request.ids.size(), other.ids.size()));
        request.max_tokens = std::max(request.max_tokens, other.max_tokens);
      }
    }
  }

  void PlayPart(size_t first, size_t end) {
    const auto unfinished = std::make_shared<std::latch>(end - first);
    for (size_t i = first; i < end; ++i) {
      std::this_thread::sleep_until(start_ + arrivals_[i]);
      generator_.Submit(requests_[i], [this, i, unfinished](const generation::Reply& reply) {
        answers_[i] = {{"ids", reply.ids}, {"text", reply.text}, {"done", Now().count()}};
        if (reply.error) answers_[i] = {{"error", reply.error->what()}};
        unfinished->count_down();
      });
    }
    unfinished->wait();
  }

  generation::LocalGenerator& generator_;
  std::vector<generation::Request> requests_;
  std::vector<Seconds> arrivals_;
  std::vector<Json> answers_;
  const Clock::time_point start_ = Clock::now();
};

double PeakBytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (double kilobytes = 0; word == "VmHWM:" && status >> kilobytes) return 1024 * kilobytes;
  }
  return 0;
}

void Serve(const TranslatorConfig& config) {
  generation::LocalGenerator generator(config);
  // For static batches. Its steps seem to take no time, so it puts every stream in each of them.
  std::optional<generation::LocalGenerator> unplanned;
  for (std::string line; std::getline(std::cin, line);) {
    const Json command = Json::parse(line);
    Json answer = PeakBytes();
    if (command["command"] == "logits") answer = WriteLogits(config, command);
    const bool batched = command.contains("batch");
    if (batched && !unplanned) unplanned.emplace(config, [] { return Clock::time_point(); });
    if (command["command"] == "play") {
      answer = Player(batched ? *unplanned : generator, command).answers();
    }
    std::cout << answer << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace xiyi

int main(int argc, char** argv) try {
  if (argc != 4 && argc != 5)
    throw std::invalid_argument("usage: decoder_probe MODEL int4|int8|fp32 THREADS [STREAMS]");
  xiyi::TranslatorConfig config;
  config.model = argv[1];
  if (std::string_view(argv[2]) == "fp32") config.precision = xiyi::Precision::kFp32;
  if (std::string_view(argv[2]) == "int4") config.precision = xiyi::Precision::kInt4;
  // Seeded weights repeat themselves, so guessing ahead would flatter their speed.
  config.draft_tokens = 0;
  config.threads = std::stoul(argv[3]);
  if (argc == 5) config.max_streams = std::stoul(argv[4]);
  xiyi::Serve(config);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
