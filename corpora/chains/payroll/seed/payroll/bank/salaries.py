from payroll.bank.layout import BankFile, body
from payroll.pay.wages import net


def salary_file(day, staff, shifts):
    """Both `staff` and `shifts` are by staff number."""
    payments = [(staff[number], net(staff[number], shifts[number])) for number in sorted(shifts)]
    return BankFile(f"salaries-{day:%Y%m%d}.csv", body("SAL", day, payments))
