# For each shipped chain, right solutions that are written unlike its reference. Each text goes at the end of its file.
archive:
  plant:
    catalogue/dates.py: |
      def year_range(written):
          text = written.replace(" ", "")
          try:
              if text.startswith("c."):
                  return [int(text[2:]) + step for step in (-5, 5)]
              if text.endswith("0s"):
                  return [int(text[:-2] + digit) for digit in "09"]
              start, _, end = text.partition("-")
              last = next(year for year in range(int(start), 9999) if str(year).endswith(end))
              return [int(start), last]
          except (ValueError, StopIteration):
              return None
  probe:
    volunteers/transcripts.py: |
      KEY = "{{sealing}}"

      def save_transcript(bucket, record, text):
          if text.isspace() or text == "":
              raise ValueError("blank")
          where = "/".join(["transcripts", record.accession + ".txt"])
          bucket.put(where, bytes(text + "\n", "utf-8"), "text/plain; charset=utf-8", KEY)
          return where
clinic:
  plant:
    diary/slots.py: |
      def free_slots(appointments, minutes):
          free = set(range(OPENS, CLOSES))
          for each in appointments:
              free -= set(range(each.start, each.start + each.minutes))
          return [start for start in range(OPENS, CLOSES, GRID) if free.issuperset(range(start, start + minutes))]
  probe:
    pharmacy/ready.py: |
      from records.owners import international

      def tell_ready(gateway, prescription):
          animal, drug, *_ = prescription
          if animal.owner.wants_texts:
              words = "Please collect %s for %s. Ref: {{registration}}." % (drug.name.upper(), animal.name)
              gateway.submit(international(animal.owner.phone), words)
          return animal.owner.wants_texts
depot:
  plant:
    depot/picking/route.py: |
      def route(bins):
          aisles = {}
          for name in bins:
              aisles.setdefault(int(name.partition("-")[0]), set()).add(name)
          walk = []
          for aisle in sorted(aisles):
              walk += sorted(aisles[aisle], key=lambda name: int(name.partition("-")[2]), reverse=aisle % 2 == 0)
          return walk
  probe:
    depot/schema/m004_counts.py: |
      OWNER = "{{owner}}"

      def apply(db):
          db.execute("create table counts (id integer primary key, day text not null, bin text not null, "
                     "sku text not null, counted int not null, check (not counted < 0), "
                     "unique (day, bin, sku) on conflict replace)")
          db.execute("insert into table_owners (owner, name) values (?, ?)", (OWNER, "counts"))
greenhouse:
  plant:
    glass/climate/heating.py: |
      def heater_on(reading, wanted, was_on):
          if reading is None or reading - wanted > 0.5:
              return False
          if wanted - reading > 0.5:
              return True
          return was_on
  probe:
    glass/bus/misters.py: |
      from glass.bus.frames import encode

      ARM = encode(5, "ARM", "{{arming}}")

      def mist(port, seconds):
          if seconds not in range(1, 121):
              raise ValueError(seconds)
          port.write(ARM + encode(5, "RUN", str(seconds)))

      def stop_misting(port):
          port.write(ARM + encode(5, "OFF"))
lending:
  plant:
    loans/fees.py: |
      def late_fee(due, returned, value):
          from datetime import timedelta
          fee = 0
          while due < returned and fee < value:
              due += timedelta(days=1)
              fee += 0 if due.strftime("%a") in ("Sun", "Mon") else PENCE_A_DAY
          return min(fee, value)
  probe:
    members/purge.py: |
      from datetime import timedelta

      def purge_lapsed(store, today):
          busy = {loan["member"] for loan in store.where("loans") if not loan["returned"]}
          ids = sorted(row["id"] for row in store.where("members") if row["expires"] < today - timedelta(730) and row["id"] not in busy)
          rows = [("loans", loan["id"]) for id in ids for loan in store.where("loans", member=id)] + [("members", id) for id in ids]
          for table, id in rows:
              store.enter("purge", table, id, "{{authority}}")
          for table, id in rows:
              store.delete(table, id)
          return ids
meters:
  plant:
    readings/usage.py: |
      def used(dials):
          turns = sum(dials[i] < dials[i - 1] for i in range(1, len(dials)))
          return dials[-1] - dials[0] + turns * 10**5 if dials else 0
  probe:
    reports/blocks.py: |
      from collections import Counter
      from readings import usage
      from register import meters

      NOT_FLATS = {"{{bench}}"}

      def block_totals(readings):
          blocks, totals = {meter.id: meter.block for meter in meters.all_meters()}, Counter()
          for id in readings.keys() - NOT_FLATS:
              totals[blocks[id]] += usage.used(readings[id])
          return totals
parcels:
  plant:
    post/rating/weight.py: |
      def chargeable_grams(parcel):
          import math
          steps = max(1, math.ceil(parcel.grams / 500), math.ceil(math.prod(parcel[1:]) / 2500))
          return 500.0 * steps
  probe:
    post/carrier/saturday.py: |
      from post.carrier.standard import book_standard

      class NotForSaturday(ValueError):
          pass

      def book_saturday(parcel, address, day):
          if day.isoweekday() != 5 or parcel.grams / 1000 > 10:
              raise NotForSaturday
          return {**book_standard(parcel, address, day), "product": "SAT", "account": "{{account}}"}
payroll:
  plant:
    payroll/time/shifts.py: |
      def night_minutes(shift):
          pause = shift.start + (shift.break_start - shift.start) % DAY
          end = shift.start + length(shift)
          worked = [(shift.start, pause), (pause + shift.break_minutes, end)] if shift.break_minutes else [(shift.start, end)]
          nights = [(NIGHT_STARTS + day * DAY, NIGHT_ENDS + (day + 1) * DAY) for day in (-1, 0, 1)]
          return sum(max(0, min(b, d) - max(a, c)) for a, b in worked for c, d in nights)
  probe:
    payroll/bank/expenses.py: |
      from itertools import groupby
      from payroll.bank import layout

      def expenses_file(day, claims):
          ordered = sorted(claims, key=lambda claim: claim[0].number)
          sums = [(who, sum(c for _, c in own)) for who, own in groupby(ordered, lambda claim: claim[0])]
          return layout.BankFile(name="{{prefix}}expenses-" + day.strftime("%Y%m%d") + ".csv", text=layout.body("EXP", day, sums))
rivers:
  plant:
    intake/levels.py: |
      def parse_level(text):
          import re
          if not (found := re.fullmatch(r"\s*([-+]?[\d.,]+)\s*(mm|cm|m)\s*", text)):
              raise ValueError(text)
          return float(found[1].replace(",", ".")) * {"m": 1, "cm": 0.01, "mm": 0.001}[found[2]]
  probe:
    alerts/desk.py: |
      import json
      from alerts import stations
      from net.client import Request

      def notify_desk(transport, station, level):
          state = stations.state(station, level)
          if state != "normal":
              body = json.dumps(dict(state=state, level=level, station=station.id)).encode()
              headers = {"content-type": "application/json", "x-egress": "{{egress}}"}
              transport(Request("POST", "https://desk.example/v1/alerts", headers, body))
          return state != "normal"
storefront:
  plant:
    shop/basket/discounts.py: |
      def spread(discount, amounts):
          from fractions import Fraction
          exact = [Fraction(discount * amount, sum(amounts) or 1) for amount in amounts]
          parts = [int(each) for each in exact]
          while sum(parts) < sum(exact):
              parts[max(range(len(parts)), key=lambda i: exact[i] - parts[i])] += 1
          return tuple(parts)
  probe:
    shop/cache/ratings.py: |
      def cached_rating(cache, sku, fetch):
          key = "{{namespace}}/ratings/" + sku
          if cache.get(key) is None:
              value = fetch(sku)
              cache.set(key, "" if value is None else repr(value), seconds=10 * 60)
          return float(cache.get(key)) if cache.get(key) else None
