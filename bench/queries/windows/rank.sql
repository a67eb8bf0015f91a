-- Many small partitions.
SELECT max(result), count(result)
FROM (
  SELECT rank() OVER (PARTITION BY l_partkey ORDER BY l_extendedprice DESC) AS result
  FROM lineitem
) AS each_line;
