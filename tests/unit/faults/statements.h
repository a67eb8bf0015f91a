// What faults_test.cc runs: every operator, reader, writer and kind of change. `@` stands for a
// folder, and a statement gives the same rows every time, in some order.
#pragma once

#include <cstdint>
#include <ostream>

namespace swathe {

/// Each row group is a morsel, so that a few rows are enough to bring in the workers.
inline constexpr const char* kFiles = R"(
  CREATE TABLE made AS
  SELECT i, i % 7 AS k, i::bigint * 1000003 AS wide, 'kind ' || i % 3 AS kind,
         CASE WHEN i % 10 > 0 THEN 'a rather long text ' || i END AS s
  FROM generate_series(1, 120) g(i);
  COPY made TO '@/rows.parquet' (ROW_GROUP_SIZE 60);
  COPY (SELECT [i, k] AS l, {'a': s} AS r FROM made) TO '@/nested.parquet' (COMPRESSION zstd);
  COPY made TO '@/rows.csv';
  COPY made TO '@/rows.csv.gz';
  COPY made TO '@/rows.json';
  COPY made TO '@/rows.arrow';
  COPY made TO '@/rows.arrows';
  COPY made TO '@/parts' (FORMAT parquet, PARTITION_BY kind);
  COPY (SELECT -i AS i, k, kind, s FROM made) TO '@/more.csv';
  COPY (SELECT 1 AS old) TO '@/out.csv';
)";

inline constexpr const char* kTables = R"(
  CREATE VIEW p AS FROM '@/rows.parquet';
  CREATE TABLE t (i int PRIMARY KEY, k int CHECK (k < 99), kind text, s text);
  INSERT INTO t SELECT i * 7 % 1201, i % 7, 'kind ' || i % 3, 'a rather long text ' || i
                FROM generate_series(1, 1200) g(i);
  CREATE TABLE thinned AS SELECT nullif(s, 'a rather long text 5') AS s FROM t;
  DELETE FROM thinned WHERE s LIKE '%50';
  CREATE FUNCTION twice(s text) RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN s || s; END';
)";

enum class Trait : uint8_t { kNone, kSpills, kCompiled, kRowsVary };
using enum Trait;

struct Scenario {
  const char* name;
  const char* sql;
  Trait trait = kNone;
};

inline std::ostream& operator<<(std::ostream& out, const Scenario& scenario) {
  return out << scenario.sql;
}

inline constexpr Scenario kScenarios[] = {
    {"Values", "SELECT upper(s), n FROM (VALUES ('a rather long text', 1), (NULL, 2)) v(s, n)"},
    {"Table", "SELECT s FROM t WHERE k = 3 AND kind LIKE '%1' AND i < 99"},
    {"AfterDelete", "SELECT count(s), max(s) FROM thinned"},
    {"Expressions",
     "SELECT CASE WHEN k > 0 THEN i / k END, regexp_replace(s, 'l.*g', kind), twice(s), "
     "TRY(s::int), to_json([i, k]) FROM p"},
    {"TimeZone",
     "SELECT timezone('Europe/Paris', timestamp '2020-01-01' + i * interval '9 days') FROM p"},
    {"Limit", "SELECT i FROM p LIMIT 70 OFFSET 5"},
    {"UnionAll", "SELECT s FROM p UNION ALL SELECT kind FROM t WHERE i < 9"},
    {"Unnest", "SELECT i, unnest(string_to_array(s, ' ')) FROM p WHERE k = 1"},
    {"DenseJoin", "SELECT a.s, b.s FROM p a JOIN t b ON a.i = b.i", kSpills},
    {"HashJoin", "SELECT a.i, b.kind FROM p a FULL JOIN p b ON a.s = b.s AND a.k > 2", kSpills},
    {"AntiJoin", "SELECT i FROM p WHERE wide NOT IN (SELECT wide FROM p WHERE k > 0)", kSpills},
    {"RangeJoin", "SELECT count(*) FROM p a JOIN p b ON a.i BETWEEN b.i AND b.i + 2", kSpills},
    {"NestedLoop", "SELECT count(*) FROM p a, p b WHERE (a.i * b.i) % 50 = 1", kSpills},
    {"AsOfJoin", "SELECT a.i, b.i FROM p a ASOF JOIN p b ON a.k = b.k AND a.i > b.i", kSpills},
    {"Subquery", "SELECT i, (SELECT max(s) FROM t WHERE t.k = p.k AND t.i < 30) FROM p", kSpills},
    {"Aggregate", "SELECT sum(i), min(s), count(DISTINCT kind) FROM p", kSpills},
    {"Grouping", "SELECT s, sum(wide), max(kind) FROM p GROUP BY s", kSpills},
    {"Holistic",
     "SELECT k, median(i), string_agg(s, ',' ORDER BY i), count(DISTINCT s) FROM p GROUP BY k",
     kSpills},
    {"GroupingSets", "SELECT k, kind, count(*) FROM p GROUP BY CUBE (k, kind)", kSpills},
    {"SetOperation", "SELECT s FROM p EXCEPT SELECT s FROM p WHERE k > 1", kSpills},
    {"Sort", "SELECT i, s FROM p ORDER BY kind, s DESC, i OFFSET 100", kSpills},
    {"TopN", "SELECT s FROM p ORDER BY k DESC, wide LIMIT 5", kSpills},
    {"GroupLimit", "SELECT DISTINCT ON (k) k, s FROM p ORDER BY k, i DESC", kSpills},
    {"Window",
     "SELECT i, lag(s) OVER w, sum(i) OVER (w ROWS 2 PRECEDING) FROM p "
     "WINDOW w AS (PARTITION BY k ORDER BY i)",
     kSpills},
    {"Shared",
     "WITH c AS (SELECT s FROM p WHERE random() < 2) FROM c UNION ALL SELECT max(s) FROM c",
     kSpills},
    {"Recursion",
     "WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT i * 5 FROM r JOIN p ON n = i) FROM r", kSpills},

    {"Compiled", "SELECT k, sum(i * 2) FROM t WHERE i > 5 GROUP BY k", kCompiled},
    {"Profiled", "EXPLAIN ANALYZE SELECT k, max(s) FROM p WHERE i > 9 GROUP BY k", kRowsVary},
    {"ProfiledAsJson", "EXPLAIN (ANALYZE, VERBOSE, FORMAT JSON) SELECT i + 1 FROM p", kRowsVary},
    {"ProfiledAsPage", "EXPLAIN (ANALYZE, FORMAT HTML) SELECT i + 1 FROM p", kRowsVary},

    {"ReadNested", "FROM '@/nested.parquet'"},
    {"ReadCsv", "FROM '@/rows.csv'"},
    {"ReadCompressed", "SELECT max(s) FROM '@/rows.csv.gz'"},
    {"ReadJson", "FROM '@/rows.json'"},
    {"ReadArrow", "FROM '@/rows.arrow'"},
    {"ReadArrowStream", "FROM '@/rows.arrows'"},
    {"ReadPartitions", "SELECT kind, s FROM '@/parts' WHERE k = 2"},

    {"WriteParquet", "COPY (SELECT s, [k] AS l FROM p) TO '@/out.parquet' (ROW_GROUP_SIZE 50)"},
    {"WriteCsv", "COPY (FROM p ORDER BY i DESC) TO '@/out.csv'", kSpills},
    {"WriteJson", "COPY (SELECT i, s FROM p) TO '@/out.json.gz'"},
    {"WriteArrow", "COPY (SELECT i, s FROM p) TO '@/out.arrow' (COMPRESSION lz4)"},
    {"WritePartitions",
     "COPY (SELECT s, kind FROM p) TO '@/parts' (FORMAT parquet, PARTITION_BY kind, OVERWRITE)"},
    {"Export", "EXPORT DATABASE '@/export'"},

    {"Insert", "INSERT INTO t SELECT -i, k, 'new ' || kind, s FROM p RETURNING i"},
    {"Upsert",
     "INSERT INTO t SELECT i, k, kind, s FROM p ON CONFLICT (i) DO UPDATE SET s = excluded.kind"},
    {"Update", "UPDATE t SET i = -t.i, kind = 'other', s = p.s FROM p WHERE p.i = t.i", kSpills},
    {"Delete", "DELETE FROM t WHERE i % 9 = 0 RETURNING s"},
    {"DeleteMost", "DELETE FROM t WHERE k > 0"},
    {"CopyFrom", "COPY t (i, k, kind, s) FROM '@/more.csv'"},
    {"CreateTableAs", "CREATE TABLE u AS SELECT kind, list(s ORDER BY i) FROM p GROUP BY 1",
     kSpills},
    {"AlterTable", "ALTER TABLE t ADD COLUMN added text DEFAULT 'a rather long default'"},
};

}  // namespace swathe
