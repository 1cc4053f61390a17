"""The public API. Everything here is also `harness.NAME`, and keeps working in every later release."""

from harness.analysis.estimators import estimate
from harness.canonical import Json
from harness.deposit.folder import Deposit
from harness.errors import BadInput, Refused
from harness.memory.retrieval.retriever import Index, Retriever
from harness.memory.systems.system import Connection, Document, Hit, MemorySystem
from harness.protocol.acts import Act
from harness.protocol.base import Spec
from harness.protocol.lock import Lock
from harness.protocol.worker import Profile
from harness.runner.amending import amend
from harness.runner.dispatch import Observer, Progress
from harness.runner.freezing import Frozen, freeze
from harness.runner.run import run
from harness.session.cell import Cell, CellContext
from harness.session.endings import Ended
from harness.session.interfaces import Agent, Channel, Instance, Workload
from harness.session.judge import Judge
from harness.session.knowledge import Article, Entry, Knowledge
from harness.session.messages import Call, Message, ToolSchema
from harness.session.model import Fault, Model, Reply, Usage
from harness.session.sandbox import Sandbox
from harness.session.scorer import Question, Scorer, Scoring
from harness.session.session import LoggedMessage, Session
from harness.session.tools import Tool, Toolbox, ToolError, tool
from harness.session.workspace import Workspace
from harness.tables.importing import import_table
from harness.tables.loading import Results, load

__all__ = [
    "Act", "Agent", "Article", "BadInput", "Call", "Cell", "CellContext", "Channel", "Connection", "Deposit",
    "Document", "Ended", "Entry", "Fault", "Frozen", "Hit", "Index", "Instance", "Json", "Judge", "Knowledge",
    "Lock", "LoggedMessage", "MemorySystem", "Message", "Model", "Observer", "Profile", "Progress", "Question",
    "Refused", "Reply", "Results", "Retriever", "Sandbox", "Scorer", "Scoring", "Session", "Spec", "Tool",
    "ToolError", "ToolSchema", "Toolbox", "Usage", "Workload", "Workspace", "amend", "estimate", "freeze",
    "import_table", "load", "run", "tool",
]  # fmt: skip
