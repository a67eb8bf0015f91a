-- How long after the supplier's previous shipment?
SELECT max(result), count(result)
FROM (
  SELECT l_shipdate - lag(l_shipdate) OVER (PARTITION BY l_suppkey ORDER BY l_shipdate) AS result
  FROM lineitem
) AS each_line;
