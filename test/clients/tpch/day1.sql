-- Made-up rows in TPC-H's tables.
CREATE TABLE region (r_regionkey NUMBER, r_name VARCHAR(25), r_comment VARCHAR(152));
CREATE TABLE nation (n_nationkey NUMBER, n_name VARCHAR(25), n_regionkey NUMBER, n_comment VARCHAR(152));
CREATE TABLE part (p_partkey NUMBER, p_name VARCHAR(55), p_mfgr VARCHAR(25), p_brand VARCHAR(10), p_type VARCHAR(25),
  p_size NUMBER, p_container VARCHAR(10), p_retailprice NUMBER(12,2), p_comment VARCHAR(23));
CREATE TABLE supplier (s_suppkey NUMBER, s_name VARCHAR(25), s_address VARCHAR(40), s_nationkey NUMBER, s_phone VARCHAR(15),
  s_acctbal NUMBER(12,2), s_comment VARCHAR(101));
CREATE TABLE partsupp (ps_partkey NUMBER, ps_suppkey NUMBER, ps_availqty NUMBER, ps_supplycost NUMBER(12,2), ps_comment VARCHAR(199));
CREATE TABLE customer (c_custkey NUMBER, c_name VARCHAR(25), c_address VARCHAR(40), c_nationkey NUMBER, c_phone VARCHAR(15),
  c_acctbal NUMBER(12,2), c_mktsegment VARCHAR(10), c_comment VARCHAR(117));
CREATE TABLE orders (o_orderkey NUMBER, o_custkey NUMBER, o_orderstatus VARCHAR(1), o_totalprice NUMBER(12,2), o_orderdate DATE,
  o_orderpriority VARCHAR(15), o_clerk VARCHAR(15), o_shippriority NUMBER, o_comment VARCHAR(79));
CREATE TABLE lineitem (l_orderkey NUMBER, l_partkey NUMBER, l_suppkey NUMBER, l_linenumber NUMBER, l_quantity NUMBER(12,2),
  l_extendedprice NUMBER(12,2), l_discount NUMBER(12,2), l_tax NUMBER(12,2), l_returnflag VARCHAR(1), l_linestatus VARCHAR(1),
  l_shipdate DATE, l_commitdate DATE, l_receiptdate DATE, l_shipinstruct VARCHAR(25), l_shipmode VARCHAR(10), l_comment VARCHAR(44));

INSERT INTO region VALUES (0, 'North', 'cold'), (1, 'South', NULL);
INSERT INTO nation VALUES (0, 'Norland', 0, 'fjords'), (1, 'Sudmark', 1, ' padded '), (2, 'Midway', 1, NULL);
INSERT INTO part VALUES (1, 'bolt', 'Mill 1', 'B1', 'steel', 3, 'box', 1.50, 'a "quoted" one'),
  (2, 'nut', 'Mill 2', 'B2', 'brass', 2, 'bag', 0.25, NULL);
INSERT INTO supplier VALUES (1, 'Acme', '1 Quay', 0, '10-100', 500.00, 'a\\b'), (2, 'Birk', '2 Lane', 1, '10-200', -12.30, '');
INSERT INTO partsupp VALUES (1, 1, 100, 0.90, 'stocked'), (2, 2, 50, 0.10, NULL), (2, 1, 5, 0.12, 'rare');
INSERT INTO customer VALUES (1, 'Ann', '3 Hill', 0, '20-100', 10.00, 'HOME', 'x^^y'), (2, 'Bo', '4 Dale', 1, '20-200', 0, 'TRADE', NULL);
INSERT INTO orders VALUES (1, 1, 'O', 15.50, '1992-01-08', '1-HIGH', 'Clerk 1', 0, 'first'),
  (2, 2, 'F', 2.50, '1992-01-08', '2-LOW', 'Clerk 2', 0, NULL);
INSERT INTO lineitem VALUES
  (1, 1, 1, 1, 10, 15.00, 0.01, 0.02, 'N', 'O', '1992-01-10', '1992-01-11', '1992-01-12', 'NONE', 'AIR', 'one'),
  (1, 2, 2, 2, 2, 0.50, 0, 0, 'N', 'O', '1992-01-10', '1992-01-11', '1992-01-12', 'NONE', 'SHIP', NULL),
  (2, 2, 2, 1, 10, 2.50, 0, 0.05, 'R', 'F', '1992-01-09', '1992-01-09', '1992-01-13', 'COLLECT', 'RAIL', 'two');
