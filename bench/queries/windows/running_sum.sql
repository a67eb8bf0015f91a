-- One large partition.
SELECT max(result), count(result)
FROM (
  SELECT sum(l_extendedprice) OVER (ORDER BY l_shipdate, l_orderkey, l_linenumber ROWS UNBOUNDED PRECEDING) AS result
  FROM lineitem
) AS each_line;
