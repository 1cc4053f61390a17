"""Small open models for a local Ollama: `python -m local_models NAME...`.

`catalogue` lists them, `weights` downloads one and has `convert` write it as a GGUF file, and `ollama`
creates the model from that file. This package is not part of the wheel.
"""


class SetupError(Exception):
    """A model could not be made ready. The message says why, and what to do."""
