# Rows that arrive as JSON, and deletes that carry little.
cases:
  - name: the lines of a JSON order are its set, and an empty array empties it
    model:
      vault: {name: depot, database: DEPOT}
      sources:
        orders:
          appliedAt: at
          columns: {body: variant, at: date}
          flatten: {column: body, path: lines, as: line}
          derive:
            order_no: {type: varchar, sql: "body:no::VARCHAR"}
            part: {type: varchar, sql: "line:part::VARCHAR"}
      hubs: {order: {keys: [order_no], sources: {orders: [order_no]}}}
      satellites: {parts: {kind: multiActive, hub: order, source: orders, attributes: [part]}}
    steps:
      - load: {orders: [[{"no": A, lines: [{part: tyre}, {part: bulb}]}, 2026-01-01]]}
      - query: SELECT part FROM VC_SAT_PARTS
        rows: [[tyre], [bulb]]
      - load: {orders: [[{"no": A, lines: []}, 2026-01-02]]}
      - query: SELECT COUNT(part) FROM VC_SAT_PARTS
        rows: [[0]]

  - name: an empty array adds no line and closes the last partner, and a value that does not fit holds its set back
    model:
      vault: {name: depot, database: DEPOT}
      sources:
        orders:
          appliedAt: at
          badRows: quarantine
          columns: {order_no: varchar, value: variant, at: date}
          flatten: {column: value, as: line}
          derive:
            part: {type: varchar(5), sql: "line:part"}
            amount: {type: "number(3,0)", sql: "line:n::NUMBER"}
      hubs: {order: {keys: [order_no]}, part: {keys: [part]}}
      links: {line: {hubs: [order, part], sources: {orders: {order: [order_no], part: [part]}}}}
      satellites:
        parts: {kind: multiActive, hub: order, source: orders, attributes: [line_index, amount]}
        line: {kind: effectivity, link: line, source: orders, drivingKey: [order]}
    steps:
      - load:
          orders:
            - [A, [{part: tyre, n: "2"}], 2026-01-01]
            - [A, [], 2026-01-02]
            - [B, [{part: bulb, n: null}, {part: bulb, n: many}], 2026-01-01]
            - [C, [{part: bulb, n: 1000}], 2026-01-01]
            - [D, [{part: windscreen}], 2026-01-01]
            - [E, {part: tyre}, 2026-01-01]
            - [F, null, 2026-01-01]
      - query: SELECT h.order_no, s.line_index, s.amount FROM VH_SAT_PARTS s JOIN HUB_ORDER h USING (dv_hashkey_hub_order)
        rows: [[A, 0, 2], [A, null, null], [F, null, null]]
      - query: SELECT p.part FROM LNK_LINE l JOIN HUB_PART p USING (dv_hashkey_hub_part) WHERE l.dv_recordsource = 'ORDERS'
        rows: [[tyre], [bulb]]
      - query: SELECT dv_end_date FROM VC_SAT_LINE
        rows: [[2026-01-02], [9999-12-31]]
      - query: SELECT row_data:ORDER_NO::VARCHAR, reason FROM UTILITIES.DV_QUARANTINE WHERE target = 'SAT_PARTS'
        rows: [[B, "BAD_VALUE:AMOUNT"], [C, "BAD_VALUE:AMOUNT"], [D, "BAD_VALUE:PART"], [E, "BAD_VALUE:LINE"]]

  - name: a delete with only its own key adds no link row, keepDeleted stores it, and a misfit fails by its column
    model:
      vault: {name: depot, database: DEPOT}
      sources:
        vans:
          appliedAt: at
          deletedWhen: "op = 'd'"
          keepDeleted: true
          columns: {op: varchar, body: variant, at: date}
          derive:
            van: {type: number, sql: "CAST(COALESCE(body:after:van, body:before:van) AS NUMBER)"}
            depot: {type: varchar, sql: "body:after:depot"}
      hubs: {van: {keys: [van]}, depot: {keys: [depot]}}
      links: {base: {hubs: [van, depot], sources: {vans: {van: [van], depot: [depot]}}}}
      satellites:
        change: {hub: van, source: vans, attributes: [op]}
        base: {kind: status, link: base, source: vans}
    steps:
      - load:
          vans:
            - [c, {after: {van: 1, depot: north}}, 2026-01-01]
            - [c, {after: {van: 2}}, 2026-01-01]
            - [d, {before: {van: 1}}, 2026-01-02]
            - [d, {before: {van: 2}}, 2026-01-02]
      - query: >
          SELECT v.van, s.dv_status FROM LNK_BASE l JOIN HUB_VAN v USING (dv_hashkey_hub_van)
          LEFT JOIN VC_SAT_BASE s ON s.dv_hashkey_lnk_base = l.dv_hashkey_lnk_base WHERE l.dv_recordsource = 'VANS'
        rows: [["1", I], ["2", D]]
      - query: SELECT op FROM VC_SAT_CHANGE
        rows: [[d], [d]]
      - load: {vans: [[c, {after: {van: three}}, 2026-01-03]]}
        fails: [TASK_LOAD_HUB_VAN, "BAD_VALUE:VAN in 1 row(s) of VANS, applied 2026-01-03"]
