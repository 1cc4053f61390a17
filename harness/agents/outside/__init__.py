"""Outside agents as workers. See docs/reference/agents.md.

The agent runs in the sandbox (`process`), where `relay` carries its HTTP requests out to the `gateway`. A `run`
records each (`steps`), which is then applied to the session's context (`history`) and answered
through the meter (`conversation`).

All that an agent does reaches the session as a series of recorded steps, so a replay runs no program.
"""
