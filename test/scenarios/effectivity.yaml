# A van has one depot at a time.
model:
  vault: {name: depot, database: DEPOT}
  sources:
    moves: {appliedAt: at, deletedWhen: gone, columns: {van: varchar, depot: varchar, gone: boolean, at: date}}
    periods:
      query: >
        SELECT v.van, COALESCE(d.depot, '?') AS depot, e.dv_start_date AS since, e.dv_end_date AS until
        FROM VC_SAT_BASE e
        JOIN LNK_BASE l ON l.dv_hashkey_lnk_base = e.dv_hashkey_lnk_base
        JOIN HUB_VAN v ON v.dv_hashkey_hub_van = l.dv_hashkey_hub_van
        JOIN HUB_DEPOT d ON d.dv_hashkey_hub_depot = l.dv_hashkey_hub_depot
      columns: {van: varchar, depot: varchar, since: date, until: date}
  hubs: {van: {keys: [van]}, depot: {keys: [depot]}}
  links:
    base: {hubs: [van, depot], sources: {moves: {van: [van], depot: [depot]}}}
  satellites:
    base: {kind: effectivity, link: base, source: moves, drivingKey: [van]}
    periods: {kind: multiActive, hub: van, source: periods, attributes: [depot, since, until]}

cases:
  - name: a delete closes its own link, or the open one if it names no partner
    steps:
      - load: {moves: [[V1, A, false, 2026-01-01], [V2, B, false, 2026-01-01], [V3, C, false, 2026-01-01], [V4, D, false, 2026-01-01], [V5, F, false, 2026-01-01]]}
      - load:
          moves: &deletes
            - [V1, A, true, 2026-01-02]
            - [V2, null, true, 2026-01-02]
            - [V3, A, true, 2026-01-02]
            - [V4, D, true, 2026-01-02]
            - [V4, E, false, 2026-01-02]
            - [V5, null, false, 2026-01-02]
      - load: {moves: *deletes}
      - query: &periods SELECT depot, since, until FROM VC_SAT_PERIODS
        rows:
          - [A, 2026-01-01, 2026-01-02]
          - [B, 2026-01-01, 2026-01-02]
          - [C, 2026-01-01, 9999-12-31]
          - [D, 2026-01-01, 2026-01-02]
          - [E, 2026-01-02, 9999-12-31]
          - [F, 2026-01-01, 2026-01-02]
          - ["?", 2026-01-02, 9999-12-31]
      - query: SELECT COUNT(*) FROM SAT_BASE WHERE dv_recordsource = 'MOVES'
        rows: [[11]]

  - name: late rows and corrections leave periods that meet, and reading everything again adds nothing
    steps:
      - load: {moves: [[V1, A, false, 2026-01-01], [V1, C, false, 2026-01-05], [V2, D, false, 2026-01-01], [V2, E, false, 2026-01-05], [V3, F, false, 2026-01-01], [V3, G, false, 2026-01-03]]}
      - load: {moves: [[V1, B, false, 2026-01-03], [V2, E, false, 2026-01-03], [V3, H, false, 2026-01-03]]}
      - load: {moves: [[V1, A, false, 2026-01-01], [V1, B, false, 2026-01-03], [V1, C, false, 2026-01-05], [V2, E, false, 2026-01-05], [V3, G, false, 2026-01-03], [V3, H, false, 2026-01-03]]}
      - query: *periods
        rows:
          - [A, 2026-01-01, 2026-01-03]
          - [B, 2026-01-03, 2026-01-05]
          - [C, 2026-01-05, 9999-12-31]
          - [D, 2026-01-01, 2026-01-03]
          - [E, 2026-01-03, 9999-12-31]
          - [F, 2026-01-01, 2026-01-03]
          - [G, 2026-01-03, 2026-01-03]
          - [H, 2026-01-03, 9999-12-31]
      - query: SELECT COUNT(DISTINCT dv_load_timestamp) FROM SAT_BASE WHERE dv_recordsource = 'MOVES'
        rows: [[2]]

  - name: two partners at one instant are a conflict
    steps:
      - load: {moves: [[V1, A, false, 2026-01-01], [V1, B, false, 2026-01-01]]}
        fails: [SAT_BASE, CONFLICT in 2 row]

  - name: a row without a driving key is a bad row
    steps:
      - load: {moves: [[null, A, false, 2026-01-01]]}
        fails: [SAT_BASE, NULL_KEY in 1 row]
