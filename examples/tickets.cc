// tickets [MODEL_FOLDER [CONFIG.json]]
#include <xiyi/xiyi.h>

#include <chrono>
#include <iostream>

int main(int argc, char** argv) try {
  xiyi::SemanticAnalyzer analyzer;
  if (!analyzer.Initialize(argc > 1 ? argv[1] : "", argc > 2 ? argv[2] : "")) {
    std::cerr << analyzer.LastError() << '\n';
    return 1;
  }

  // Say what you want.
  const std::string ticket = "订单号123456789，商品没收到，申请全额退款";
  for (const auto& result : analyzer.ZeroShotExtract(ticket, "提取用户申请退款的具体原因")) {
    std::cout << result.type << ": "
              << ticket.substr(result.start_pos, result.end_pos - result.start_pos) << " ("
              << result.confidence << ")\n";
  }

  // Compile a task once, and send doubtful texts to a person.
  const auto routing =
      xiyi::Task::FromClassList("物流（延误、丢件）,商品质量（破损、故障）,发票,其他");
  xiyi::Options options;
  options.threshold = 0.7F;
  const std::vector<std::string> tickets = {"包裹一周没动静了", "杯子到手就是碎的", "能开专票吗"};
  const std::vector<xiyi::Outcome> outcomes = analyzer.AnalyzeBatch(tickets, routing, options);
  for (size_t i = 0; i < tickets.size(); ++i) {
    const auto& results = outcomes[i].results;
    std::cout << tickets[i] << " -> " << (results.empty() ? "人工" : results[0].type) << '\n';
  }

  // Without waiting, and within a deadline.
  options.deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  std::future<xiyi::Outcome> pending = analyzer.Submit("屏幕有一条亮线", routing, options);
  const xiyi::Outcome outcome = pending.get();
  if (outcome.error) throw xiyi::Error(*outcome.error);
  std::cout << outcome.results.size() << " result in time\n";

  try {
    analyzer.ZeroShotExtract(ticket, "");
  } catch (const xiyi::Error& error) {
    std::cout << "refused: " << error.what() << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
