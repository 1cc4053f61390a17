"""Reading the answers in some events, in linear time, by the protocol's `rules.answers`."""

from harness.analysis.grading.careful import Careful
from harness.analysis.grading.first_line import FirstLine

Reader = Careful | FirstLine
READERS: dict[str, type[Reader]] = {"careful": Careful, "first_line": FirstLine}
