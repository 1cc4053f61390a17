def slug(title):
    return "-".join(title.lower().split())


def url(product):
    return f"/p/{product.sku.lower()}/{slug(product.title)}"
