#include "io/parquet/long_page.h"

namespace swathe {
namespace {

Owner skip(const Owner& levels, uint32_t count) {
  return levels ? Owner(levels, static_cast<const uint8_t*>(levels.get()) + count) : nullptr;
}

}  // namespace

Page LongPage::cut_at(uint64_t row) {
  Page page = cut();
  while (rest_.first_row <= row) page = cut();
  return page;
}

Page LongPage::cut() {
  reader_.refill(rest_.values, 4);
  reader_.refill(rest_.values, counted_size(rest_.values.bytes));
  const auto* valid = static_cast<const uint8_t*>(rest_.validity.get());
  Bytes after = rest_.values.bytes;
  uint32_t rows = 0;
  for (; rows < rest_.count; ++rows) {
    if (valid && !valid[rows]) continue;
    const uint64_t size = counted_size(after);
    if (size > after.size()) break;
    after = after.subspan(size);
  }
  if (rows == 0) fail_corrupt("a string runs past the end of its page");

  Page page = rest_;
  page.count = rows;
  page.values.bytes = rest_.values.take(rest_.values.bytes.size() - after.size());
  if (rows < rest_.count) page.next = start_;
  rest_.first_row += rows;
  rest_.count -= rows;
  rest_.validity = skip(rest_.validity, rows);
  rest_.definition = skip(rest_.definition, rows);
  return page;
}

}  // namespace swathe
