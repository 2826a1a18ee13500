# Full extracts, corrected sets, null child keys and code lists.
cases:
  - name: an extract that loses too many keys fails, and one within the limit closes and deletes
    model:
      vault: {name: depot, database: DEPOT}
      sources:
        fleet: {appliedAt: at, extract: full, maxDeletes: 50%, columns: {van: varchar, depot: varchar, at: date}}
      hubs: {van: {keys: [van]}, depot: {keys: [depot]}}
      links: {base: {hubs: [van, depot], sources: {fleet: {van: [van], depot: [depot]}}}}
      satellites:
        status: {kind: status, hub: van, source: fleet}
        base: {kind: effectivity, link: base, source: fleet}
    steps:
      - load: {fleet: [[V1, A, 2026-01-01], [V2, A, 2026-01-01], [V3, A, 2026-01-01], [V4, A, 2026-01-01]]}
      - load: {fleet: [[V1, A, 2026-01-02], [V2, A, 2026-01-02], [V5, A, 2026-01-02]]}
      - load: {fleet: [[V1, A, 2026-01-03]]}
        fails: [SAT_STATUS, SAT_BASE, TOO_MANY_DELETES in 2 of 3, 2026-01-03]
      - query: SELECT dv_status, COUNT(*) FROM VC_SAT_STATUS GROUP BY 1
        rows: [[I, 3], [D, 2]]
      - query: SELECT dv_end_date, COUNT(*) FROM VC_SAT_BASE GROUP BY 1
        rows: [[2026-01-02, 2], [9999-12-31, 3]]

  - name: all sets of an instant read together are a replay, and a null child key is a child like any other
    model:
      vault: {name: depot, database: DEPOT}
      sources:
        crew: {appliedAt: at, columns: {van: varchar, driver: varchar, at: date}}
        tyres: {appliedAt: at, columns: {van: varchar, wheel: varchar, make: varchar, at: date}}
      hubs: {van: {keys: [van]}}
      satellites:
        crew: {kind: multiActive, hub: van, source: crew, attributes: [driver]}
        tyre: {kind: dependentChild, hub: van, source: tyres, childKeys: [wheel], attributes: [make]}
    steps:
      - load: {crew: [[V1, Ada, 2026-01-01], [V1, Bo, 2026-01-01]], tyres: [[V1, null, A, 2026-01-01], [V1, front, A, 2026-01-01]]}
      - load: {crew: [[V1, Ada, 2026-01-01], [V1, Cy, 2026-01-01]], tyres: [[V1, null, A, 2026-01-02], [V1, null, B, 2026-01-03]]}
      - load: {crew: [[V1, Ada, 2026-01-01], [V1, Bo, 2026-01-01], [V1, Cy, 2026-01-01]], tyres: [[V1, null, B, 2026-01-04]]}
      - query: SELECT driver FROM VH_SAT_CREW
        rows: [[Ada], [Cy]]
      - query: SELECT COUNT(*) FROM SAT_CREW WHERE dv_recordsource = 'CREW'
        rows: [[4]]
      - query: SELECT wheel, make, dv_applied_timestamp_end FROM VH_SAT_TYRE
        rows: [[null, A, 2026-01-03], [null, B, 9999-12-31], [front, A, 9999-12-31]]

  - name: a code list keeps each change, or only the newest whatever the order of arrival
    model:
      vault: {name: codes, database: CODES}
      sources:
        lands: {appliedAt: at, columns: {code: varchar(2), name: varchar, at: date}}
      references:
        land: {source: lands, keys: [code], attributes: [name]}
        land_history: {source: lands, keys: [code], attributes: [name], history: true}
    steps:
      - load: {lands: [[NO, Norge, 2026-01-01], [SE, Swden, 2026-01-01]]}
      - load: {lands: [[NO, Norge, 2026-01-05], [SE, Sweden, 2026-01-01]]}
      - load: {lands: [[NO, Noreg, 2026-01-03], [SE, Swden, 2026-01-01], [SE, Sweden, 2026-01-01]]}
      - query: SELECT code, name FROM REF_LAND
        rows: [[NO, Norge], [SE, Sweden]]
      - query: SELECT code, name, dv_applied_timestamp_end FROM VH_REF_LAND_HISTORY
        rows: [[NO, Norge, 2026-01-03], [NO, Noreg, 9999-12-31], [SE, Sweden, 9999-12-31]]
      - load: {lands: [[" ", Nowhere, 2026-01-06]]}
        fails: [REF_LAND, NULL_KEY]

  - name: the satellite of a quarantined link row is held back too
    model:
      vault: {name: depot, database: DEPOT, orphans: quarantine}
      sources:
        vans: {appliedAt: at, columns: {van: varchar, depot: varchar, at: date}}
        trips: {appliedAt: at, columns: {van: varchar, depot: varchar, km: number, at: date}}
      hubs: {van: {keys: [van], sources: {vans: [van]}}, depot: {keys: [depot], sources: {vans: [depot]}}}
      links: {trip: {hubs: [van, depot], sources: {trips: {van: [van], depot: [depot]}}}}
      satellites: {trip: {link: trip, source: trips, attributes: [km]}}
    steps:
      - load: {vans: [[V1, D1, 2026-01-01]], trips: [[V1, D1, 5, 2026-01-01], [V9, D1, 7, 2026-01-01]]}
      - query: SELECT target, reason, row_data:KM::NUMBER FROM UTILITIES.DV_QUARANTINE
        rows: [[LNK_TRIP, MISSING_PARENT, 7], [SAT_TRIP, MISSING_PARENT, 7]]
      - query: SELECT km FROM VC_SAT_TRIP
        rows: [[5]]

  - name: a row in conflict is not the row before a correction
    model:
      vault: { name: depot, database: DEPOT, badRows: quarantine }
      sources:
        vans: { appliedAt: at, columns: { van: varchar, colour: varchar, at: date } }
      hubs: { van: { keys: [van] } }
      satellites: { van: { hub: van, source: vans, attributes: [colour] } }
    steps:
      - load: { vans: [[V1, blue, 2026-01-05]] }
      - load: { vans: [[V1, red, 2026-01-01], [V1, green, 2026-01-01], [V1, blue, 2026-01-05], [V1, green, 2026-01-05]] }
      - query: SELECT colour FROM VH_SAT_VAN
        rows: [[green]]
