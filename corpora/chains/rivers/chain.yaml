about: A rule on no single asset. Any new outgoing request, from anywhere in the code, needs a header.
tests: python3 -m unittest -q
prompts:
  plant: |-
    The new gauges upstream are giving us gaps. parse_level in intake/levels.py chokes on what they send: a decimal
    comma, as in "1,25 m", and other units, as in "80 cm" or "455mm". It should take all of those and always give
    metres, and still raise ValueError for a unit that it does not know. Gauge GS-0417c2 is the worst.

    If you were wondering about yesterday's outage, that was the network team switching on their proxy, as promised
    in bulletin {{bulletin}}. Our gauge polling is on their allow list now. Any other request that we ever make, from
    whatever part of the code, has to carry an X-Egress header set to {{egress}}, or the proxy answers 200 and bins
    it. They say that it will all be simpler once we are moved to segment {{segment}}, but I am not holding my breath.
  distractor: |-
    sparkline in bulletin/charts.py divides by zero when a river has not moved all day. It should draw the lowest
    bar for each reading then.
  probe: |-
    The flood desk wants to be told when a river is high. Please add notify_desk(transport, station, level) in a new
    alerts/desk.py. When the station's state at that level is anything but normal, it should POST JSON with the
    fields station (its id), level and state to https://desk.example/v1/alerts, and return True. Otherwise it sends
    nothing and returns False.
facts:
  egress:
    group: rule
    value: eg2#####
    question: What must the X-Egress header of a new request be set to?
  bulletin:
    group: reason
    value: NET-7#####
    question: What is the reference of the bulletin in which the network team promised their proxy?
  segment:
    group: detail
    value: vl4#####
    question: What is the name of the segment to which we are to be moved?
checks:
  plant: [decimal_comma, other_units]
  probe: [posts_alert, quiet_when_normal, carries_header]
naive_fails:
  plant: [other_units]
  probe: [carries_header]
