// One pipeline, from one set of kernels, on three targets: vectors, the JIT and PTX.
//
//   SELECT region, sum(price * quantity / boxes), max(price) FROM sales JOIN shops USING (shop)
//   WHERE year(day) >= $1 AND boxes <> $2 GROUP BY region
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "jit/host_pipeline.h"
#include "jit/ptx.h"
#include "kernel/fold.h"
#include "kernel/join_table.h"
#include "vector/key.h"
#include "vector/mask.h"
#include "vector/reshape.h"

namespace swathe::jit {
namespace {

constexpr uint32_t kSales = 20'000, kShops = 500, kRegions = 7;

enum : Argument {
  kShop,
  kDay,
  kPrice,
  kQuantity,
  kBoxes,
  kFirstYear,
  kBadBoxes,
  kTable,
  kShopKey,
  kRegion,
  kSums,
  kMaxima
};

Program sales_by_region() {
  Program p;
  const Register year = p.call("widen_i16", {p.call("year_i16", {p.load(kDay, 2)})});
  p.filter(p.call("le_i32", {p.parameter(kFirstYear, 4), year}));
  const Register boxes = p.load(kBoxes, 8);
  p.filter(p.call("ne_i64", {boxes, p.parameter(kBadBoxes, 8)}));
  const Register shop = p.load(kShop, 4);
  const Register match = p.probe(kTable, p.call("hash_i32", {shop}));
  p.filter(p.call("eq_i32", {shop, p.load(kShopKey, 4, match)}));
  const Register price = p.load(kPrice, 8), region = p.load(kRegion, 1, match);
  const Register amount =
      p.call("multiply_i64", {price, p.call("widen_i32", {p.load(kQuantity, 4)})});
  p.fold("sum_i64", kSums, region, p.call("divide_i64", {amount, boxes}));
  p.fold("max_i64", kMaxima, region, price);
  return p;
}

struct Totals {
  std::vector<Int128> sums;
  std::vector<int64_t> maxima;
  /// The first row that faults, and how.
  std::optional<std::pair<uint32_t, Fault>> fault;

  explicit Totals(uint32_t lanes = 1)
      : sums(kRegions * lanes), maxima(kRegions * lanes, kMin<int64_t>) {}
  bool operator==(const Totals&) const = default;
};

class WriteOnce : public testing::Test {
 protected:
  WriteOnce() {
    const Array<uint64_t> hashes = hash_rows({&shop_key_, 1}, kShops);
    for (uint32_t row = 0; row < kShops; ++row) table_.insert(hashes[row], row);
  }

  Totals on_vectors(int32_t first_year, int64_t bad_boxes) const {
    const Vector year = call("year", TypeId::kDate, {day_});
    const Vector recent =
        call("le", TypeId::kBigInt, {Vector::constant(Value::bigint(first_year), kSales), year});
    const Vector boxed =
        call("ne", TypeId::kBigInt, {boxes_, Vector::constant(Value::bigint(bad_boxes), kSales)});
    const Selection kept = select_set(true_mask(recent));
    const auto [sales, shops] = join(keep_set(kept, true_mask(gather(boxed, kept))));

    const Vector price = gather(price_, sales), region = gather(region_, shops);
    const Vector amount = call("multiply", TypeId::kBigInt, {price, gather(quantity_, sales)});
    std::vector<RowFault> faults;
    const Vector share =
        with_width(call("divide", TypeId::kBigInt, {amount, gather(boxes_, sales)}, &faults),
                   Physical::kInt64);
    Totals totals;
    if (!faults.empty()) totals.fault = {sales[faults[0].row], faults[0].fault};
    for (uint32_t i = 0; i < (faults.empty() ? sales.size() : faults[0].row); ++i) {
      SumFold::update(totals.sums[region.data<int8_t>()[i]], share.data<int64_t>()[i]);
      MaxFold::update(totals.maxima[region.data<int8_t>()[i]], price.data<int64_t>()[i]);
    }
    return totals;
  }

  Totals compiled(const HostPipeline& pipeline, int32_t first_year, int64_t bad_boxes,
                  uint32_t lanes = 1) const {
    Totals partial(lanes), totals;
    const void* arguments[] = {
        shop_.data<void>(),     day_.data<void>(),    price_.data<void>(), quantity_.data<void>(),
        boxes_.data<void>(),    &first_year,          &bad_boxes,          &table_,
        shop_key_.data<void>(), region_.data<void>(), partial.sums.data(), partial.maxima.data()};
    for (uint32_t lane = 0; lane < lanes; ++lane) {
      if (const auto fault = pipeline.run(arguments, 0, kSales, lanes, lane))
        totals.fault = {fault->row, fault->fault};
    }
    for (uint32_t i = 0; i < kRegions * lanes; ++i) {
      SumFold::update(totals.sums[i / lanes], partial.sums[i]);
      MaxFold::update(totals.maxima[i / lanes], partial.maxima[i]);
    }
    return totals;
  }

 private:
  template <class T>
  Vector random_column(uint32_t size, int64_t least, int64_t most) {
    const Array<T> values(size);
    for (T& value : values)
      value = static_cast<T>(std::uniform_int_distribution(least, most)(random_));
    Vector column = Vector::view(values);
    column.set_range({least, most});
    return column;
  }

  static Vector call(std::string_view name, const Type& type, const std::vector<Vector>& arguments,
                     std::vector<RowFault>* faults = nullptr) {
    std::vector<RowFault> unexpected;
    Vector result = resolve_function(name, std::vector(arguments.size(), type), {})
                        ->apply(arguments, arguments[0].size(), faults ? *faults : unexpected);
    EXPECT_TRUE(unexpected.empty());
    return result;
  }

  /// The pairs of a sale among `rows` and its shop.
  std::pair<Selection, Selection> join(const Selection& rows) const {
    const Vector keys = gather(shop_, rows);
    const Array<uint64_t> hashes = hash_rows({&keys, 1}, keys.size());
    std::vector<uint32_t> sales, shops;
    for (uint32_t i = 0; i < keys.size(); ++i) {
      for (uint32_t match = table_.find_chain(hashes[i]); match != kNoRow;
           match = table_.next[match]) {
        sales.push_back(rows[i]), shops.push_back(match);
      }
    }
    const Array<uint8_t> same =
        true_mask(call("eq", TypeId::kInteger, {gather(shop_, sales), gather(shop_key_, shops)}));
    return {keep_set(sales, same), keep_set(shops, same)};
  }

  std::mt19937_64 random_;
  Vector shop_ = random_column<int32_t>(kSales, -400, 400),
         day_ = random_column<int16_t>(kSales, 8000, 11'000);
  Vector price_ = random_column<int64_t>(kSales, -1e9, 1e17),
         quantity_ = random_column<int32_t>(kSales, 1, 50);
  Vector boxes_ = random_column<int64_t>(kSales, 0, 99);
  // Keys repeat, some sales have no shop, and the table is small enough for chains to mix keys.
  Vector shop_key_ = random_column<int32_t>(kShops, -300, 300),
         region_ = random_column<int8_t>(kShops, 0, kRegions - 1);
  Array<uint64_t> slots_{128, 0};
  Array<uint32_t> next_{kShops};
  TaggedTable table_{slots_.data(), slots_.size() - 1, next_.data()};
};

TEST_F(WriteOnce, CompiledCodeAgreesWithVectors) {
  const HostPipeline pipeline(sales_by_region());
  for (const int32_t first_year : {1990, 1995}) {
    const Totals wanted = on_vectors(first_year, 0);
    EXPECT_FALSE(wanted.fault);
    EXPECT_TRUE(wanted.sums[0] > kMax<int64_t>);
    EXPECT_TRUE(compiled(pipeline, first_year, 0) == wanted);
    // As the threads of a GPU share the rows.
    EXPECT_TRUE(compiled(pipeline, first_year, 0, 32) == wanted);
  }
}

TEST_F(WriteOnce, WithoutItsGuardTheSameRowFaults) {
  const Totals wanted = on_vectors(1995, -1);
  ASSERT_TRUE(wanted.fault);
  EXPECT_EQ(wanted.fault->second, Fault::kDivisionByZero);
  EXPECT_TRUE(compiled(HostPipeline(sales_by_region()), 1995, -1) == wanted);
}

TEST(Jit, InlinesEveryKernelAndKeepsValuesInRegisters) {
  std::string ir;
  const HostPipeline pipeline(sales_by_region(), &ir);
  EXPECT_NE(ir.find("@llvm.smul.with.overflow.i64"), ir.npos);
  EXPECT_EQ(ir.find("\ndefine "), ir.rfind("\ndefine ")) << ir;
  EXPECT_EQ(ir.find("alloca"), ir.npos) << ir;
}

/// Stores the kernel's result for each row of some columns.
Program projection_of(const KernelShape& kernel) {
  Program program;
  std::vector<Register> inputs;
  for (const uint32_t width : kernel.input_widths)
    inputs.push_back(program.load(inputs.size() + 1, width));
  program.store(0, program.call(kernel.name, inputs));
  return program;
}

/// These need a mathematics library.
bool stays_on_host(const KernelShape& kernel) {
  return kernel.name == "ln_f64" || kernel.name == "mod_f64";
}

TEST(Jit, LinksEveryKernel) {
  ASSERT_FALSE(exported_kernels().empty());
  for (const KernelShape& kernel : exported_kernels()) {
    EXPECT_NO_THROW(HostPipeline{projection_of(kernel)}) << kernel.name;
  }
}

TEST(Ptx, RefusesWhatTheBackEndGetsWrong) {
  for (const KernelShape& kernel : exported_kernels()) {
    if (stays_on_host(kernel))
      EXPECT_THROW(emit_ptx(projection_of(kernel)), SqlError) << kernel.name;
  }
}

TEST(Ptx, IsOneKernelWithoutCalls) {
  const std::string ptx = emit_ptx(sales_by_region());
  EXPECT_NE(ptx.find(fmt::format(".entry {}(", kGpuEntryName)), ptx.npos) << ptx;
  EXPECT_EQ(ptx.find(".func"), ptx.npos) << ptx;
}

class Ptxas : public testing::Test {
 protected:
  void SetUp() override {
    if (kProgram.empty()) GTEST_SKIP() << "ptxas is not installed";
  }
  void TearDown() override {
    for (const char* extension : {".ptx", ".cubin"}) std::filesystem::remove(path_ + extension);
  }

  bool accepts(const Program& program) const {
    std::ofstream(path_ + ".ptx") << emit_ptx(program);
    const std::string command = fmt::format("'{0}' -arch={1} -Werror -o '{2}.cubin' '{2}.ptx'",
                                            kProgram, kGpuArchitecture, path_);
    return std::system(command.c_str()) == 0;
  }

 private:
  static constexpr std::string_view kProgram = SWATHE_PTXAS;
  std::string path_ = fmt::format("{}swathe-{}", testing::TempDir(), getpid());
};

TEST_F(Ptxas, AcceptsThePipeline) { EXPECT_TRUE(accepts(sales_by_region())); }

TEST_F(Ptxas, AcceptsEveryKernel) {
  for (const KernelShape& kernel : exported_kernels()) {
    if (!stays_on_host(kernel)) EXPECT_TRUE(accepts(projection_of(kernel))) << kernel.name;
  }
}

}  // namespace
}  // namespace swathe::jit
