"""The `claude-code` agent: a preset of `command` for npm's @anthropic-ai/claude-code."""

import json
from functools import cached_property

from harness.agents.outside.compiled import CompiledAgent, CompiledOptions, as_template
from harness.agents.outside.options import AgentOptions, CommandOptions, Name, OwnMemory
from harness.models.gateway import MODEL
from harness.protocol.worker import Profile

PACKAGE = "@anthropic-ai/claude-code"
VERSION = "2.1.358"

_COMMAND = (
    "claude --print --model $model --permission-mode dontAsk --strict-mcp-config "
    "--settings $home/settings.json --append-system-prompt-file $home/system.md"
)
_LONGEST_WAIT_MS = "1800000"
"""The most that it will wait for a reply."""
_ENVIRONMENT = {
    "ANTHROPIC_BASE_URL": "$url",
    "ANTHROPIC_API_KEY": "$key",
    "CLAUDE_CODE_MAX_CONTEXT_TOKENS": "$context_window",
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "$max_output",
    "CLAUDE_CODE_MAX_RETRIES": "0",  # The meter retries, and pays for each try.
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "CLAUDE_STREAM_IDLE_TIMEOUT_MS": _LONGEST_WAIT_MS,
    "API_TIMEOUT_MS": _LONGEST_WAIT_MS,
    "CLAUDE_CODE_ATTRIBUTION_HEADER": "0",  # A line of its system prompt that differs from run to run.
    "ENABLE_TOOL_SEARCH": "false",  # Its results are not text.
    "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_ERROR_REPORTING": "1",
}
_MEMORY = OwnMemory(folder="memory", environment={"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "0"})
"""Left to itself, it would name the folder after the work tree's path, and keep its transcripts beside it."""
_SESSION = "00000000-0000-4000-8000-000000000000"
_COMPACTION = "CRITICAL: Respond with TEXT ONLY"


class ClaudeCode(CompiledAgent):
    class Options(CompiledOptions):
        version: str = VERSION
        tools: list[Name] = ["Bash", "Read", "Edit", "Write", "Skill"]
        """Its built-in tools. Each is allowed without asking."""

    title, package, binary = "Claude Code", PACKAGE, "claude"

    def model_name(self, model: Profile) -> str:
        """It fits its request to the model: one that is written for another may be refused."""
        return model.name if model.provider == "anthropic" else MODEL

    def arguments(self, run: int) -> list[str]:
        """`--continue` would begin afresh where the work tree's path has changed, as it does without bubblewrap."""
        return ["--session-id" if run == 1 else "--resume", _SESSION]

    @cached_property
    def spec(self) -> CommandOptions:
        options = self.options
        tools = ",".join(options.tools)
        command = [*_COMMAND.split(), f"--tools={tools}", f"--allowedTools={tools}"]
        settings = as_template(json.dumps(options.settings | {"autoMemoryDirectory": f"~/{_MEMORY.folder}"}))
        return CommandOptions(
            **options.model_dump(include=set(AgentOptions.model_fields)),
            command=command + ([] if options.context_files else ["--setting-sources=user"]),
            environment=_ENVIRONMENT,
            templates={"settings.json": settings, "system.md": "$system"},
            resumes=True,
            side_calls=[_COMPACTION],
            tidies_calls=True,
            memory=_MEMORY,
        )
