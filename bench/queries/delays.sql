-- How often does each mode of shipping arrive late?
SELECT l_shipmode AS mode,
       count(*) AS items,
       sum(CASE WHEN l_receiptdate > l_commitdate THEN 1 ELSE 0 END) AS late,
       avg(l_quantity) AS quantity
FROM lineitem
GROUP BY l_shipmode
ORDER BY mode;
