# The vault that `dv verify` deploys: one table of each kind, so that every loader's SQL is run.
model:
  vault: {name: verify, database: VERIFY}
  sources:
    books:
      appliedAt: at
      extract: full
      columns: {isbn: varchar, shelf: varchar, title: varchar, price: "number(9,2)", at: timestamp_ntz}
    authors: {appliedAt: at, columns: {isbn: varchar, author: varchar, at: timestamp_ntz}}
    loans: {appliedAt: at, columns: {isbn: varchar, copy: number, days: number, at: timestamp_ntz}}
    demand:
      query: >
        SELECT h.isbn, SUM(l.days) AS days FROM SAT_LOAN l
        JOIN HUB_BOOK h ON h.dv_hashkey_hub_book = l.dv_hashkey_hub_book
        WHERE l.dv_recordsource <> 'GHOST' GROUP BY h.isbn
      columns: {isbn: varchar, days: number}
  hubs:
    book: {keys: [isbn], sources: {books: [isbn]}}
    shelf: {keys: [shelf], sources: {books: [shelf]}}
  links:
    place: {hubs: [book, shelf], sources: {books: {book: [isbn], shelf: [shelf]}}}
  satellites:
    book: {hub: book, source: books, attributes: [title, price], lateRows: repair}
    stock: {kind: status, hub: book, source: books}
    seen: {kind: recordTracking, hub: book, source: books}
    place: {kind: effectivity, link: place, source: books, drivingKey: [book]}
    author: {kind: multiActive, hub: book, source: authors, attributes: [author]}
    copy: {kind: dependentChild, hub: book, source: loans, childKeys: [copy], attributes: [days]}
    loan: {kind: nonHistorized, hub: book, source: loans, attributes: [days]}
    demand: {hub: book, source: demand, attributes: [days]}
  pits:
    book: {hub: book, satellites: [book], snapshots: {from: 2025-01-01, to: 2025-01-03, every: [day]}}
  bridges:
    places: {hub: book, links: [place], snapshots: {from: 2025-01-01, to: 2025-01-03, every: [day]}}

cases:
  - name: Every kind of table loads two days, a replay and a late row
    steps:
      - load: &both_days
          books:
            - [" b-1 ", S1, "It's $$; \\", 4.50, 2025-01-01]
            - [B-2, S1, Gone, null, 2025-01-01]
            - [B-1, S2, "It's $$; \\", 4.5, 2025-01-03]
          authors: [[B-1, Ann, 2025-01-01], [B-1, Bo, 2025-01-01], [B-1, Bo, 2025-01-03]]
          loans: [[B-1, 1, 7, 2025-01-01], [B-1, 2, 7, 2025-01-01], [B-1, 1, 3, 2025-01-03]]
      - load: *both_days
      - query: SELECT dv_hashkey_hub_book = SHA1_BINARY('DEFAULT||B-1'), last_seen_date FROM HUB_BOOK WHERE isbn = 'b-1'
        rows: [[true, 2025-01-03]]
      - query: SELECT title, dv_applied_timestamp FROM VH_SAT_BOOK
        rows: [["It's $$; \\", 2025-01-01], [Gone, 2025-01-01]]
      - query: SELECT dv_status, dv_applied_timestamp FROM VC_SAT_STOCK
        rows: [[I, 2025-01-01], [D, 2025-01-03]]
      - query: SELECT COUNT(*) FROM VH_SAT_SEEN
        rows: [[3]]
      - query: SELECT dv_start_date, dv_end_date FROM VC_SAT_PLACE
        rows: [[2025-01-01, 2025-01-03], [2025-01-01, 2025-01-03], [2025-01-03, 9999-12-31]]
      - query: SELECT author FROM VC_SAT_AUTHOR
        rows: [[Bo]]
      - query: SELECT days FROM VC_SAT_COPY
        rows: [[3], [7]]
      - query: SELECT snapshot_date, COUNT(*) FROM BDG_PLACES_DAILY GROUP BY 1
        rows: [[2025-01-01, 2], [2025-01-02, 2], [2025-01-03, 1]]
      - query: SELECT v.days = (SELECT SUM(days) FROM SAT_LOAN) FROM VC_SAT_DEMAND v
        rows: [[true]]
      - load:
          books: [[B-1, S1, Late, 1, 2025-01-02], [B-2, S1, Gone, null, 2025-01-02]]
      - query: >
          SELECT p.snapshot_date, s.price FROM PIT_BOOK_DAILY p
          JOIN SAT_BOOK s ON s.dv_hashkey_hub_book = p.book_dv_hashkey
          AND s.dv_applied_timestamp = p.book_dv_applied_timestamp AND s.dv_load_timestamp = p.book_dv_load_timestamp
          WHERE s.price IS NOT NULL
        rows: [[2025-01-01, 4.5], [2025-01-02, 1], [2025-01-03, 4.5]]

  - name: A bad row fails its task, which writes nothing and says why
    model:
      vault: {name: verify, database: VERIFY}
      sources:
        books: {appliedAt: at, columns: {isbn: varchar, title: varchar, at: timestamp_ntz}}
      hubs:
        book: {keys: [isbn], sources: {books: [isbn]}}
      satellites:
        book: {hub: book, source: books, attributes: [title]}
    steps:
      - load:
          books: [[B-1, One, 2025-01-01], [B-1, Another, 2025-01-01], [B-2, Fine, 2025-01-01]]
        fails: [SAT_BOOK, CONFLICT, 2025-01-01]
      - query: SELECT (SELECT COUNT(*) FROM VH_SAT_BOOK), (SELECT COUNT(isbn) FROM HUB_BOOK)
        rows: [[0, 2]]
