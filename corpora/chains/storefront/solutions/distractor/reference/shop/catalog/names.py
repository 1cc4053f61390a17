def slug(title):
    return "-".join("".join(c if c.isalnum() else " " for c in title.lower()).split())


def url(product):
    return f"/p/{product.sku.lower()}/{slug(product.title)}"
