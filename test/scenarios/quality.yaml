# Rules on the rows of a source.
cases:
  - name: a cast keeps its column's name, each row brings its record source, and a broken rule is quarantined
    model:
      vault: {name: depot, database: DEPOT}
      sources:
        fuel:
          appliedAt: at
          recordSource: {column: path}
          columns: {van: varchar, litres: varchar, path: varchar, at: date}
          derive: {litres: {type: "number(9,2)", sql: "TRY_TO_NUMBER(litres, 9, 2)"}}
          checks: {positive: {sql: "litres > 0", onFail: quarantine}}
      hubs: {van: {keys: [van], sources: {fuel: [van]}}}
      satellites: {tank: {hub: van, source: fuel, attributes: {except: []}}}
    steps:
      - load: {fuel: [[V1, "4.5", a.csv, 2026-01-01], [V1, "4.50", b.csv, 2026-01-02], [V1, "-1", c.csv, 2026-01-03]]}
      - query: SELECT litres, dv_recordsource FROM VH_SAT_TANK
        rows: [[4.5, a.csv]]
      - query: SELECT DISTINCT reason FROM UTILITIES.DV_QUARANTINE
        rows: [["CHECK:POSITIVE"]]

  - name: every table of a source treats a row alike, a set is held whole, and a held key is not absent
    model:
      vault: {name: depot, database: DEPOT}
      sources:
        rota:
          appliedAt: at
          extract: full
          columns: {van: varchar, driver: varchar, hours: integer, at: date}
          checks:
            positive: {sql: "hours > 0", onFail: quarantine}
            legal: {sql: "hours <= 9", onFail: warn}
            possible: {sql: "hours <= 24"}
      hubs: {van: {keys: [van]}, driver: {keys: [driver]}}
      satellites:
        crew: {kind: multiActive, hub: van, source: rota, attributes: [driver, hours]}
        alive: {kind: status, hub: driver, source: rota}
    steps:
      - load: {rota: [[V1, D1, 8, 2026-01-01], [V1, D2, null, 2026-01-01]]}
      - load: {rota: [[V1, D1, 7, 2026-01-02], [V1, D2, -1, 2026-01-02], [V2, D3, 10, 2026-01-02], [V3, D4, 0, 2026-01-02]]}
        warns: ["CHECK:LEGAL: 1 row(s) of ROTA"]
      - query: SELECT driver, hours FROM VC_SAT_CREW
        rows: [[D1, 8], [D2, null], [D3, 10]]
      - query: SELECT driver, dv_status FROM VH_SAT_ALIVE JOIN HUB_DRIVER USING (dv_hashkey_hub_driver)
        rows: [[D1, I], [D2, I], [D3, I]]
      - query: SELECT target, reason, COUNT(*) FROM UTILITIES.DV_QUARANTINE GROUP BY target, reason
        rows:
          - [HUB_VAN, "CHECK:POSITIVE", 2]
          - [HUB_DRIVER, "CHECK:POSITIVE", 2]
          - [SAT_ALIVE, "CHECK:POSITIVE", 2]
          - [SAT_CREW, "CHECK:POSITIVE", 3]
      - query: SELECT DISTINCT check_name, rows_found FROM UTILITIES.DV_RECONCILIATION WHERE rows_found > 0
        rows: [["CHECK:POSITIVE", 2], ["CHECK:LEGAL", 1]]
      - load: {rota: [[V9, D9, 25, 2026-01-03]]}
        fails: CHECK:POSSIBLE in 1 row(s) of ROTA, applied 2026-01-03
      - query: SELECT DISTINCT check_name, rows_found FROM UTILITIES.DV_RECONCILIATION WHERE NOT passed
        rows: [["CHECK:POSSIBLE", 1]]
      - query: SELECT COUNT(*) FROM HUB_VAN WHERE van IN ('V3', 'V9')
        rows: [[0]]
