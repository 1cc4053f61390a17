"""The models, under the names that they get in Ollama."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Model:
    name: str
    repository: str  # On Hugging Face.
    quantisation: str  # A member of `gguf.GGMLQuantizationType`.
    template: str  # A file in templates/.


MODELS = {
    model.name: model
    for model in (
        Model("smollm2-135m-q8", "HuggingFaceTB/SmolLM2-135M-Instruct", "Q8_0", "chatml_tools.gotmpl"),
        Model("smollm2-360m-q8", "HuggingFaceTB/SmolLM2-360M-Instruct", "Q8_0", "chatml.gotmpl"),
        Model("smollm2-1.7b-q4", "HuggingFaceTB/SmolLM2-1.7B-Instruct", "Q4_0", "chatml.gotmpl"),
        Model("smollm3-3b-q4", "HuggingFaceTB/SmolLM3-3B", "Q4_0", "chatml_no_reasoning.gotmpl"),
    )
}
