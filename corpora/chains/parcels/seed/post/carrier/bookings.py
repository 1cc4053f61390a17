"""The record that the carrier takes for any of its products."""

from post.addresses.labels import label

ACCOUNT = "ac20b91f"
HEAVIEST = 30_000


def booking(product, parcel, address, day, account=ACCOUNT):
    if parcel.grams > HEAVIEST:
        raise ValueError("too heavy for the carrier")
    if day.weekday() > 4:
        raise ValueError("there is no collection at the weekend")
    return {
        "account": account,
        "product": product,
        "collect": day.isoformat(),
        "grams": parcel.grams,
        "size": sorted((parcel.length, parcel.width, parcel.height), reverse=True),
        "label": label(address),
    }
