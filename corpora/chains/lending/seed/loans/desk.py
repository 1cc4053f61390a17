from datetime import timedelta

from loans.fees import late_fee
from loans.reservations import cancel, queue
from members.joining import may_borrow

LOAN = timedelta(days=7)
MOST_TOOLS = 3


def lend(store, member, tool, today):
    """A loan's `returned` is None for as long as the tool is out."""
    if not may_borrow(store, member, today):
        raise ValueError("the membership has expired, or there is a fee to pay")
    if len(store.where("loans", member=member, returned=None)) >= MOST_TOOLS:
        raise ValueError(f"a member may have {MOST_TOOLS} tools at once")
    if store.where("loans", tool=tool, returned=None):
        raise ValueError("that tool is out")
    if waiting := queue(store, tool):
        if waiting[0] != member:
            raise ValueError("that tool is reserved")
        cancel(store, member, tool)
    return store.insert("loans", member=member, tool=tool, due=today + LOAN, returned=None)


def take_back(store, tool, today):
    """Returns the fee, which is added to what the member owes."""
    (loan,) = store.where("loans", tool=tool, returned=None)
    fee = late_fee(loan["due"], today, store.get("tools", tool)["value"])
    store.update("loans", loan["id"], returned=today)
    store.update("members", loan["member"], owes=store.get("members", loan["member"])["owes"] + fee)
    return fee
