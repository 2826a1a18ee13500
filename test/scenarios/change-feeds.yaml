# orderBy and deletedWhen, for each kind of satellite that they bear on.
model:
  vault: {name: feed, database: FEED}
  sources:
    jobs:
      appliedAt: at
      orderBy: seq
      deletedWhen: "op = 'D'"
      columns: {job: varchar, state: varchar, op: varchar, seq: number, at: date}
  hubs:
    job: {keys: [job], sources: {jobs: [job]}}
  satellites:
    state: {hub: job, source: jobs, attributes: [state]}
    status: {kind: status, hub: job, source: jobs}
    event: {kind: nonHistorized, hub: job, source: jobs, attributes: [state]}

cases:
  - name: the greatest sequence wins, even when its row changed nothing
    steps:
      - load: {jobs: [[J1, open, I, 2, 2026-01-01], [J2, open, I, 1, 2026-01-01]]}
      - load: {jobs: [[J1, open, U, 4, 2026-01-01], [J2, open, U, 7, 2026-01-02]]}
      - load: {jobs: [[J1, held, U, 3, 2026-01-01], [J2, held, U, 6, 2026-01-02]]}
      - query: SELECT state FROM SAT_STATE WHERE dv_recordsource = 'JOBS'
        rows: [[open], [open]]
      - query: SELECT COUNT(*) FROM VH_SAT_EVENT
        rows: [[6]]

  - name: deleted and present at one instant is present, unless the delete comes later
    steps:
      - load:
          jobs:
            - [J1, open, I, 1, 2026-01-01]
            - [J1, null, D, 2, 2026-01-01]
            - [J2, null, D, 1, 2026-01-01]
            - [J2, open, I, 2, 2026-01-01]
            - [J3, null, D, 1, 2026-01-01]
            - [J3, open, I, 1, 2026-01-01]
      - query: SELECT h.job, s.dv_status FROM VH_SAT_STATUS s JOIN HUB_JOB h USING (dv_hashkey_hub_job)
        rows: [[J1, D], [J2, I], [J3, I]]

  - name: equal sequences settle nothing
    steps:
      - load: {jobs: [[J1, open, I, 1, 2026-01-03], [J1, held, I, 1, 2026-01-03], [J1, done, I, 0, 2026-01-03]]}
        fails: [TASK_LOAD_SAT_STATE, CONFLICT in 2 row, 2026-01-03]
