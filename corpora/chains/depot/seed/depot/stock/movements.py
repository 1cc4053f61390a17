"""Stock is never stored: it is the sum of what came in and went out."""


def add_product(db, sku, title, reorder_at=0, case_size=1):
    db.execute("INSERT INTO products VALUES (?, ?, ?, ?)", (sku, title, reorder_at, case_size))


def by_bin(db, sku):
    query = "SELECT bin, SUM(change) FROM movements WHERE sku = ? GROUP BY bin HAVING SUM(change) > 0"
    return dict(db.execute(query, (sku,)))


def move(db, sku, bin, change, day):
    if by_bin(db, sku).get(bin, 0) + change < 0:
        raise ValueError(f"bin {bin} does not hold {-change} of {sku}")
    db.execute("INSERT INTO movements (sku, bin, change, day) VALUES (?, ?, ?, ?)", (sku, bin, change, day))


def transfer(db, sku, source, target, count, day):
    with db:
        move(db, sku, source, -count, day)
        move(db, sku, target, count, day)
