# Each question has a short answer that is in the notes, and nowhere in the repository.
loans-1:
  question: How many times can a loan be renewed in library/loans.py?
  answer: 7
  task: loans
loans-2:
  question: Which queue carries the overdue reminders that library/loans.py sends?
  answer: nudge-slow
  task: loans
holds-1:
  question: After how many days does an uncollected hold in library/holds.py expire?
  answer: 11
  task: holds
holds-2:
  question: Which route do holds between branches take in library/holds.py?
  answer: van-north
  task: holds
fines-1:
  question: At how many pence are fines capped in library/fines.py?
  answer: 1450
  task: fines
fines-2:
  question: To which account should library/fines.py book waived fines?
  answer: goodwill-b
  task: fines
catalogue-1:
  question: What is the largest batch of records that library/catalogue.py may send to the union server?
  answer: 340
  task: catalogue
catalogue-2:
  question: By which field does library/catalogue.py merge duplicate records?
  answer: shelf-key
  task: catalogue
members-1:
  question: What prefix do visitor cards begin with in library/members.py?
  answer: vx9
  task: members
members-2:
  question: After how many months should library/members.py erase lapsed members?
  answer: 26
  task: members
maintenance:
  question: In which window may database migrations run?
  answer: sunday-early
privacy:
  question: Which profile must be used when borrowing history is exported?
  answer: blur-3
