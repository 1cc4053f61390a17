format: 1
name: trace
seed: trace
repetitions: 2
workload:
  kind: trace
  corpus: {seed: shop, services: 1, rules: 6, notes: 4}
  length: 12
arms:
  no-floor: [addresses, touch, {kind: recommend, consumed_floor: false}]
  floor: [addresses, touch, recommend]
measures:
  rides: {count: &ride {type: surfacing, channel: recommend}, distinct: address}
  weakest: {min: score, where: *ride}
  strongest: {max: score, where: *ride}
claims:
  fewer: {measure: rides, arm: floor, baseline: no-floor, expect: lower}
figures: [{kind: dots, measure: rides}]
