-- A frame of a thousand rows.
SELECT max(result), count(result)
FROM (
  SELECT median(l_partkey) OVER (ORDER BY l_orderkey, l_linenumber ROWS 999 PRECEDING) AS result
  FROM lineitem
) AS each_line;
