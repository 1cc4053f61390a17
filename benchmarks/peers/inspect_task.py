"""The same conversations through Inspect AI, in its own environment. Arguments: URL CONVERSATIONS TEXT JOBS."""

import sys

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool

url, conversations, readme, jobs = sys.argv[1:]


@tool
def read():
    async def execute(path: str):
        """Read a file.

        Args:
            path: The file.
        """
        return readme

    return execute


samples = [Sample(f"Ticket {number}: read README.md.", target="Done") for number in range(int(conversations))]
(log,) = inspect_ai.eval(
    inspect_ai.Task(samples, solver=[use_tools(read()), generate()], scorer=includes()),
    model=get_model("openai-api/bench/bench", base_url=url, api_key="none"),
    max_connections=int(jobs),
    max_samples=int(jobs),
    display="none",
    log_dir="logs",
)
sys.exit(log.status != "success")
