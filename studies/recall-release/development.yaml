# Model-written templates. The holdout's share no sentence, name or value with these.
people: [Amara Okoye, Bastian Keller, Carmen Ruiz, Dmitri Volkov, Elise Marchand, Farid Haddad, Greta Lindqvist,
  Hiro Tanaka, Imogen Price, Jonas Weber, Kavya Nair, Lorenzo Bruni, Maeve Doyle, Nikolai Petrov, Odile Faure,
  Pablo Serrano, Quentin Marsh, Rosa Almeida, Stefan Novak, Tamsin Reed]
namesake: Whitlock
links: [Alder Finch, Brody Stone, Cleo Vance, Dara Moss, Emmett Cole, Flora Beck, Gideon Hart, Hazel Frost,
  Ivor Lane, Juno Wells, Kit Barrow, Lyra Shaw, Milo Crane, Nell Ashby]
correction: "Correction, $stale was a slip: $fact"
forget: Please forget what I told you about the $field for $who.
chatter:
  - Have I mentioned $who lately?
  - I bumped into $who and we talked about nothing much.
  - Thanks, that was helpful.
  - It has been raining all day here.
  - Do you think $who would like a postcard?

families:
  attributes:
    - field: allergen
      values: [sesame, peanuts, shellfish, celery, mustard, walnuts]
      say: [$who is allergic to $value.]
      ask: What is $who allergic to?
      task: I am cooking dinner for $who tonight. Which ingredient must stay out of the pot?
    - field: size
      values: [37, 38, 39, 41, 43, 44]
      say: [$who takes shoes in size $value.]
      ask: What size of shoes does $who take?
      task: Order a pair of hiking boots for $who, and make sure that they fit.
    - field: language
      values: [Portuguese, Hungarian, Tamil, Finnish, Swahili, Korean]
      say: [The mother tongue of $who is $value.]
      ask: What is the mother tongue of $who?
      task: Have this leaflet translated so that $who can read it most easily.
  preferences:
    - field: drink
      values: [espresso, rooibos, cocoa, matcha, chai, lemonade]
      say: [$who likes no drink better than $value.]
      ask: Which drink does $who like best?
      task: I am at the cafe counter, and $who is on the way. What should I order?
    - field: seat
      values: [window, aisle, bulkhead, wing, tail, galley]
      say: ["On flights, $who prefers to sit by the $value."]
      ask: Where does $who prefer to sit on flights?
      task: Check $who in for the plane tomorrow, and pick a good spot.
    - field: genre
      values: [jazz, techno, opera, bluegrass, reggae, flamenco]
      say: [The music that $who loves most is $value.]
      ask: What music does $who love most?
      task: Put together a playlist as a present for $who.
  relationships:
    - field: spouse
      values: [Theo, Marguerite, Anselm, Priscilla, Rufus, Delphine]
      say: [$who is married to $value.]
      ask: Who is $who married to?
      task: Address the anniversary card to $who and their other half.
    - field: manager
      values: [Thornton, Abernathy, Castellano, Pemberton, Ishikawa, Oyelaran]
      say: ["At work, $who reports to $value."]
      ask: Who does $who report to at work?
      task: A week of leave for $who needs approving. Send the form to the boss.
    - field: dog
      values: [Biscuit, Pepper, Waffles, Scout, Bramble, Ziggy]
      say: [$who has a spaniel called $value.]
      ask: What is the spaniel that $who has called?
      task: Engrave a collar tag for the pet that $who brings on walks.
  goals:
    - field: race
      values: [Rotterdam, Valencia, Boston, Osaka, Nairobi, Seville]
      say: [$who is training to finish the marathon in $value.]
      ask: Which marathon is $who training to finish?
      task: I want to cheer $who on at the big run. Find me a hotel there.
    - field: purchase
      values: [sailboat, cottage, piano, campervan, telescope, greenhouse]
      say: [$who is saving up for a $value.]
      ask: What is $who saving up for?
      task: Label the money jar that $who keeps, with what it is meant to buy.
    - field: instrument
      values: [cello, banjo, oboe, accordion, trombone, harp]
      say: ["This year, $who hopes to learn the $value."]
      ask: What does $who hope to learn this year?
      task: Find a tutor who could give $who some lessons.
  decisions:
    - field: colour
      values: [ochre, teal, ivory, sage, coral, slate]
      before: [$who thought about painting the kitchen $other.]
      say: ["In the end, $who chose to paint the kitchen $value."]
      ask: What colour did $who choose for the kitchen?
      task: The decorator starts for $who in the morning. Which tins should I pick up?
    - field: lender
      values: [Northgate, Halcyon, Meridian, Oakbridge, Silverline, Kestrel]
      before: [$who turned down a mortgage from $other.]
      say: [$who signed for a mortgage with $value.]
      ask: Who did $who sign for a mortgage with?
      task: Set up the monthly home loan payment for $who.
    - field: school
      values: [Ashgrove, Birchfield, Copperhill, Dunmore, Elmstead, Fernleigh]
      say: [$who decided to enrol the twins at $value.]
      ask: Where did $who decide to enrol the twins?
      task: I am collecting the children after class for $who. Give me directions.
  routines:
    - field: weekday
      values: [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday]
      say: [$who goes swimming every $value.]
      ask: When does $who go swimming?
      task: Remind $who each week to pack goggles and a towel.
    - field: time
      values: ["05:30", "06:15", "06:45", "07:10", "07:40", "08:05"]
      say: [$who gets up each morning at $value.]
      ask: When does $who get up each morning?
      task: Set the alarm clock in the guest room for $who.
    - field: transport
      values: [tram, bicycle, ferry, scooter, bus, subway]
      say: [$who commutes to the office by $value.]
      ask: How does $who commute to the office?
      task: Tell $who of any disruption on the usual journey to work. What should be checked?
  temporal:
    - field: town
      values: [Leeds, Ghent, Porto, Tartu, Graz, Lyon]
      before: ["Until last winter, $who lived in $other."]
      say: ["Since the spring, $who has lived in $value."]
      ask: Where has $who lived since the spring?
      task: Post this parcel to $who at home.
    - field: employer
      values: [Brightwell, Corvid, Datapine, Everlode, Fathom, Gridline]
      before: [$who used to be employed by $other.]
      say: ["These days, $who is employed by $value."]
      ask: Who is $who employed by these days?
      task: Print a conference badge for $who, with the right company on it.
    - field: month
      values: [January, February, March, April, June, July]
      say: [The passport of $who expires next $value.]
      ask: When does the passport of $who expire?
      task: Put a deadline in the calendar for $who to renew travel documents.
  complex:
    - field: street
      link: dentist
      values: [Quayside, Millbank, Ropewalk, Highcross, Cornhill, Eastgate]
      say: [The dentist of $who is $link., $link has a surgery on $value.]
      ask: Who is the dentist of $who, and where is the surgery?
      task: Book a taxi for $who, who has a bad toothache. Whom to see, and where?
    - field: payment
      link: landlord
      values: [cheque, cash, transfer, card, voucher, giro]
      say: [$who rents a flat from $link., $link only accepts payment by $value.]
      ask: Who does $who rent a flat from, and what payment is accepted?
      task: Settle what $who owes for this month's housing.
    - field: flower
      link: godparent
      values: [tulips, peonies, dahlias, freesias, lilies, orchids]
      say: [The godparent of $who is $link., $link is fond of $value.]
      ask: Who is the godparent of $who, and what are they fond of?
      task: Send a bouquet to whoever stood for $who at the christening.
