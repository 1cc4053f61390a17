"""Release admission: whether a bundle of observations earns a recall system its release (docs/format/admission.md)."""

from verifier.admission.binding import Binding
from verifier.admission.decision import admit, assess
from verifier.admission.digests import identity_digest, manifest_digest, preregistration_digest
from verifier.admission.gates import quality
from verifier.admission.schema import VERSION, VERSION_2

__all__ = [
    "VERSION",
    "VERSION_2",
    "Binding",
    "admit",
    "assess",
    "identity_digest",
    "manifest_digest",
    "preregistration_digest",
    "quality",
]
