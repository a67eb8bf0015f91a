-- A frame of thirty days.
SELECT max(result), count(result)
FROM (
  SELECT max(l_extendedprice) OVER (PARTITION BY l_suppkey ORDER BY l_shipdate RANGE INTERVAL '30 days' PRECEDING) AS result
  FROM lineitem
) AS each_line;
