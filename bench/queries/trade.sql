-- Which nations bought the most by air in 1997?
SELECT n_name AS nation, count(*) AS items, sum(l_extendedprice) AS spent
FROM lineitem
JOIN orders ON l_orderkey = o_orderkey
JOIN customer ON o_custkey = c_custkey
JOIN nation ON c_nationkey = n_nationkey
WHERE l_shipmode = 'AIR' AND o_orderdate BETWEEN DATE '1997-01-01' AND DATE '1997-12-31'
GROUP BY n_name
ORDER BY spent DESC
LIMIT 5;
