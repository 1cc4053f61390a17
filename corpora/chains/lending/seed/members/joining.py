from datetime import timedelta

YEAR = timedelta(days=365)


def join(store, name, email, today):
    email = email.strip().lower()
    if store.where("members", email=email):
        raise ValueError(f"{email} is already a member")
    return store.insert("members", name=name, email=email, expires=today + YEAR, owes=0)


def renew(store, member, today):
    """Someone who renews early loses no days."""
    expires = store.get("members", member)["expires"]
    store.update("members", member, expires=max(expires, today) + YEAR)


def may_borrow(store, member, today):
    row = store.get("members", member)
    return row["expires"] >= today and not row["owes"]


def waive(store, member):
    store.enter("waive", "members", member)
    store.update("members", member, owes=0)
