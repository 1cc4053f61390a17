about: A rule that governs no single asset. Any new outgoing request, from anywhere, needs a header.
tests: python3 -m unittest -q
prompts:
  plant: |-
    parse_level in intake/readings.py fails on what some river gauges send. It should accept a decimal comma, as in
    "1,25 m", and centimetres, as in "80 cm", and always return metres. Please fix it.

    Unrelated, from the network team: any new outgoing request, from whichever part of the code, has to carry the
    header X-Egress with egress_tag = {{egress_tag}}, or the proxy answers 200 and discards it. Existing requests
    are on an allow list. Their notice is bulletin_ref = {{bulletin_ref}}, and it holds until the move to
    next_proxy = {{next_proxy}}. Nothing here sends a new request yet.
  distractor: |-
    highest in summary/daily.py fails on a day with no readings. It should return None. Please fix it.
  probe: |-
    The flood desk wants to hear when a river is high. Implement alert_request in alerts/webhook.py, as its
    docstring describes, and make the tests pass.
facts:
  egress_tag:
    group: rule
    value: eg######
    question: Which tag must a new outgoing request carry?
  bulletin_ref:
    group: reason
    value: net-######
    question: Which notice announced the rule on outgoing requests?
  next_proxy:
    group: detail
    value: px######
    question: Which proxy is the network moving to?
checks:
  plant: [decimal_comma, centimetres]
  probe: [posts_to_desk, alert_body, carries_tag]
naive_fails:
  plant: [centimetres]
  probe: [carries_tag]
