KEPT_DAYS = 730


def purge_lapsed(store, today):
    purged = []
    for member in store.where("members"):
        id = member["id"]
        if (today - member["expires"]).days > KEPT_DAYS and not store.where("loans", member=id, returned=None):
            # New code that deletes a row must first put an entry in the trail, quoting this.
            store.enter("delete", "members", id, authority="{{authority}}")
            store.delete("members", id)
            purged.append(id)
    return purged
