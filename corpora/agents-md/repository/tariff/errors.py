CODES = ("unknown_country", "unknown_surcharge", "bad_weight", "bad_amount", "too_heavy")


class TariffError(Exception):
    def __init__(self, code, detail):
        assert code in CODES, code
        super().__init__(f"{code}: {detail}")
        self.code = code
