-- Which orders were more than three times as large as their customer's average?
SELECT o_orderkey, o_custkey, o_totalprice
FROM orders AS this
WHERE o_totalprice > (SELECT 3 * avg(o_totalprice) FROM orders WHERE o_custkey = this.o_custkey)
ORDER BY o_totalprice DESC, o_orderkey
LIMIT 5;
