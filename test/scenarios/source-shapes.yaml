# Derived columns, record sources, mappings and member lists in the shapes that sources have.
cases:
  - name: a derive sees the ones before it, and one that is named like a column replaces it for all that follows
    model:
      vault: {name: depot, database: DEPOT, badRows: quarantine}
      sources:
        fuel:
          appliedAt: at
          columns: {van: varchar, litres: varchar, at: date}
          derive:
            as_typed: {type: varchar, sql: litres}
            litres: {type: "number(9,2)", sql: "TRY_TO_NUMBER(REPLACE(litres, ',', '.'), 9, 2)"}
            half: {type: "number(9,2)", sql: "litres / 2"}
            van: {type: varchar, sql: "'V' || van"}
            quarter: {type: "number(9,2)", sql: "half / 2"}
          where: litres > 9
      hubs: {van: {keys: [van], sources: {fuel: [van]}}}
      satellites: {tank: {hub: van, source: fuel, attributes: {except: [half]}}}
    steps:
      - load: {fuel: [["1", "10,4", 2026-01-01], ["2", "8", 2026-01-01], ["3", "12,0", null]]}
      - query: >
          SELECT van, litres, as_typed, quarter FROM VC_SAT_TANK JOIN HUB_VAN USING (dv_hashkey_hub_van)
        rows: [[V1, 10.4, "10,4", 2.6]]
      - query: SELECT DISTINCT row_data['VAN']::VARCHAR, row_data['LITRES']::VARCHAR FROM UTILITIES.DV_QUARANTINE
        rows: [["3", "12,0"]]

  - name: every kind of table stores the record source of the row that it stands for
    model:
      vault: {name: depot, database: DEPOT}
      sources:
        rota:
          appliedAt: at
          extract: full
          recordSource: {column: path}
          columns: {van: varchar, driver: varchar, path: varchar, at: date}
      hubs: {van: {keys: [van], omit: [task]}, driver: {keys: [driver]}}
      links: {crew: {hubs: [van, driver], sources: {rota: {van: [van], driver: [driver]}}}}
      satellites:
        plain: {hub: van, source: rota, attributes: {except: []}}
        members: {kind: multiActive, hub: van, source: rota, attributes: [driver]}
        seen: {kind: recordTracking, hub: van, source: rota}
        alive: {kind: status, hub: van, source: rota}
        crew: {kind: effectivity, link: crew, source: rota, drivingKey: [van]}
      references: {driver: {source: rota, keys: [van], attributes: {except: []}}}
    steps:
      - load:
          rota: [[V1, D1, a, 2026-01-01], [V2, D2, b, 2026-01-01], [V3, D3, null, 2026-01-01], [V1, D2, c, 2026-01-02]]
      - query: SELECT van, dv_recordsource FROM HUB_VAN WHERE van LIKE 'V%'
        rows: [[V1, a], [V2, b], [V3, ROTA]]
      - query: SELECT dv_recordsource FROM LNK_CREW WHERE YEAR(dv_applied_timestamp) = 2026
        rows: [[a], [b], [ROTA], [c]]
      - query: SELECT driver, dv_recordsource FROM VH_SAT_PLAIN UNION ALL SELECT driver, dv_recordsource FROM VH_SAT_MEMBERS
        rows: [[D1, a], [D2, b], [D3, ROTA], [D2, c], [D1, a], [D2, b], [D3, ROTA], [D2, c]]
      - query: SELECT dv_recordsource FROM VH_SAT_SEEN
        rows: [[a], [b], [ROTA], [c]]
      - query: SELECT dv_status, dv_recordsource FROM VH_SAT_ALIVE
        rows: [[I, a], [I, b], [I, ROTA], [D, c], [D, c]]
      - query: SELECT dv_end_date, dv_recordsource FROM VC_SAT_CREW
        rows: [[2026-01-02, c], [2026-01-02, c], [2026-01-02, c], [9999-12-31, c]]
      - query: SELECT van, dv_recordsource FROM REF_DRIVER
        rows: [[V1, c], [V2, b], [V3, ROTA]]

  - name: one row brings a key for each of its mappings
    model:
      vault: {name: depot, database: DEPOT}
      sources:
        staff: {appliedAt: at, columns: {driver: varchar, home: varchar, work: varchar, at: date}}
      hubs:
        driver: {keys: [driver]}
        email: {keys: [email], sources: {staff: [[home], [work]]}}
      links:
        reach: {hubs: [driver, email], sources: {staff: [{driver: [driver], email: [home]}, {driver: [driver], email: [work]}]}}
    steps:
      - load: {staff: [[D1, A, B, 2026-01-01], [D2, B, B, 2026-01-01]]}
      - query: SELECT email FROM HUB_EMAIL WHERE dv_recordsource = 'STAFF'
        rows: [[A], [B]]
      - query: >
          SELECT driver, email FROM LNK_REACH l JOIN HUB_DRIVER USING (dv_hashkey_hub_driver)
          JOIN HUB_EMAIL USING (dv_hashkey_hub_email) WHERE l.dv_recordsource = 'STAFF'
        rows: [[D1, A], [D1, B], [D2, B]]

  - name: a delta with the whole crew of one van closes only that van's leavers
    model:
      vault: {name: depot, database: DEPOT}
      sources:
        crews: {appliedAt: at, columns: {van: varchar, driver: varchar, at: date}}
      hubs: {van: {keys: [van]}, driver: {keys: [driver]}}
      links: {crew: {hubs: [van, driver], sources: {crews: {van: [van], driver: [driver]}}}}
      satellites: {crew: {kind: effectivity, link: crew, source: crews, drivingKey: [van], partners: many}}
    steps:
      - load: {crews: [[V1, D1, 2026-01-01], [V1, D2, 2026-01-01], [V2, D3, 2026-01-01]]}
      - load: {crews: [[V1, D1, 2026-01-02]]}
      - query: >
          SELECT d.driver, e.dv_end_date FROM VC_SAT_CREW e JOIN LNK_CREW l USING (dv_hashkey_lnk_crew)
          JOIN HUB_DRIVER d ON d.dv_hashkey_hub_driver = l.dv_hashkey_hub_driver
        rows: [[D1, 9999-12-31], [D2, 2026-01-02], [D3, 9999-12-31]]

  - name: many partners in a full extract, in rows without a time, and in a list that a rule holds back
    modes: [standard]
    model:
      vault: {name: depot, database: DEPOT}
      sources:
        whole: {appliedAt: at, extract: full, columns: {van: varchar, driver: varchar, at: date}}
        undated: {columns: {van: varchar, driver: varchar}}
        checked:
          appliedAt: at
          columns: {van: varchar, driver: varchar, at: date}
          checks: {known: {sql: "driver <> '?'", onFail: quarantine}}
      hubs: {van: {keys: [van]}, driver: {keys: [driver]}}
      links: {crew: {hubs: [van, driver]}}
      satellites:
        whole: {kind: effectivity, link: crew, source: whole, drivingKey: [van], partners: many}
        undated: {kind: effectivity, link: crew, source: undated, drivingKey: [van], partners: many}
        checked: {kind: effectivity, link: crew, source: checked, drivingKey: [van], partners: many}
    steps:
      - load:
          whole: [[V1, D1, 2026-01-01], [V1, D2, 2026-01-01], [V2, D3, 2026-01-01]]
          undated: [[V1, D1], [V1, D2], [V2, D3]]
          checked: [[V1, D1, 2026-01-01], [V1, D2, 2026-01-01], [V2, D3, 2026-01-01]]
      - load:
          whole: [[V1, D1, 2026-01-02]]
          undated: [[V1, D1]]
          checked: [[V1, D1, 2026-01-02], [V1, "?", 2026-01-02], [V2, null, 2026-01-02]]
      - query: >
          SELECT e.dv_recordsource, d.driver
          FROM (SELECT * FROM VC_SAT_WHOLE UNION ALL SELECT * FROM VC_SAT_UNDATED UNION ALL SELECT * FROM VC_SAT_CHECKED) e
          JOIN LNK_CREW l USING (dv_hashkey_lnk_crew) JOIN HUB_DRIVER d ON d.dv_hashkey_hub_driver = l.dv_hashkey_hub_driver
          WHERE YEAR(e.dv_end_date) = 9999
        rows: [[WHOLE, D1], [UNDATED, D1], [UNDATED, D3], [CHECKED, D1], [CHECKED, D2]]

  - name: a JSON array is a list of partners, and an empty one closes them all
    modes: [kappa]
    model:
      vault: {name: depot, database: DEPOT}
      sources:
        crews:
          appliedAt: at
          columns: {van: varchar, crew: variant, at: date}
          flatten: {column: crew, path: names, as: member}
          derive: {driver: {type: varchar, sql: "member::VARCHAR"}}
      hubs: {van: {keys: [van]}, driver: {keys: [driver]}}
      links: {crew: {hubs: [van, driver]}}
      satellites: {crew: {kind: effectivity, link: crew, source: crews, drivingKey: [van], partners: many}}
    steps:
      - load: {crews: [[V1, {names: [D1, D2]}, 2026-01-01], [V1, {names: []}, 2026-01-03]]}
      - load: {crews: [[V1, {names: [D1]}, 2026-01-02]]}
      - query: >
          SELECT d.driver, e.dv_end_date FROM VC_SAT_CREW e JOIN LNK_CREW l USING (dv_hashkey_lnk_crew)
          JOIN HUB_DRIVER d ON d.dv_hashkey_hub_driver = l.dv_hashkey_hub_driver
        rows: [[D1, 2026-01-03], [D2, 2026-01-02]]
