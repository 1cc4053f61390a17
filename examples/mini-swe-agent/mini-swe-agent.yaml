# mini-swe-agent as the worker. Install it in an environment of its own, and put that on PATH:
#   python3 -m venv ~/mini && ~/mini/bin/pip install mini-swe-agent==2.4.6 && export PATH=$PATH:~/mini/bin
format: 2
name: mini-swe-agent
title: Does an AGENTS.md help mini-swe-agent?
seed: mini-swe-agent
repetitions: 8

worker:
  agent:
    kind: command
    command: [mini, --yolo, --exit-immediately, --cost-limit=0, --model=openai/$model, --task=$prompt]
    # `mini` is only a launcher, so the lock binds the version of its package.
    version: [sh, -c, 'mini --help 2>&1 | grep -o "version [0-9.]*"']
    environment:
      MSWEA_CONFIGURED: "true"
      MSWEA_COST_TRACKING: ignore_errors  # The harness counts the cost, and retries.
      MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT: "1"
      LITELLM_LOCAL_MODEL_COST_MAP: "True"  # Or it would try to download prices.
  # It reads no context file by itself.
  system: If the repository has an AGENTS.md, read that first.

workload:
  kind: tasks
  tasks:
    greeting:
      repository: {include: repository}
      instruction: Make `greet` in greet.py say Hello instead of Hi.
      test: python3 -m unittest
      tests: {include: tests}
      solution: {include: solution}

arms:
  without: bare
  with: [{kind: own_files, add: {AGENTS.md: End every greeting that you change with a full stop.}}]

measures:
  passed: {sum: share, where: {type: reward}, range: [0, 1]}

claims:
  helps: {measure: passed, arm: with, baseline: without, expect: higher}
