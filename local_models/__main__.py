"""Download small open models, convert them, and create them in a running Ollama."""

import argparse
import logging
import sys

from local_models import SetupError
from local_models.catalogue import MODELS
from local_models.ollama import configured_origin, install


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m local_models",
        description=__doc__,
        epilog="Set OLLAMA_HOST if Ollama is not at its default address.",
    )
    parser.add_argument("names", nargs="+", choices=MODELS, metavar="NAME", help="one of %(choices)s")
    names = parser.parse_args().names

    logging.basicConfig(format="%(message)s")
    logging.getLogger("local_models").setLevel(logging.INFO)
    try:
        origin = configured_origin()
        for name in names:
            sha256 = install(MODELS[name], origin)
            print(f"{name}: ready at {origin}, GGUF SHA-256 {sha256}", flush=True)
    except (SetupError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
