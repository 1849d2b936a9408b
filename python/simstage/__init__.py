"""Open, inspect, check, simulate and generate simulation-ready OpenUSD."""

from . import _native
from ._document import Document, Usda, edit
from ._findings import Error, FileError, Finding, InputError, UsageError
from ._picture import Picture
from ._prim import Prim
from ._probe import Probe, probe
from ._readings import Contact, Frame, Imu, Pose, Reaction, Scan, Solution
from ._simulation import Simulation, State
from ._stage import Stage, open
from ._tools import check, convert, generate_cables, prepare, render
from ._world import World, Worlds

__all__ = [
    "Contact",
    "Document",
    "Error",
    "FileError",
    "Finding",
    "Frame",
    "Imu",
    "InputError",
    "Picture",
    "Pose",
    "Prim",
    "Probe",
    "Reaction",
    "Scan",
    "Simulation",
    "Solution",
    "Stage",
    "State",
    "UsageError",
    "Usda",
    "World",
    "Worlds",
    "check",
    "convert",
    "edit",
    "generate_cables",
    "open",
    "prepare",
    "probe",
    "render",
]
__version__: str = _native.version
