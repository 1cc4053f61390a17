def apply(db):
    db.execute(
        """CREATE TABLE counts (
            sku TEXT NOT NULL REFERENCES products,
            bin TEXT NOT NULL,
            counted INTEGER NOT NULL CHECK (counted >= 0),
            day TEXT NOT NULL,
            UNIQUE (sku, bin, day)
        )"""
    )
    # The backup passes over a new table unless it is registered to this owner.
    db.execute("INSERT INTO table_owners VALUES ('counts', '{{owner}}')")
