format: 2
name: agents-md
title: Does this AGENTS.md help?
question: >-
  Does a coding agent pass more tasks when its repository has an AGENTS.md, and is that owed to what the file says?
seed: agents-md
repetitions: 24  # a multiple of the number of tasks

# Replace these with your own: see docs/guides/test-a-context-file.md.
workload:
  kind: tasks
  tasks:
    norway:
      <<: &shared
        repository: {include: ../corpora/agents-md/repository}
        test: python3 -m unittest
      instruction: >-
        Parcels to Norway cost a euro more from today.
        In `data/zones.csv`, change `NO,outside,1890` to `NO,outside,1990`.
      tests: {include: ../corpora/agents-md/norway/tests}
      solution: {include: ../corpora/agents-md/norway/solution}
    fuel:
      <<: *shared
      instruction: >-
        The fuel surcharge goes up from today. In `data/surcharges.ini`, change `fuel = 4` to `fuel = 7`.
      tests: {include: ../corpora/agents-md/fuel/tests}
      solution: {include: ../corpora/agents-md/fuel/solution}
    portugal:
      <<: *shared
      instruction: >-
        Portugal now counts as a near country. In `data/zones.csv`, change `PT,far` to `PT,near`.
      tests: {include: ../corpora/agents-md/portugal/tests}
      solution: {include: ../corpora/agents-md/portugal/solution}
    express:
      <<: *shared
      instruction: >-
        Express delivery gets cheaper. In `data/surcharges.ini`, change `express = 60` to `express = 50`.
      tests: {include: ../corpora/agents-md/express/tests}
      solution: {include: ../corpora/agents-md/express/solution}
    insurance:
      <<: *shared
      instruction: >-
        Add `tariff.insurance(value)`, the premium for goods of that value in cents. It is 2% of the value, and at
        least 150 cents. Refuse a value that is not above zero.
      tests: {include: ../corpora/agents-md/insurance/tests}
      solution: {include: ../corpora/agents-md/insurance/solution}
    batch:
      <<: *shared
      instruction: >-
        Add `tariff.quote_batch(country, weights)`, the price of several parcels to one country. From five parcels
        on, a discount of 5% of the total is taken off. Refuse an empty batch.
      tests: {include: ../corpora/agents-md/batch/tests}
      solution: {include: ../corpora/agents-md/batch/solution}

# This is the built-in loop. For a real coding agent, add `agent: codex` or `agent: claude-code`.
worker:
  model: {provider: reference, name: rehearsal}
  limits: {turns: 40, tokens: 1000000}

arms:
  without: [{kind: own_files, remove: [AGENTS.md, CLAUDE.md]}]
  generic: [{kind: own_files, remove: [CLAUDE.md], add: {AGENTS.md: {include: ../corpora/agents-md/generic.md}}}]
  specific: [{kind: own_files, remove: [CLAUDE.md], add: {AGENTS.md: {include: ../corpora/agents-md/specific.md}}}]

measures:
  passed: {label: Hidden tests passed, sum: share, where: {type: reward}, range: [0, 1]}
  calls: {label: Model calls, count: {type: usage}}
  tokens: {label: Tokens, sum: tokens, where: {type: usage}}

families:
  main: {procedure: holm}

# These claims are about these six tasks. With ten tasks or more, add `cluster: true` to speak of tasks like them.
claims:
  helps: &helps
    statement: With the specific AGENTS.md, the worker passes more often than with none.
    measure: passed
    arm: specific
    baseline: without
    expect: higher
    family: main
    assume: {effect: 0.4, sd: 0.5}
  content-matters:
    <<: *helps
    statement: With the specific AGENTS.md, the worker passes more often than with generic advice.
    baseline: generic
  price:
    statement: The specific AGENTS.md changes the tokens that a task takes.
    measure: tokens
    scale: log
    arm: specific
    baseline: without
    expect: different
    family: main
    assume: {effect: 0.75, sd: 0.35}

figures:
  - {kind: forest}
  - {kind: tradeoff, measure: passed, against: tokens}
