"""The presets: each provider's address, key and wire."""

from dataclasses import dataclass, field

from harness.canonical import Json


@dataclass(frozen=True)
class Provider:
    base_url: str | None
    """None if every account has its own."""
    key_env: str
    wire: str = "chat"
    path: str = "/v1"
    """For a base URL that has none."""
    url_env: str | None = None
    """The variable from which the provider's own tools take the address."""
    key_header: str | None = None
    """The header that carries the key, if not the wire's usual one."""
    defaults: Json = field(default_factory=dict)
    """Request fields that hold unless the profile's `extra_body` has its own."""
    embeds: bool = True
    """Whether it has OpenAI's route for embeddings."""


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": Provider("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", wire="messages", embeds=False),
    "gemini": Provider("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    "deepseek": Provider("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", embeds=False),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        # Left to itself, it cuts the middle out of a long context, and spreads a study over several hosts.
        defaults={"transforms": [], "provider": {"sort": "price", "allow_fallbacks": False}},
    ),
    "azure": Provider(
        None, "AZURE_OPENAI_API_KEY", path="/openai/v1", url_env="AZURE_OPENAI_ENDPOINT", key_header="api-key"
    ),
    "ollama": Provider("http://127.0.0.1:11434", "OLLAMA_API_KEY", wire="ollama", url_env="OLLAMA_HOST"),
}
