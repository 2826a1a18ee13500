# dv test stacks/example/scenarios.yaml
model: vault.yaml
cases:
  - name: a change of plan is a new version, and a rider who leaves is marked
    steps:
      - load:
          riders:
            - [R1, Amara Obi, PAYG, Ghent, 2026-03-02]
            - [R2, Jonas Berg, MONTH, Ghent, 2026-03-02]
      - load:
          riders:
            - [R1, Amara Obi, MONTH, Ghent, 2026-03-03]
      - query: SELECT name, plan_code, dv_applied_timestamp FROM VH_SAT_RIDER_PROFILE
        rows:
          - [Amara Obi, PAYG, 2026-03-02]
          - [Amara Obi, MONTH, 2026-03-03]
          - [Jonas Berg, MONTH, 2026-03-02]
      - query: SELECT rider_no, dv_status FROM VC_SAT_RIDER_STATUS JOIN HUB_RIDER USING (dv_hashkey_hub_rider)
        rows: [[R1, I], [R2, D]]
