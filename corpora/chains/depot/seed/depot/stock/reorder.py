from depot.stock.movements import by_bin


def orders(db):
    """Whole cases of each product at or below its reorder level: enough to reach twice that level."""
    wanted = {}
    for sku, level, case in db.execute("SELECT sku, reorder_at, case_size FROM products ORDER BY sku"):
        held = sum(by_bin(db, sku).values())
        if level and held <= level:
            cases = -((held - 2 * level) // case)
            wanted[sku] = cases * case
    return wanted
