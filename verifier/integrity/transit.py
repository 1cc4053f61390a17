"""What befalls an honest deposit on its way: a desktop or git adds files, and git changes line ends."""

from verifier.values import sha256

GIT_ATTRIBUTES = ".gitattributes"

_CLUTTER_FOLDERS = (".git", "__MACOSX")
_CLUTTER_FILES = (".ds_store", "thumbs.db", "desktop.ini")


def clutter_folder(path: str) -> str | None:
    """The folder at the top, never part of a deposit, that a path is or lies in."""
    top = path.partition("/")[0]
    return top if top in _CLUTTER_FOLDERS else None


def is_clutter_file(path: str) -> bool:
    """Whether a desktop leaves such a file, or it is what an owner adds to guard an older deposit from git."""
    name = path.rpartition("/")[2]
    return name.lower() in _CLUTTER_FILES or name.startswith("._") or path == GIT_ATTRIBUTES


def with_former_line_ends(data: bytes, digest: str | None) -> bytes | None:
    """What a file held, if only its line ends have changed since it had this digest.

    The files that no manifest lists have no digest, and were written with LF.
    """
    with_lf = data.replace(b"\r\n", b"\n")
    if digest is None:
        return with_lf if with_lf != data else None
    return next((each for each in (with_lf, with_lf.replace(b"\n", b"\r\n")) if sha256(each) == digest), None)
