// What only the C++ interface offers: several connections, parsed statements and chunks.
#include <gtest/gtest.h>

#include "swathe/swathe.h"

namespace swathe {
namespace {

std::string first_text(Result result) { return result.next()->text(0, 0).value_or("NULL"); }

TEST(Interface, ConnectionsShareTablesAndThreadsButNoOtherSetting) {
  const Database database;
  Connection one = database.connect();
  Connection other = database.connect();
  one.execute("CREATE TABLE t AS SELECT 7 AS x; SET integer_division = off; SET threads = 3");
  EXPECT_EQ(first_text(one.execute("SELECT x / 2 FROM t")), "3.5");
  one.close();
  EXPECT_EQ(first_text(other.execute("SELECT x / 2 FROM t")), "3");
  EXPECT_EQ(first_text(other.execute("SHOW threads")), "3");
}

TEST(Interface, InterruptLeavesOtherConnectionsAlone) {
  const Database database;
  Connection one = database.connect();
  Connection other = database.connect();
  Result stopped = one.execute("SELECT * FROM generate_series(1, 20000000)");
  Result untouched = other.execute("SELECT * FROM generate_series(1, 20000000)");
  one.interrupt();
  EXPECT_THROW(stopped.materialize(), Error);
  EXPECT_THROW(stopped.next(), Error);
  EXPECT_NO_THROW(untouched.materialize());
}

TEST(Interface, StatementRunsManyTimes) {
  Connection connection = Database().connect();
  const Statement twice = Statement::parse("SELECT $1 * 2").at(0);
  for (const int64_t x : {1, -40}) {
    const Datum parameters[] = {x};
    EXPECT_EQ(connection.execute(twice, parameters).next()->value(0, 0).as<int64_t>(), 2 * x);
  }
}

TEST(Interface, ChunkOutlivesItsDatabase) {
  const Chunk chunk =
      *Database().connect().execute("SELECT ?, ?", {"longer than twelve bytes", {}}).next();
  EXPECT_EQ(chunk.value(0, 0).as<std::string_view>(), "longer than twelve bytes");
  EXPECT_TRUE(chunk.value(0, 1).is_null());
  EXPECT_THROW(chunk.value(1, 0), Error);
  EXPECT_THROW(chunk.values(2), Error);
}

TEST(Interface, ErrorCountsBytesForItsOffsetAndCharactersForItsColumn) {
  try {
    Database().connect().execute("SELECT 1;\nSELECT 'é', nothing");
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.sqlstate(), "42703");
    const SqlPosition at = error.position().value();
    EXPECT_EQ(std::tuple(at.offset, at.length, at.line, at.column), std::tuple(23u, 7u, 2u, 13u));
  }
}

}  // namespace
}  // namespace swathe
