-- The table is stored in this order.
SELECT max(result), count(result)
FROM (
  SELECT sum(l_quantity) OVER (PARTITION BY l_orderkey ORDER BY l_linenumber) AS result
  FROM lineitem
) AS each_line;
