from payroll.pay.money import show
from payroll.pay.wages import gross, tax
from payroll.people.accounts import mask


def payslip(employee, shifts, day):
    earned = gross(employee, shifts)
    amounts = ("Gross", earned), ("Tax", -tax(earned)), ("Net", earned - tax(earned))
    lines = [f"{employee.name}, {day:%Y-%m}"]
    lines += [f"{label:<8}{show(cents):>10}" for label, cents in amounts]
    return "\n".join([*lines, f"Paid to {mask(employee.account)}"])
