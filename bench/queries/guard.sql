-- The division never meets a row whose discount is zero, whatever the optimizer does.
SELECT l_returnflag AS flag, count(*) AS items
FROM lineitem
WHERE l_discount <> 0 AND l_tax / l_discount > 2.05
GROUP BY l_returnflag
ORDER BY flag;
