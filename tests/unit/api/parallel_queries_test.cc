// Each operator with all of 16 workers busy, for ThreadSanitizer to watch. The answers are in
// closed form.
#include <gtest/gtest.h>

#include <thread>

#include "swathe/swathe.h"

namespace swathe {
namespace {

/// Enough for each worker to have a morsel.
constexpr int64_t kRows = 1'600'000;
constexpr int64_t kKeys = 400'000;

struct Check {
  const char* name;
  const char* sql;
  int64_t answer;
};

constexpr Check kChecks[] = {
    {"DirectJoin", "SELECT count(*) FROM fact f JOIN half h ON f.k = h.k", kRows / 2},
    {"HashJoin", "SELECT count(h.k) FROM fact f JOIN half h ON f.sparse = h.sparse", kRows / 2},
    {"TextJoin", "SELECT count(*) FROM fact f JOIN half h ON f.name = h.name", kRows / 2},
    {"RepeatedKeys", "SELECT count(*) FROM fact a JOIN fact b ON a.k = b.k", 4 * kRows},
    {"RepeatedHashedKeys", "SELECT count(*) FROM fact a JOIN fact b USING (sparse)", 4 * kRows},
    {"FullJoin", "SELECT count(*) FROM fact f FULL JOIN half h ON f.k = h.k + 200000",
     kRows + kKeys / 4},
    {"SemiJoin", "SELECT count(*) FROM fact WHERE k IN (SELECT k FROM half)", kRows / 2},
    {"AntiJoin",
     "SELECT count(*) FROM half h WHERE NOT EXISTS "
     "(SELECT 1 FROM fact f WHERE f.sparse = h.sparse AND f.k >= 1000)",
     500},
    {"MarkJoin", "SELECT count(*) FROM fact WHERE k = 1 OR sparse IN (SELECT sparse FROM half)",
     kRows / 2 + 4},
    {"RangeJoin", "SELECT count(*) FROM fact f JOIN half h ON f.k BETWEEN h.k AND h.k + 1", kRows},
    {"AsOfJoin", "SELECT count(*) FROM fact f ASOF JOIN half h ON f.k >= h.k", kRows},
    {"Recursion",
     "WITH RECURSIVE r(k, n) AS (SELECT k, 1 FROM fact UNION ALL "
     "SELECT k, n + 1 FROM r JOIN half USING (k) WHERE n < 3) SELECT count(*) FROM r",
     2 * kRows},
    {"FewGroups", "SELECT max(n) FROM (SELECT count(*) AS n FROM fact GROUP BY color) g",
     kRows / 10},
    {"DirectGroups", "SELECT count(*) FROM (SELECT k FROM fact GROUP BY k HAVING count(*) = 4) g",
     kKeys},
    {"HashedGroups",
     "SELECT count(*) FROM (SELECT sparse FROM fact GROUP BY sparse, color HAVING count(*) = 4) g",
     kKeys},
    {"TextGroups",
     "SELECT count(DISTINCT c) FROM (SELECT max(color) AS c FROM fact GROUP BY name) g", 10},
    {"Distinct", "SELECT count(DISTINCT sparse) FROM fact", kKeys},
    {"Sort", "SELECT k FROM fact ORDER BY color, name OFFSET 1599999", kKeys - 1},
    {"Top", "SELECT i FROM fact ORDER BY name DESC, i DESC LIMIT 1 OFFSET 500", kRows - 126},
    {"Windows",
     "SELECT count(*) FROM (SELECT i, rank() OVER w AS r, max(i) OVER (w ROWS 99 PRECEDING) AS m, "
     "sum(i::DOUBLE) OVER (w ROWS 1 PRECEDING) AS s, median(i) OVER (w ROWS 2 PRECEDING) AS middle "
     "FROM fact WINDOW w AS (PARTITION BY i % 2 ORDER BY i)) "
     "WHERE r = i / 2 + 1 AND m = i AND s = 2 * i - 2 AND middle = i - 2",
     kRows - 4},
    {"Rollup", "SELECT count(*) FROM (SELECT max(i) FROM fact GROUP BY ROLLUP (color, k))",
     kKeys + 11},
    {"Lists", "SELECT sum(len(l))::BIGINT FROM (SELECT list(i) AS l FROM fact GROUP BY k)", kRows},
    {"LimitWithinGroups",
     "SELECT count(*) FROM half h WHERE "
     "(SELECT i FROM fact f WHERE f.k = h.k ORDER BY i LIMIT 1 OFFSET 1) = h.k + 400000",
     kKeys / 2},
    {"SharedSubplan",
     "WITH w AS (SELECT k, count(*) AS n FROM fact GROUP BY k) "
     "SELECT count(*) FROM w WHERE n = (SELECT max(n) FROM w)",
     kKeys},
};

int64_t first_value(Connection& connection, std::string_view sql) {
  return connection.execute(sql).next().value().value(0, 0).as<int64_t>();
}

std::string sqlstate_of(Connection& connection, std::string_view sql) {
  try {
    connection.execute(sql).materialize();
  } catch (const Error& error) {
    return error.sqlstate();
  }
  return "no error";
}

/// A connection to a database that all the tests share.
Connection connect() {
  static const Database database = [] {
    const Database fresh({{"threads", "16"}});
    fresh.connect().execute(R"(
        CREATE TABLE fact AS
        SELECT i, k, k::BIGINT * 1000000007 AS sparse, 'color ' || (k % 10)::TEXT AS color,
               'a long name ' || (1000000 + k)::TEXT AS name
        FROM (SELECT i, i % 400000 AS k FROM generate_series(0, 1599999) g(i)) numbers;
        CREATE TABLE half AS SELECT k, sparse, name FROM fact WHERE i < 400000 AND k % 2 = 0)");
    return fresh;
  }();
  return database.connect();
}

class Operators : public testing::TestWithParam<Check> {};

TEST_P(Operators, AgreeOnSixteenWorkers) {
  Connection connection = connect();
  EXPECT_EQ(first_value(connection, GetParam().sql), GetParam().answer);
}

INSTANTIATE_TEST_SUITE_P(ParallelQueries, Operators, testing::ValuesIn(kChecks),
                         [](const auto& info) { return info.param.name; });

TEST(ParallelQueries, AStreamKeepsItsOrder) {
  Result result = connect().execute("SELECT i FROM fact WHERE k % 50 = 0");
  int64_t expected = 0;
  while (const std::optional<Chunk> chunk = result.next()) {
    for (const Datum& value : chunk->values(0)) {
      ASSERT_EQ(value.as<int64_t>(), expected);
      expected += 50;
    }
  }
  EXPECT_EQ(expected, kRows);
}

TEST(ParallelQueries, AnErrorOnOneWorkerStopsTheRest) {
  Connection connection = connect();
  for (const char* sql : {"SELECT sparse, sum(1 / (i - 900000)) FROM fact GROUP BY sparse",
                          "SELECT name FROM fact ORDER BY 1 / (i - 900000)",
                          "CREATE TABLE failed AS SELECT color, 1 / (i - 900000) AS x FROM fact"}) {
    EXPECT_EQ(sqlstate_of(connection, sql), "22012") << sql;
  }
  EXPECT_EQ(sqlstate_of(connection, "SELECT * FROM failed"), "42P01");
}

TEST(ParallelQueries, AnInterruptStopsEverySinkWhileOtherQueriesRun) {
  const std::string endless = " FROM generate_series(1, 1000000000000) g(i)";
  for (const std::string& sql :
       {"SELECT i % 1000003, count(*)" + endless + " GROUP BY 1",
        "SELECT i" + endless + " ORDER BY i DESC LIMIT 5",
        "SELECT count(*)" + endless + " JOIN half ON k = i % 1000000",
        "CREATE TABLE interrupted AS SELECT i" + endless + " WHERE i % 1000 = 0"}) {
    Connection connection = connect();
    const std::jthread interrupter([&](const std::stop_token& stop) {
      Connection other = connect();
      while (!stop.stop_requested()) {
        EXPECT_EQ(first_value(other, "SELECT max(k) FROM half"), kKeys - 2);
        connection.interrupt();
      }
    });
    EXPECT_EQ(sqlstate_of(connection, sql), "57014") << sql;
  }
}

}  // namespace
}  // namespace swathe
