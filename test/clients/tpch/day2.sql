UPDATE customer SET c_address = '5 Moor', c_acctbal = 25.50 WHERE c_custkey = 1;
UPDATE partsupp SET ps_availqty = 90 WHERE ps_partkey = 1;
INSERT INTO orders VALUES (3, 1, 'O', 3.00, '1992-01-09', '1-HIGH', 'Clerk 1', 0, 'again');
INSERT INTO lineitem VALUES
  (3, 1, 1, 3, 2, 3.00, 0, 0, 'N', 'O', '1992-01-12', '1992-01-12', '1992-01-14', 'NONE', 'AIR', 'three');
