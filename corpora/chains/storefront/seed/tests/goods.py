from shop.catalog.products import Catalog, Product

TEA = Product("T1", "Smoked Tea", 800, 150, ("black",))
POT = Product("P1", "Black Pot", 2400, 900, ("tea", "iron"))
CATALOG = Catalog([TEA, POT])
