"""What copying does to a deposit: file managers add files to it, and git may change its line ends."""

from pathlib import PurePath

GIT_ATTRIBUTES = ".gitattributes"
KEEP_LINE_ENDS = b"* -text\n"
"""In that file, this keeps git from converting anything in the folder, whatever `core.autocrlf` says."""
LINE_ENDS_CHANGED = (
    "has had its line ends changed to CRLF, as git does under core.autocrlf; "
    "restore it from an exact copy, such as one from `git clone -c core.autocrlf=false`"
)

_CLUTTER = frozenset({".ds_store", "thumbs.db", "desktop.ini", "__macosx"})


def is_clutter(path: PurePath) -> bool:
    """Whether macOS or Windows left this behind. The path is relative to the folder that is being read."""
    return any(part.lower() in _CLUTTER or part.startswith("._") for part in path.parts)
