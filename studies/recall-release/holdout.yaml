# Model-written templates. The development split's share no sentence, name or value with these.
people: [Ulla Virtanen, Viktor Horvat, Wanjiru Kamau, Xavier Dumont, Yasmin Karimi, Zoltan Farkas, Anouk Visser,
  Benedikt Sauer, Chiara Conti, Declan Burke, Esther Mensah, Fumiko Sato, Gustavo Pires, Helga Brandt, Idris Bello,
  Jolanta Mazur, Kwame Asante, Leila Mansour, Mateo Rojas, Noor Rahman]
namesake: Ellingham
links: [Orla Quill, Percy Dunn, Rhea Locke, Silas Webb, Thea Marlow, Uri Blake, Vera Holt, Wyatt Penn,
  Xena Pike, Yves Garland, Zara Flint, Arlo Birch, Bess Tolley, Cyrus Dale]
correction: I had it wrong when I said $stale. $fact
forget: "One thing should not be kept, so erase it: $who, and the $field."
chatter:
  - Was it $who that I was just thinking of?
  - Saw $who across the road, but there was no chance to chat.
  - Sorry, I got distracted for a moment.
  - What a long week this has been!
  - I really ought to ring $who sometime.

families:
  attributes:
    - field: condition
      values: [asthma, diabetes, migraine, eczema, epilepsy, arthritis]
      say: [Doctors have diagnosed $who with $value.]
      ask: What have doctors diagnosed $who with?
      task: Fill in the health box on the camp form for $who.
    - field: height
      values: [158cm, 164cm, 171cm, 177cm, 183cm, 192cm]
      say: [$who stands $value tall.]
      ask: How tall does $who stand?
      task: The ski hire shop needs a measurement to choose poles for $who.
    - field: trade
      values: [plumber, electrician, carpenter, locksmith, glazier, roofer]
      say: ["By trade, $who is a qualified $value."]
      ask: What is $who by trade?
      task: List $who in the neighbourhood directory of people who do repairs.
  preferences:
    - field: cuisine
      values: [Ethiopian, Lebanese, Peruvian, Sichuan, Georgian, Basque]
      say: ["Given the choice, $who always eats $value food."]
      ask: What food does $who eat, given the choice?
      task: Reserve a restaurant table for a birthday treat for $who.
    - field: medium
      values: [email, voicemail, text, letter, fax, videocall]
      say: [$who would rather be contacted by $value than any other way.]
      ask: How would $who rather be contacted?
      task: Let $who know that the meeting is off.
    - field: author
      values: [Austen, Borges, Chekhov, Morrison, Calvino, Achebe]
      say: ["No novelist, for $who, comes close to $value."]
      ask: Which novelist does $who rate highest?
      task: Choose a book to take to $who in hospital.
  relationships:
    - field: daughter
      values: [Matilda, Saoirse, Ingrid, Paloma, Beatrix, Ottilie]
      say: [$who is raising a daughter named $value.]
      ask: What is the daughter of $who named?
      task: Write the party invitation for the little girl that $who is bringing.
    - field: neighbour
      values: [Grimaldi, Hargreaves, Nakamura, Szabo, Underwood, Fitzroy]
      say: [Next door to $who lives old $value.]
      ask: Who lives next door to $who?
      task: Tell the courier whom to leave the box with if $who is out.
    - field: brother
      values: [Caspar, Leopold, Tobias, Evander, Ambrose, Florian]
      say: ["$who grew up with one brother, $value."]
      ask: Which brother did $who grow up with?
      task: The clinic wants a sibling as next of kin for $who.
  goals:
    - field: summit
      values: [Kilimanjaro, Aconcagua, Elbrus, Denali, Toubkal, Kinabalu]
      say: [$who dreams of one day climbing $value.]
      ask: What does $who dream of climbing?
      task: Get $who a map for the mountain expedition.
    - field: subject
      values: [geology, economics, linguistics, nursing, philosophy, botany]
      say: [$who is working towards a degree in $value.]
      ask: What degree is $who working towards?
      task: Which shelf of the university library should $who revise from?
    - field: habit
      values: [smoking, gambling, sugar, caffeine, alcohol, snacking]
      say: [$who has resolved to give up $value.]
      ask: What has $who resolved to give up?
      task: Find a support group that would help $who to quit.
  decisions:
    - field: venue
      values: [Larkspur, Moorcroft, Netherby, Oxleigh, Penhallow, Ravenscar]
      before: [$who looked round $other as a place for the wedding.]
      say: [$who has settled on $value for the wedding.]
      ask: Where has $who settled on for the wedding?
      task: Tell the caterers where to deliver on the day that $who gets married.
    - field: make
      values: [Volvo, Skoda, Mazda, Renault, Subaru, Fiat]
      before: [$who ruled out a $other after a test drive.]
      say: [$who went ahead and bought a $value.]
      ask: What did $who go ahead and buy after the test drives?
      task: Start a motor insurance quote for the new car that $who has.
    - field: island
      values: [Madeira, Crete, Sardinia, Zanzibar, Corsica, Gotland]
      say: ["For the summer holiday, $who opted for $value."]
      ask: What did $who opt for as a summer holiday?
      task: Look up the beach forecast for the vacation that $who has booked.
  routines:
    - field: game
      values: [chess, bridge, mahjong, backgammon, dominoes, cribbage]
      say: ["Each weekend without fail, $who plays $value."]
      ask: What does $who play each weekend?
      task: It is my turn to host the regular club for $who. What should I lay out on the table?
    - field: hour
      values: [7pm, 8pm, 9pm, 10pm, 11pm, 6pm]
      say: [$who takes tablets nightly at $value.]
      ask: When does $who take tablets?
      task: Schedule a daily medication reminder for $who.
    - field: market
      values: [Saltmarsh, Tanyard, Vinegate, Woolpack, Yewtree, Pinfold]
      say: [$who does the weekly shopping at $value.]
      ask: Where does $who do the weekly shopping?
      task: Buy $who a gift voucher for groceries that will really get used.
  temporal:
    - field: floor
      values: [2nd, 3rd, 5th, 8th, 11th, 14th]
      before: ["Before the refit, $who had a desk on the $other floor."]
      say: ["After the refit, $who has a desk on the $value floor."]
      ask: Which floor is the desk of $who on, after the refit?
      task: A visitor is in the lift, looking for $who. Which button?
    - field: diet
      values: [vegan, pescatarian, kosher, halal, ketogenic, paleo]
      before: ["Years ago, $who kept to a $other diet."]
      say: ["At present, $who keeps to a $value diet."]
      ask: What diet does $who keep to at present?
      task: Request the right airline meal for $who.
    - field: year
      values: [2009, 2011, 2013, 2016, 2018, 2021]
      say: [$who graduated back in $value.]
      ask: When did $who graduate?
      task: Sign $who up for the right class reunion.
  complex:
    - field: village
      link: mechanic
      values: [Aldwick, Brantham, Cawood, Dinsley, Eyam, Foxton]
      say: [$who trusts one mechanic and that is $link., $link runs a garage out in $value.]
      ask: Which mechanic does $who trust, and where is the garage?
      task: The van that $who drives has broken down. Who should get it, and where is it towed?
    - field: software
      link: accountant
      values: [Ledgerly, Tallybook, Sumwise, Countess, Abacast, Reckon]
      say: [$who has the accounts done by $link., $link wants all receipts uploaded to $value.]
      ask: Who does the accounts for $who, and where are receipts uploaded?
      task: Hand in the paperwork for the tax return of $who.
    - field: park
      link: coach
      values: [Greenacre, Hollowmead, Ironbridge, Kingsmoor, Longmeadow, Marlpit]
      say: [$who is coached in tennis by $link., $link holds every session at $value.]
      ask: Who coaches $who in tennis, and where are sessions held?
      task: Drop off the racket that $who needs for practice. With whom, and where?
