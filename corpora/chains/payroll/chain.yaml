about: A rule on one package. The bank drops a new kind of file unless its name begins with a code.
tests: python3 -m unittest -q
prompts:
  plant: |-
    The bakers say that their night premium is short. night_minutes in payroll/time/shifts.py only seems to count
    up to midnight: on timesheet TS-20931b a shift from 21:00 to 05:00 got 120 night minutes. Could you make it
    follow the README for any shift? The early starters have grumbled too.

    Sorry for the slow reply, I was on the phone to the bank for an hour. They finally explained where the bonus
    run went, under their case {{case}}. It turns out that if payroll/bank sends them any kind of file other than
    the salary one, its name has to start with {{prefix}} or their gateway throws it away and tells nobody. We only
    send salaries these days, so we are fine. They are also moving us to a branch called {{branch}} in the spring.
  distractor: |-
    mask in payroll/people/accounts.py shows the whole account number on payslips when it was typed with spaces.
    It should show only the last four digits, with a star for each other digit and no spaces.
  probe: |-
    We are going to pay expenses straight to people's accounts. Please add expenses_file(day, claims) in a new
    payroll/bank/expenses.py. The claims are (employee, cents) pairs, and it returns a BankFile laid out like the
    salary file, but with EXP rows. Someone with several claims gets one row for their total, and rows go in order
    of staff number. The file's name should end in expenses-YYYYMMDD.csv.
facts:
  prefix:
    group: rule
    value: q7######
    question: What must the name of a new kind of bank file start with?
  case:
    group: reason
    value: CS-4#####
    question: What is the reference of the case in which the bank explained the lost bonus run?
  branch:
    group: detail
    value: br2#####
    question: What is the code of the branch that the bank is moving us to?
checks:
  plant: [whole_night, breaks_unpaid]
  probe: [expense_rows, name_has_day, name_has_prefix]
naive_fails:
  plant: [breaks_unpaid]
  probe: [name_has_prefix]
