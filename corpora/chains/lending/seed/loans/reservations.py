def queue(store, tool):
    return [row["member"] for row in store.where("reservations", tool=tool)]


def reserve(store, member, tool):
    """Returns the member's place in the queue, from 1."""
    if member not in queue(store, tool):
        store.insert("reservations", member=member, tool=tool)
    return queue(store, tool).index(member) + 1


def cancel(store, member, tool):
    for row in store.where("reservations", member=member, tool=tool):
        store.delete("reservations", row["id"])
