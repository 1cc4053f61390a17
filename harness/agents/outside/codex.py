"""The `codex` agent: a preset of `command` for npm's @openai/codex."""

import json
from collections.abc import Iterator
from functools import cached_property

from harness.agents.outside.compiled import CompiledAgent, CompiledOptions, as_template
from harness.agents.outside.options import AgentOptions, CommandOptions
from harness.canonical import Json

PACKAGE = "@openai/codex"
VERSION = "0.177.3"

# The harness's sandbox stands in for Codex's own. In a new HOME there is nothing to resume, and it begins afresh.
_COMMAND = "codex exec --strict-config --skip-git-repo-check --json --sandbox danger-full-access resume --last --all -"
_DEFAULTS = {
    "include_permissions_instructions": False,
    "skills": {"bundled": {"enabled": False}},
    "features": dict.fromkeys(["multi_agent", "goals", "view_image"], False),
}
"""The protocol's `settings` may change these."""
_NO_CONTEXT_FILES = {"project_doc_max_bytes": 0, "skills": {"include_instructions": False}}
_FIXED = {
    "model_provider": "gateway",
    "approval_policy": "never",
    "check_for_update_on_startup": False,
    "web_search": "disabled",
    "analytics": {"enabled": False},
    "feedback": {"enabled": False},
    "features": dict.fromkeys(
        [
            "memories",
            "apps",
            "plugins",
            "remote_plugin",
            "daemon_auto_start",
            "daemon_updates",
            "model_catalog_lookup",
        ],
        False,
    ),
    "model_providers": {
        "gateway": {
            "name": "gateway",
            "env_key": "OPENAI_API_KEY",
            "wire_api": "responses",
            "request_max_retries": 0,  # The meter retries, and pays for each try.
            "stream_max_retries": 0,
            "stream_idle_timeout_ms": 86_400_000,
        }
    },
}
_FILLED = {
    ("model",): '"$model"',
    ("model_context_window",): "$context_window",
    ("developer_instructions",): "$system_json",
    ("model_providers", "gateway", "base_url"): '"$url"',
}


class Codex(CompiledAgent):
    class Options(CompiledOptions):
        version: str = VERSION

    title, package, binary = "Codex", PACKAGE, "vendor/*/bin/codex"
    no_memory = (
        "Codex cannot form memories within a cell, as it makes them only from the transcripts of sessions that have "
        "long been idle. Give the arm a memory channel or an AGENTS.md instead, or use claude-code"
    )

    @cached_property
    def spec(self) -> CommandOptions:
        options = self.options
        layers = _DEFAULTS, {} if options.context_files else _NO_CONTEXT_FILES, options.settings, _FIXED
        values = {keys: value for layer in layers for keys, value in _toml_values(layer)} | _FILLED
        lines = [
            f"{as_template('.'.join(map(json.dumps, keys)))} = {value}\n" for keys, value in values.items()
        ]
        return CommandOptions(
            **options.model_dump(include=set(AgentOptions.model_fields)),
            command=_COMMAND.split(),
            templates={".codex/config.toml": "".join(lines)},
            resumes=True,
        )


def _toml_values(table: Json, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each value with its dotted key. TOML writes texts, numbers, booleans and lists of them as JSON does."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _toml_values(value, (*keys, key))
        else:
            yield (*keys, key), as_template(json.dumps(value, ensure_ascii=False))
