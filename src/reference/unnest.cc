// Unnest, an element at a time.
#include "reference/operator.h"

namespace swathe::reference {
namespace {

class UnnestOperator final : public OperatorFor<Unnest> {
  using OperatorFor::OperatorFor;

  bool step() override {
    if (!input_row_) input_row_ = pull(node_.input), position_ = 0;
    if (!input_row_) return false;
    Row row = *input_row_;
    bool exists = false;
    Poison unknown_length;
    for (size_t i = 0; i < node_.lists.size(); ++i) {
      const Cell& list = scope_of(node_.input, *input_row_).find(node_.lists[i]);
      const bool within = !list.value.is_null() && position_ < list.value.as_nested().size();
      row.cells.push_back(
          {within ? list.value.as_nested()[position_] : Value::null(node_.elements[i].type),
           list.poison});
      exists |= within;
      unknown_length = either(unknown_length, list.poison);
    }
    ++position_;
    if (node_.position) {
      row.cells.push_back(exists ? Cell{Value::bigint(static_cast<int64_t>(position_))}
                                 : Cell{Value::null(TypeId::kBigInt), unknown_length});
    }
    if (exists) {
      emit(std::move(row));
      return true;
    }
    // One row in doubt stands for however many more a failed list would have given.
    if (unknown_length) emit({std::move(row.cells), either(row.doubt, unknown_length)});
    input_row_.reset();
    return true;
  }

  std::optional<Row> input_row_;
  size_t position_ = 0;
};

}  // namespace

OperatorPtr make_unnest_operator(const Plan& plan, Run& run) {
  return std::make_unique<UnnestOperator>(plan, run);
}

}  // namespace swathe::reference
