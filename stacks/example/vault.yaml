# Spokes, a bike-share scheme. Each table says why it is of its kind.
vault:
  name: spokes
  database: SPOKES_${ENV:-LOCAL}_${TENANT:-HOME}
  tenant: ${TENANT:-default}
  mode: ${VAULT_MODE:-standard}

sources:
  riders:
    description: Every member, extracted each night.
    appliedAt: extracted_at
    extract: full
    columns: {rider_no: varchar(10), name: varchar, plan_code: varchar(10), city: varchar, extracted_at: timestamp_ntz}
  phones:
    description: All the numbers of each rider whose numbers changed.
    appliedAt: extracted_at
    columns: {rider_no: varchar(10), label: varchar, phone: varchar, extracted_at: timestamp_ntz}
  docks:
    description: The nightly count of where each bike stands.
    appliedAt: counted_at
    extract: full
    columns: {bike_no: varchar(10), station_code: varchar(10), counted_at: timestamp_ntz}
  inspections:
    description: The workshop's findings, a row for each part.
    appliedAt: inspected_at
    columns: {bike_no: varchar(10), part: varchar(20), wear_percent: number(3), inspected_at: timestamp_ntz}
  trips:
    description: Finished trips, as the locks report them.
    appliedAt: ended_at
    columns:
      {trip_no: number, rider_no: varchar(10), bike_no: varchar(10), minutes: number(5), fare: "number(6,2)",
       ended_at: timestamp_ntz}
  plans:
    description: The price list.
    appliedAt: valid_from
    columns: {plan_code: varchar(10), title: varchar, monthly_fee: "number(6,2)", valid_from: date}

  # A business rule. It reads the raw vault, and its results are stored like those of any source.
  usage:
    query: |
      SELECT rider.rider_no, COUNT(*) AS trips, SUM(fare.fare) AS spent, MAX(fare.dv_applied_timestamp) AS last_trip_at
      FROM VC_SAT_TRIP_FARE fare
      JOIN LNK_TRIP trip ON trip.dv_hashkey_lnk_trip = fare.dv_hashkey_lnk_trip
      JOIN HUB_RIDER rider ON rider.dv_hashkey_hub_rider = trip.dv_hashkey_hub_rider
      GROUP BY rider.rider_no
    appliedAt: last_trip_at
    columns: {rider_no: varchar(10), trips: number, spent: "number(12,2)", last_trip_at: timestamp_ntz}

hubs:
  rider: {keys: [rider_no], sources: {riders: [rider_no]}}
  bike: {keys: [bike_no], sources: {docks: [bike_no]}}
  station: {keys: [station_code], sources: {docks: [station_code]}}

links:
  # One rider can take one bike twice, so the trip's number is part of the key.
  trip:
    hubs: [rider, bike]
    childKeys: [trip_no]
    sources: {trips: {rider: [rider_no], bike: [bike_no]}}
  docking:
    hubs: [bike, station]
    sources: {docks: {bike: [bike_no], station: [station_code]}}

satellites:
  # Facts that change now and then: a row for each change.
  rider_profile: {hub: rider, source: riders, attributes: [name, plan_code, city]}
  # A rider who is missing from a full extract has left.
  rider_status: {kind: status, hub: rider, source: riders}
  # Several values hold at once, and nothing identifies one of them: the set is what changes.
  rider_phones: {kind: multiActive, hub: rider, source: phones, attributes: [label, phone]}
  rider_usage: {hub: rider, source: usage, attributes: [trips, spent]}
  # Several values hold at once, and each part has a history of its own.
  bike_wear: {kind: dependentChild, hub: bike, source: inspections, childKeys: [part], attributes: [wear_percent]}
  # When a bike was seen, whether or not anything changed.
  bike_seen: {kind: recordTracking, hub: bike, source: docks}
  # A trip happens once and never changes.
  trip_fare: {kind: nonHistorized, link: trip, source: trips, attributes: [minutes, fare]}
  # A bike stands at one station at a time, so a new one closes the old.
  docking_period: {kind: effectivity, link: docking, source: docks, drivingKey: [bike]}

references:
  # A code list needs no hub and no hash.
  plan: {source: plans, keys: [plan_code], attributes: [title, monthly_fee], history: true}

pits:
  # Which version of each satellite held on each day, for joins that need no date ranges.
  rider:
    hub: rider
    satellites: [rider_profile, rider_status, rider_usage]
    snapshots: {from: 2026-03-02, to: 2026-03-03, every: [day]}

bridges:
  # Which bikes stood where, on each day.
  fleet:
    hub: station
    links: [docking]
    snapshots: {from: 2026-03-02, to: 2026-03-03, every: [day]}

dimensions:
  # A row for each change of a rider's plan or city, so that a trip counts under the plan of its day.
  rider:
    hub: rider
    type: 2
    attributes: {rider_profile: [name, plan_code, city]}
    lookups: {plan: {attributes: {plan: title}}}
    status: rider_status
  station: {hub: station}
  date: {from: 2026-01-01, to: 2026-12-31}

facts:
  # A trip names no station. Its bike stands at one at a time, so the link docking leads there.
  trips:
    satellite: trip_fare
    measures: [minutes, fare]
    dimensions: {rider: rider, station: station}
