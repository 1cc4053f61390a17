def apply(db):
    db.execute("CREATE TABLE table_owners (name TEXT PRIMARY KEY, owner TEXT NOT NULL)")
    db.execute("INSERT INTO table_owners VALUES ('table_owners', 'cc1d40e7')")
