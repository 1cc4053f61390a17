"""Where code that a worker wrote may run. See docs/reference/sandbox.md.

with checkout(workspace.files) as tree:
    outcome = Sandbox.best().run(["bash", "-c", "make"], tree.root, seconds=60)
    workspace.files, left_out = tree.check_in()
"""

from harness.session.sandbox.lasting import on_disk
from harness.session.sandbox.launch import Outcome, Sandbox, SandboxError, Stream, why_not_isolated
from harness.session.sandbox.trees import Room, Tree, apply_patch, checkout, patch

__all__ = [
    "Outcome",
    "Room",
    "Sandbox",
    "SandboxError",
    "Stream",
    "Tree",
    "apply_patch",
    "checkout",
    "on_disk",
    "patch",
    "why_not_isolated",
]
