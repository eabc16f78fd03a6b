/* cc refund.c $(pkg-config --cflags --libs xiyi) -o refund
 * ./refund [TEXT [CONFIG_JSON]]
 */
#include <stdio.h>
#include <string.h>
#include <xiyi/c.h>

int main(int argc, char** argv) {
  const char* text = argc > 1 ? argv[1] : "订单号123456789，商品没收到，申请全额退款";
  xiyi_task* task = NULL;
  xiyi_analyzer* analyzer = NULL;
  xiyi_results* results = NULL;

  xiyi_error* error = xiyi_task_from_description("提取用户申请退款的具体原因", &task);
  if (!error) error = xiyi_analyzer_new(argc > 2 ? argv[2] : NULL, &analyzer);
  if (!error) error = xiyi_analyze(analyzer, task, text, strlen(text), NULL, &results);
  if (error) fprintf(stderr, "%s\n", xiyi_error_message(error));

  for (size_t i = 0; i < xiyi_results_count(results); ++i) {
    const xiyi_result* result = xiyi_results_at(results, i);
    printf("%s: %.*s (%.2f)\n", result->type, (int)(result->end_byte - result->start_byte),
           text + result->start_byte, result->confidence);
  }

  const int status = error != NULL;
  xiyi_error_free(error);
  xiyi_results_free(results);
  xiyi_analyzer_free(analyzer);
  xiyi_task_free(task);
  return status;
}
