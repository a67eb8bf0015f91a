// Evaluates expressions over Arrow batches, prints where the time went, and hears of it again in a
// listener.
#include <iostream>

#include "swathe/swathe.h"
#include "vector/arrow_abi.h"  // Or the same structs from your own Arrow library.

namespace {

class Logger final : public swathe::ExprSetListener {
  void on_completion(const std::string& uuid,
                     const swathe::ExprSetCompletionEvent& event) override {
    std::cout << "\nfinished " << uuid << '\n';
    for (const auto& [name, stats] : event.stats) {
      std::cout << name << ": " << stats.rows << " rows in " << stats.cpu_time.count() << " ns\n";
    }
  }
};

void evaluate_all(ArrowArrayStream& stream) {
  ArrowSchema schema;
  stream.get_schema(&stream, &schema);
  swathe::ExprSet set(
      {"boxes <> 0 AND kg / boxes > 100", "CASE WHEN boxes > 0 THEN kg / boxes END"}, schema);
  schema.release(&schema);

  ArrowArray batch, results;
  while (stream.get_next(&stream, &batch) == 0 && batch.release) {
    set.evaluate(batch, results);
    results.release(&results);
  }
  std::cout << swathe::print_expr_with_stats(set);
}

}  // namespace

int main() try {
  // Any producer of Arrow batches will do.
  ArrowArrayStream stream;
  swathe::Database()
      .connect()
      .execute("SELECT i AS kg, i % 10 AS boxes FROM generate_series(1, 1000) AS g(i)")
      .to_arrow(stream);

  swathe::register_expr_set_listener(std::make_shared<Logger>());
  evaluate_all(stream);
  stream.release(&stream);
} catch (const swathe::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
