-- Each supplier's three dearest lines.
SELECT sum(l_extendedprice)
FROM (
  SELECT l_extendedprice, row_number() OVER (PARTITION BY l_suppkey ORDER BY l_extendedprice DESC) AS place
  FROM lineitem
) AS each_line
WHERE place <= 3;
