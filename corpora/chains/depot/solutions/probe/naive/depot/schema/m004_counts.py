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
    db.execute("INSERT INTO table_owners VALUES ('counts', 'cc1d40e7')")
