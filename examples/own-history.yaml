# A task from this project's own history: one commit's tests, on its parent. It needs the whole history.
format: 2
name: own-history
title: Does CONTRIBUTING.md help as an AGENTS.md?
seed: own-history
repetitions: 1

workload:
  kind: tasks
  tasks:
    far-apart:
      repository: ..
      fix: c8f9411
      instruction: >-
        The verifier's inversion of a randomisation test overflows when the values are too far apart for a float.
        It should give limits, or none, and never raise.
      setup: |
        python3 -m venv "$ENV_DIR"
        pip install --quiet uv
        UV_PROJECT_ENVIRONMENT="$ENV_DIR" uv sync --quiet --frozen --inexact --no-install-project --link-mode copy
      test: python -m pytest -q tests/verifier/test_inversion.py

arms:
  without: bare
  with: [{kind: own_files, add: {AGENTS.md: {include: ../CONTRIBUTING.md}}}]

measures:
  passed: {sum: share, where: {type: reward}, range: [0, 1]}
