"""Outside agents as workers. See docs/agents.md.

    the agent ─ relay ─┃─ gateway ─ process ─ (recorded) ─ agent ─ history ─ session ─ meter ─ the model
         the sandbox   ┃

All that an agent does reaches the session as a series of recorded steps, so a replay runs no program.
"""
