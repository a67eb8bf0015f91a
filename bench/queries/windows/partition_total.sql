-- No order.
SELECT max(result), count(result)
FROM (
  SELECT sum(l_quantity) OVER (PARTITION BY l_partkey) - l_quantity AS result
  FROM lineitem
) AS each_line;
