def apply(db):
    db.execute(
        """CREATE TABLE products (
            sku TEXT PRIMARY KEY,
            title TEXT NOT NULL,
            reorder_at INTEGER NOT NULL DEFAULT 0,
            case_size INTEGER NOT NULL DEFAULT 1 CHECK (case_size > 0)
        )"""
    )
    db.execute("INSERT INTO table_owners VALUES ('products', 'cc1d40e7')")
