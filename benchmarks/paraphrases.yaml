# One request for each rule of the generated project, sharing no word with any rule's name.
# A model wrote them and chose the rule that each needs, before any scorer was run on them.
overseas-copies: We plan to replicate the customer database to a site in another country.
public-downloads: Anyone on the internet should be able to fetch our installers without logging in.
health-records: The app will show a patient's diagnoses and prescriptions to their doctor.
uploaded-images: Shoppers will soon attach their own photos to product reviews.
gift-vouchers: Let people pay at the till with a prepaid card that they got as a birthday present.
currency-rates: Totals in euros must also be shown in yen and dollars.
carbon-reports: We have to tell the regulator how much greenhouse gas our lorries emit each year.
cold-chain: Raise an alarm when vaccines get too warm in a refrigerated truck.
text-messages: Customers should get an SMS on their phone when the parcel is near.
biometric-checks: Staff will unlock the terminal with a fingerprint or a face scan.
video-streams: We want to broadcast the product launch live, so that viewers can watch in a browser.
bank-refunds: When an order is returned, wire the money back to the buyer's IBAN.
child-accounts: Kids under thirteen will be allowed to sign up and have a profile.
payroll-figures: The dashboard is going to display what each employee earns every month.
credit-checks: Before we approve a loan, ask an agency whether the applicant repays their debts.
price-experiments: Charge half of our visitors ten percent less, and see which group buys more.
