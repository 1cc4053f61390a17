format: 2
name: replay
title: "Replay: a store that drains"
question: Once a small store's good matches have been delivered, does the consumed floor stop the rest from riding?
seed: replay
repetitions: 15

# For your own data, replace corpus with `store: {include: FOLDER}`, add `turns: {include: FILE.yaml}`,
# and set repetitions to 1.
workload:
  kind: trace
  corpus: {include: ../corpora/store-33.yaml}
  length: 52

arms:
  no-floor: [addresses, touch, {kind: recommend, standout: 1.4, consumed_floor: false}]
  floor: [addresses, touch, {kind: recommend, standout: 1.4, consumed_floor: true}]

measures:
  rides: {count: &ride {type: surfacing, channel: recommend}, label: Articles that rode}
  weakest: {min: score, where: *ride, label: Weakest score that rode}
  strongest: {max: score, where: *ride, label: Strongest score that rode}
  rankings: {count: {type: ranking}, label: Rankings}
  rankings_passed: {count: {type: ranking, passed: true}, label: Rankings passed}

families:
  floor: {procedure: holm}

claims:
  fewer-rides:
    statement: With the consumed floor, fewer articles ride.
    measure: rides
    arm: floor
    baseline: no-floor
    expect: lower
    family: floor
    assume: {effect: -8, sd: 6}
  stronger-weakest:
    statement: With the consumed floor, the weakest article that rides scores higher.
    measure: weakest
    arm: floor
    baseline: no-floor
    expect: higher
    family: floor
    assume: {effect: 0.03, sd: 0.03}
  strongest:
    statement: How the floor changes the strongest score that rides.
    measure: strongest
    arm: floor
    baseline: no-floor
    role: exploratory

figures:
  - {kind: dots, measure: rides}
  - {kind: standout}

published:
  - credit: Conner (2026), on one real store and trace
    url: https://doi.org/10.5281/zenodo.21960351
    results:
      - "Rides without and with the floor: 33 and 15."
      - "Weakest score that rode: 0.002 and 0.075. Strongest: 0.184 and 0.264."
