"""The `pi` agent: a preset of `command` for npm's @earendil-works/pi-coding-agent."""

import json
from functools import cached_property

from pydantic import JsonValue

from harness.agents.outside.agent import CommandAgent
from harness.agents.outside.options import AgentOptions, CommandOptions, Name
from harness.canonical import Json
from harness.errors import Refused

PACKAGE = "@earendil-works/pi-coding-agent"
VERSION = "1.10.0"

_MODELS = """{"providers": {"gateway": {"baseUrl": "$url", "api": "openai-completions", "apiKey": "$key",
"models": [{"id": "$model", "contextWindow": $context_window, "maxTokens": $max_output}]}}}"""
_SETTINGS = {
    "enableInstallTelemetry": False,
    "enableAnalytics": False,
    "retry": {"enabled": False},  # The meter retries, and pays for each try.
    "httpIdleTimeoutMs": 0,
}
_COMMAND = (
    "pi --print --provider gateway --model $model --session $home/session.jsonl "
    "--no-approve --no-extensions --no-skills --no-prompt-templates --append-system-prompt $home/system.md"
)


class Pi(CommandAgent):
    no_memory = "Pi has no memory of its own, so give the arm an extension or another channel"

    class Options(AgentOptions):
        version: str = VERSION
        tools: list[Name] = ["read", "bash", "edit", "write"]
        """Pi's built-in tools. An extension's are added to them."""
        context_files: bool = False
        """Let Pi put the work tree's AGENTS.md in its system prompt."""
        settings: dict[str, JsonValue] = {}
        """More of Pi's settings, such as `compaction`."""

    @property
    def remedy(self) -> str:  # type: ignore[override]
        return (
            f"install Node 22.19 or later, then run `npm install --global {PACKAGE}@{self.options.version}`"
        )

    @cached_property
    def spec(self) -> CommandOptions:
        options = self.options
        settings = options.settings | _SETTINGS | {"defaultTools": options.tools}
        return CommandOptions(
            **options.model_dump(include=set(AgentOptions.model_fields)),
            command=_COMMAND.split() + ([] if options.context_files else ["--no-context-files"]),
            needs=["node"],
            environment={"PI_OFFLINE": "1", "PI_TELEMETRY": "0", "PI_SKIP_VERSION_CHECK": "1"},
            files={".pi/agent/settings.json": json.dumps(settings)},
            templates={".pi/agent/models.json": _MODELS, "system.md": "$system"},
            extension=["--extension", "$path"],
            resumes=True,
        )

    @cached_property
    def identity(self) -> Json:
        pi = self.installed[0]
        about = json.loads((pi.package / "package.json").read_bytes()) if pi.package else {}
        if (found := f"{about.get('name')}@{about.get('version')}") != f"{PACKAGE}@{self.options.version}":
            what = found if about else "no npm package"
            raise Refused(
                f"the protocol pins Pi {self.options.version}, but {pi.file} is {what}; {self.remedy}"
            )
        return {"version": self.options.version, "sha256": pi.sha256()}
