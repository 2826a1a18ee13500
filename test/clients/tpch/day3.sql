-- Ann moves back, Bo stays as he is, and Cy is new.
UPDATE customer SET c_address = '3 Hill', c_acctbal = 10.00 WHERE c_custkey = 1;
INSERT INTO customer VALUES (3, 'Cy', '6 Ford', 2, '20-300', 7.25, 'HOME', 'new');
UPDATE supplier SET s_phone = '10-101' WHERE s_suppkey = 1;
UPDATE part SET p_retailprice = 0.30 WHERE p_partkey = 2;
INSERT INTO orders VALUES (4, 1, 'O', 0.30, '1992-01-10', '2-LOW', 'Clerk 2', 0, NULL),
  (5, 2, 'O', 1.50, '1992-01-10', '1-HIGH', 'Clerk 1', 1, 'rush'), (6, 3, 'F', 0.60, '1992-01-10', '2-LOW', 'Clerk 3', 0, 'hello');
INSERT INTO lineitem VALUES
  (4, 2, 1, 1, 1, 0.30, 0, 0, 'N', 'O', '1992-01-13', '1992-01-13', '1992-01-15', 'NONE', 'MAIL', 'four'),
  (5, 1, 1, 2, 1, 1.50, 0.02, 0, 'N', 'O', '1992-01-13', '1992-01-14', '1992-01-15', 'NONE', 'AIR', NULL),
  (6, 2, 2, 3, 2, 0.60, 0, 0.01, 'A', 'F', '1992-01-11', '1992-01-12', '1992-01-13', 'COLLECT', 'RAIL', 'six');
