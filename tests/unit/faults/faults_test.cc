// Fails each allocation, read and write of some statements in turn. A statement must then give the
// error for it, or else its right answer, and leave nothing behind and nothing changed.
//
// A statement that spills makes thousands of such calls. Of those, one from each place in the
// program fails, or every one if SWATHE_EVERY_FAULT is set. `new` fails once in each place, and
// with that variable once for each depth of the stack there.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "injection.h"
#include "statements.h"
#include "swathe/swathe.h"
#include "vector/arrow_abi.h"

namespace swathe {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

Lines sorted_rows(Result result) {
  Lines lines;
  while (const std::optional<Chunk> chunk = result.next()) {
    for (size_t row = 0; row < chunk->row_count(); ++row) {
      std::string& line = lines.emplace_back();
      for (size_t column = 0; column < result.columns().size(); ++column) {
        line += chunk->text(row, column).value_or("NULL") + "|";
      }
    }
  }
  std::ranges::sort(lines);
  return lines;
}

/// All that a statement can change, but for memory.
struct State {
  Lines tables;
  std::map<std::string, uintmax_t> file_sizes;
  ptrdiff_t descriptors = 0;

  bool operator==(const State&) const = default;
};

std::ostream& operator<<(std::ostream& out, const State& state) {
  return out << testing::PrintToString(state.tables) << testing::PrintToString(state.file_sizes)
             << ", " << state.descriptors << " descriptors";
}

class Folder {
 public:
  Folder() { EXPECT_NE(mkdtemp(path_.data()), nullptr); }
  explicit Folder(const char* sql) : Folder() { Database().connect().execute(fill_in(sql)); }
  Folder(const Folder& other) : Folder() {
    fs::copy(other.path_, path_, fs::copy_options::recursive);
  }
  ~Folder() { fs::remove_all(path_); }

  const std::string& path() const { return path_; }

  std::string fill_in(std::string sql) const {
    for (size_t at = 0; (at = sql.find('@', at)) != sql.npos; at += path_.size()) {
      sql.replace(at, 1, path_);
    }
    return sql;
  }

  std::map<std::string, uintmax_t> file_sizes() const {
    std::map<std::string, uintmax_t> sizes;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path_)) {
      sizes[entry.path().native().substr(path_.size())] =
          entry.is_directory() ? 0 : entry.file_size();
    }
    return sizes;
  }

 private:
  std::string path_ = testing::TempDir() + "swathe-XXXXXX";
};

const Folder& model_folder() {
  static const Folder kFolder(kFiles);
  return kFolder;
}

/// A folder of files, and a database with a table.
class World {
 public:
  World(const Scenario& scenario, bool spills) : sql_(folder_.fill_in(scenario.sql)) {
    connection_.set("temp_directory", folder_.path());
    connection_.execute(folder_.fill_in(kTables));
    if (spills) connection_.execute("SET spill_threshold = '1B'; SET batch_size = 16");
    if (scenario.trait == kCompiled) connection_.set("engine", "jit");
  }

  Connection& connection() { return connection_; }
  const std::string& sql() const { return sql_; }

  State state() {
    State state{sorted_rows(connection_.execute(checksum_)), folder_.file_sizes()};
    for (const std::string& name : sorted_rows(connection_.execute("SHOW TABLES"))) {
      state.tables.push_back(name);
    }
    state.descriptors = std::distance(fs::directory_iterator("/proc/self/fd"), {});
    return state;
  }

  /// What is still charged to the budget once the tables are gone.
  uint64_t leaked_bytes() {
    connection_.execute("DROP TABLE IF EXISTS t, thinned, u; DROP VIEW p; DROP FUNCTION twice");
    return connection_.memory_used();
  }

 private:
  const Folder folder_ = model_folder();
  const std::string sql_;
  Connection connection_ =
      Database({{"threads", "2"}, {"engine", "vector"}, {"device", "cpu"}}).connect();
  Statement checksum_ = Statement::prepare("SELECT md5(string_agg(COLUMNS(*)::text, ',')) FROM t");
};

/// What comes of a statement when nothing fails.
struct Expected {
  Expected(const Scenario& scenario, bool spills) {
    World world(scenario, spills);
    Connection& connection = world.connection();
    const std::string& sql = world.sql();
    before = world.state();
    memory = connection.memory_used();
    connection.execute("BEGIN");
    rows = sorted_rows(connection.execute(sql));
    after = world.state();
    connection.execute("ROLLBACK");
    memory = std::max(memory, connection.memory_used());
  }

  State before;
  State after;
  Lines rows;
  uint64_t memory = 0;  ///< With the samples of the table that planning leaves.
};

const char* sqlstate_for(Call call) {
  if (call == Call::kRead) return "58030";
  return call == Call::kWrite ? "53100" : "53200";
}

class Sweep {
 public:
  Sweep(const Scenario& scenario, bool spills)
      : scenario_(scenario), spills_(spills), expected_(scenario, spills) {}

  ~Sweep() { end_world(); }

  /// Moves the failure on, until the statement runs without one. Returns the number of failures.
  uint64_t run(Plot plot) {
    uint64_t failures = 0;
    for (; !testing::Test::HasFailure() && try_once(plot); ++failures) plot.spared += !plot.tried;
    return failures;
  }

 private:
  World& world() { return world_ ? *world_ : world_.emplace(scenario_, spills_); }

  void end_world() {
    if (world_) EXPECT_EQ(world_->leaked_bytes(), 0U);
    world_.reset();
  }

  bool try_once(const Plot& plot) {
    SCOPED_TRACE(testing::Message() << "after " << plot.spared << " calls");
    Connection& connection = world().connection();
    const std::string& sql = world().sql();
    std::optional<Result> result;
    try {
      const Injection injection(plot);
      Result running = connection.execute(sql);
      running.materialize();
      result = std::move(running);
    } catch (const Error& error) {
      EXPECT_TRUE(Injection::has_struck());
      EXPECT_EQ(error.sqlstate(), sqlstate_for(plot.call)) << error.what();
    } catch (const std::bad_alloc&) {
      EXPECT_TRUE(plot.lasts) << "there was memory for a proper error";
    }
    const bool has_struck = Injection::has_struck();
    const bool has_succeeded = result.has_value();
    if (result && scenario_.trait != kRowsVary) {
      EXPECT_EQ(sorted_rows(*std::exchange(result, std::nullopt)), expected_.rows);
    }
    result.reset();
    State state = world().state();
    // It takes memory to remove a folder, so a hidden one may be left.
    const auto is_hidden = [](const auto& file) {
      return file.first.find("/.swathe-") != std::string::npos;
    };
    const bool has_litter =
        plot.call == Call::kNew && std::erase_if(state.file_sizes, is_hidden) > 0;
    const bool has_changed = state != expected_.before;
    // The object that reports a change is made after it, with `new`.
    const bool is_done = has_succeeded || (has_changed && plot.call == Call::kNew);
    EXPECT_EQ(state, is_done ? expected_.after : expected_.before);
    if (!has_changed) EXPECT_LE(connection.memory_used(), expected_.memory);
    if (has_changed || has_litter) end_world();
    return has_struck;
  }

  const Scenario& scenario_;
  const bool spills_;
  const Expected expected_;
  std::optional<World> world_;
};

bool tries_every_fault() { return std::getenv("SWATHE_EVERY_FAULT") != nullptr; }

class Faults : public testing::TestWithParam<Scenario> {};

TEST_P(Faults, InMemory) {
  Sweep sweep(GetParam(), false);
  EXPECT_GT(sweep.run({Call::kCharge}), 0U);
  sweep.run({Call::kRead});
  sweep.run({Call::kWrite});
}

/// `new` is called from so many places that each is tried in the first statement to reach it only.
void sweep_new(Sweep& sweep) {
  static Places once, lasting;
  const bool minds_depth = tries_every_fault();
  sweep.run({.call = Call::kNew, .tried = &once, .minds_depth = minds_depth});
  sweep.run({.call = Call::kNew, .tried = &lasting, .minds_depth = minds_depth, .lasts = true});
}

TEST_P(Faults, OfNew) {
  Sweep sweep(GetParam(), false);
  sweep_new(sweep);
}

class SpillingFaults : public Faults {};

TEST_P(SpillingFaults, OfNew) {
  Sweep sweep(GetParam(), true);
  sweep_new(sweep);
}

TEST_P(SpillingFaults, OnDisk) {
  static Places charges;
  Places reads, writes;
  const auto plot = [](Call call, Places& tried) {
    return Plot{.call = call, .tried = tries_every_fault() ? nullptr : &tried};
  };
  Sweep sweep(GetParam(), true);
  sweep.run(plot(Call::kCharge, charges));
  sweep.run(plot(Call::kRead, reads));
  EXPECT_GT(sweep.run(plot(Call::kWrite, writes)), 0U) << "it does not spill";
}

/// The error code of Arrow's C stream, which must let no exception out.
int read_as_arrow(ArrowArrayStream& stream) {
  ArrowSchema schema;
  if (const int code = stream.get_schema(&stream, &schema)) return code;
  schema.release(&schema);
  for (ArrowArray batch;; batch.release(&batch)) {
    if (const int code = stream.get_next(&stream, &batch); code || !batch.release) return code;
  }
}

TEST(ArrowFaults, AStreamReportsALackOfMemory) {
  World world({"", "SELECT *, [s, kind] AS l, {'k': k} AS r FROM p"}, false);
  for (Plot plot :
       {Plot{Call::kCharge}, Plot{Call::kNew}, Plot{.call = Call::kNew, .lasts = true}}) {
    for (int code = ENOMEM; code == ENOMEM; ++plot.spared) {
      ArrowArrayStream stream;
      world.connection().execute(world.sql()).to_arrow(stream);
      code = (Injection(plot), read_as_arrow(stream));
      EXPECT_EQ(code, code == 0 || !Injection::has_struck() ? 0 : ENOMEM);
      stream.release(&stream);
    }
    EXPECT_GT(plot.spared, 1U);
  }
  EXPECT_EQ(world.leaked_bytes(), 0U);
}

std::vector<Scenario> spilling_scenarios() {
  std::vector<Scenario> some;
  std::ranges::copy_if(kScenarios, std::back_inserter(some),
                       [](const Scenario& each) { return each.trait == kSpills; });
  return some;
}

std::string name_of(const testing::TestParamInfo<Scenario>& info) { return info.param.name; }

INSTANTIATE_TEST_SUITE_P(Each, Faults, testing::ValuesIn(kScenarios), name_of);
INSTANTIATE_TEST_SUITE_P(Each, SpillingFaults, testing::ValuesIn(spilling_scenarios()), name_of);

}  // namespace
}  // namespace swathe
