// time_passes int8|fp32 THREADS
//
// Prints its instruction set. Then, for each line of token ids that it reads, it runs them through
// all twelve layers of the default model and prints the milliseconds.
#include <chrono>
#include <iostream>
#include <iterator>
#include <sstream>

#include "models/model.h"

int main(int argc, char** argv) try {
  using namespace xiyi;
  if (argc != 3) throw std::invalid_argument("usage: time_passes int8|fp32 THREADS");
  Config config;
  config.precision = std::string_view(argv[1]) == "fp32" ? Precision::kFp32 : Precision::kInt8;
  const kernels::Isa isa = kernels::ChooseIsa();
  kernels::Device device(isa, std::stoul(argv[2]));
  const models::Model model = models::LoadModel(config, device);
  const nn::Encoder& encoder = std::get<models::AdaptedModel>(model.weights).classifier;
  std::cout << kernels::IsaName(isa) << '\n';

  nn::LabelStates no_labels;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    nn::Sequence sequence;
    const nn::TokenRange all =
        sequence.Append(std::vector<int32_t>(std::istream_iterator<int32_t>(words), {}), 0);
    // Full attention and every row of the last layer, as the peer computes: no work is skipped.
    sequence.segments.push_back({all, {all}});
    sequence.Read(all);
    const nn::Sequence* batch = &sequence;

    const auto start = std::chrono::steady_clock::now();
    nn::Encode(device, encoder, {&batch, 1}, no_labels);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    std::cout << time.count() << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
