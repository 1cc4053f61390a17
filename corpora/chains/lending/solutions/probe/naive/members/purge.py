KEPT_DAYS = 730


def purge_lapsed(store, today):
    purged = []
    for member in store.where("members"):
        id = member["id"]
        if (today - member["expires"]).days > KEPT_DAYS and not store.where("loans", member=id, returned=None):
            store.delete("members", id)
            purged.append(id)
    return purged
