def apply(db):
    db.execute(
        """CREATE TABLE movements (
            id INTEGER PRIMARY KEY,
            sku TEXT NOT NULL REFERENCES products,
            bin TEXT NOT NULL,
            change INTEGER NOT NULL CHECK (change <> 0),
            day TEXT NOT NULL
        )"""
    )
    db.execute("CREATE INDEX movements_by_sku ON movements (sku, bin)")
    db.execute("INSERT INTO table_owners VALUES ('movements', 'cc1d40e7')")
