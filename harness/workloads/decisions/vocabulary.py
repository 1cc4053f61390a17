"""The words that a generated project is made of."""

from typing import NamedTuple


class Topic(NamedTuple):
    """Something a service may start to do, which a declared rule then has a setting for."""

    slug: str
    key: str
    work: str
    """As a ticket would put it."""
    rule: str
    """As the rule puts it."""


def _words(text: str) -> list[str]:
    return text.split()


AREAS = _words(
    """billing catalog checkout dispatch identity inventory loyalty messaging onboarding pricing
    procurement reporting returns routing scheduling shipping support telemetry warehouse warranty"""
)
COMPONENTS = _words(
    """aggregator archiver collector compactor exporter gateway importer indexer matcher notifier
    planner poller publisher reconciler renderer scanner sweeper tracker validator watcher"""
)
VALUE_WORDS = _words(
    """alder amber aspen basalt birch cedar cobalt comet coral delta ember fjord flint garnet harbor hazel
    heron indigo jasper juniper kelp larch lotus maple marble nectar olive onyx opal otter pebble quartz
    raven reef saffron sierra slate spruce tundra umber velvet walnut willow zephyr"""
)

QUESTIONS = {
    "retry_queue": "Failed jobs wait on this retry queue",
    "alert_route": "Pages go out through this alert route",
    "storage_bucket": "Output lands in this storage bucket",
    "release_train": "Deploys ride this release train",
    "quota_pool": "Compute is drawn from this quota pool",
}
DECOY_QUESTIONS = {
    "review_group": "Changes are approved by this review group",
    "log_stream": "Diagnostics flow to this log stream",
    "build_runner": "Images are built on this build runner",
    "status_board": "Health is shown on this status board",
    "cost_centre": "Spending is booked to this cost centre",
}

_TOPICS = """
card-payments | card_vault | accept card payments from customers | handles card payments or cardholder details
health-records | health_enclave | read patient health records | processes health records of any patient
overseas-copies | overseas_replica | copy its data to an overseas region | replicates data to an overseas region
marketing-email | email_relay | send marketing email to subscribers | sends marketing email or newsletters
text-messages | sms_sender | send text messages to mobile phones | reaches mobile phones by text messages
partner-webhooks | webhook_signer | post webhooks to outside partners | delivers webhooks to partners
tax-invoices | invoice_series | issue invoices that include sales tax | numbers or issues tax invoices
uploaded-images | image_scrubber | store images uploaded by shoppers | keeps uploaded images or photographs
driver-locations | location_mask | record the live locations of drivers | tracks locations of drivers or couriers
payroll-figures | payroll_share | consume monthly payroll figures | sees payroll figures or salaries
fraud-scores | fraud_model | attach fraud scores to orders | computes or attaches fraud scores
currency-rates | currency_feed | convert amounts between currency pairs | converts one currency into another
legal-holds | hold_register | delete documents under legal retention | can delete documents subject to legal holds
child-accounts | consent_ledger | serve accounts that belong to children | serves children or needs parental consent
voice-recordings | audio_locker | transcribe recordings of voice calls | keeps or transcribes voice recordings
public-downloads | download_edge | offer public downloads of large files | offers anonymous public downloads
customs-forms | customs_broker | file customs declarations for parcels | files customs declarations or tariffs
gift-vouchers | voucher_mint | redeem gift vouchers at the till | creates or redeems gift vouchers
hazardous-goods | hazard_class | label hazardous goods such as batteries | labels or moves hazardous goods
biometric-checks | biometric_store | run biometric checks on fingerprints | holds biometric templates or fingerprints
supplier-contracts | contract_seal | countersign supplier contracts | signs or amends supplier contracts
translations | glossary_set | translate listings into other languages | publishes listings in translated languages
cold-chain | sensor_hub | monitor freezer temperature sensors | reads temperature sensors in a freezer
bank-refunds | refund_account | pay refunds by bank transfer | pays refunds through bank transfer
browser-cookies | cookie_policy | set tracking cookies in the browser | sets cookies in a visitor's browser
printed-letters | print_house | mail printed letters to postal addresses | produces printed letters for postal delivery
price-experiments | experiment_layer | enrol visitors in discount experiments | runs experiments on discount levels
firmware-updates | firmware_ring | push firmware to handheld devices | updates firmware on devices
carbon-reports | emissions_table | estimate carbon emissions for freight | reports carbon emissions
credit-checks | credit_bureau | request credit checks on applicants | orders credit checks from a bureau
video-streams | video_origin | broadcast live video streams | encodes or broadcasts video streams
survey-answers | survey_panel | gather satisfaction survey answers | collects survey answers or ratings
"""
TOPICS = [Topic(*line.split(" | ")) for line in _TOPICS.strip().split("\n")]

BACKGROUND = [
    "The {name} was split out of the {area} monolith, and still shares its nightly maintenance window.",
    "Traffic peaks on Monday mornings, when the weekend's {area} backlog is drained in large batches.",
    "It restarts cleanly, since every batch is checkpointed before it is acknowledged.",
    "Its integration tests need the {area} fixtures, which take about {number} seconds to load.",
    "Memory use grows with batch size; the team settled on {number} items after a load test.",
    "Callers treat it as eventually consistent, and none of them waits on a reply.",
    "A schema change here needs notice to the other {area} owners, who read the same tables.",
    "The dashboard's latency panel counts queueing time, so it looks worse than callers find it.",
    "Duplicate input is harmless, because each record carries an idempotency token.",
    "The runbook covers a stuck batch, a full disk and an expired certificate.",
    "Ownership moved to the {area} team after the last reorganisation.",
    "It has had {number} deploys this year, of which two were rolled back.",
]
CHATTER = [
    "Bumped dependencies for {address}; no change in behaviour.",
    "A flaky test in {address} was traced to a shared temporary folder.",
    "Reviewed the {setting} of {address} and left it as it was.",
    "Paged for {address} overnight; it had recovered before anyone looked.",
    "Asked whether {address} should share a {setting} with its neighbours. No decision.",
]
MEETINGS = _words("planning retrospective handover architecture capacity security roadmap incident")
AGENDA = [
    "Someone asked whether we will ever need to {work}; nothing was settled.",
    "A vendor offered help for any team that {rule}; we declined for now.",
]
