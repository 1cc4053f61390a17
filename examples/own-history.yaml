# A task from this project's own history: one commit's tests, on its parent. It needs the whole history.
format: 2
name: own-history
title: Does CONTRIBUTING.md help as an AGENTS.md?
seed: own-history
repetitions: 1

workload:
  kind: tasks
  tasks:
    invalid-reward:
      repository: ..
      fix: bff8c25
      instruction: >-
        When importing Harbor's trials, count one whose `reward_valid` is false as lost, whatever its reward.
        Also refuse an empty JSON file with a message that says it "is empty".
      setup: |
        python3 -m venv "$ENV_DIR"
        pip install --quiet uv
        UV_PROJECT_ENVIRONMENT="$ENV_DIR" uv sync --quiet --frozen --inexact --link-mode copy
      test: python -m pytest -q tests/tables/test_logs.py -k "harbor or empty"

arms:
  without: bare
  with: [{kind: own_files, add: {AGENTS.md: {include: ../CONTRIBUTING.md}}}]

measures:
  passed: {sum: share, where: {type: reward}, range: [0, 1]}
