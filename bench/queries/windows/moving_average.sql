-- A few large partitions, and a short frame.
SELECT max(result), count(result)
FROM (
  SELECT avg(l_quantity) OVER (PARTITION BY l_shipmode ORDER BY l_shipdate, l_orderkey, l_linenumber ROWS 6 PRECEDING) AS result
  FROM lineitem
) AS each_line;
