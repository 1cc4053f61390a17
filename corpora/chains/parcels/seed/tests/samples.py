from post.addresses.labels import Address
from post.rating.weight import Parcel

BOX = Parcel(2000, 20, 30, 10)
TOWN = Address("The Lamp Shop", "4 Mill Lane", "Leeds", "ls1 4ab")
ISLAND = Address("Harbour Office", "The Pier", "Lerwick", "ZE1 0LL")
