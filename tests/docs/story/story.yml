# The Snow Post: a relay station in the mountains, cut off for a winter.
cast:
  Edda Varn: Keeper of the station
  Joss: Her apprentice
  Halvard Roe: The courier who did not arrive
  Sunniva Roe: His wife
  The Stranger: A guest with no luggage
  Pell: Cook
  Anke Dorr: Doctor
  Corvin Ash: Inspector of the Post
  Tibor: Muleteer
  Maren Tull: Innkeeper in the valley
  Brother Olm: Keeper of the hospice
  Wick: A child who listens
  Gaspar Lund: Owner of the mine
  Ysolde Lund: His daughter
  Captain Drey: Commander of the pass

threads:
  courier: [mystery, "Where is the courier?", Halvard lies hidden in the hospice.]
  guest: [mystery, "Who is the guest?", She is the surveyor whom Lund had declared dead.]
  seals: [mystery, "Who opens the letters?", "Pell does, for Lund's money."]
  stores: [storyline, The stores, Fifteen mouths and flour for nine.]
  mine: [storyline, The mine, A hundred men go down in spring.]
  post: [storyline, Edda's post, The station may be closed.]
  love: [storyline, Joss and Ysolde, She is promised to the captain.]

# Each fact, who knows it from the start, and who is listed as not knowing it.
facts:
  alive: [Halvard is alive ^alive, [Halvard, Olm], [Sunniva, Edda, Gaspar, Corvin]]
  surveyor: [The guest surveyed the mine, [Stranger], [Edda, Gaspar, Drey]]
  steam: [Pell steams the letters open, [Pell, Gaspar], [Edda, Corvin]]
  flour: [The flour will not last past February, [Pell], [Edda, Drey]]
  gallery: [The third gallery will flood at the thaw, [Stranger, Gaspar], [Ysolde, Corvin, Tibor]]
  closing: [The Post means to close the station, [Corvin], [Edda, Joss, Pell]]
  promise: [Ysolde is promised to the captain, [Ysolde, Gaspar, Drey], [Joss]]
  cut: [The courier's girth was cut, [Gaspar], [Edda, Sunniva]]
  path: [A goat path leads round the slide, [Wick], [Tibor, Drey]]

# Three sessions make a chapter. A session is a thread, its beat, and any of:
#   FACT: TELLER > HEARER (with no teller, they find it out), close, rename OLD > NEW, revise, addendum
chapters:
  The Empty Saddle:
    - [courier, The mule comes in without its rider]
    - [guest, A woman walks out of the storm]
    - [post, The inspector is snowed in too]
  Counting Sacks:
    - [stores, Pell shows Edda the bins, "flour: Pell > Edda"]
    - [seals, A letter smells of the kettle]
    - [mine, Lund asks whether any report has come]
  The Girth:
    - [love, Ysolde borrows a pen]
    - [courier, Tibor looks the saddle over, "cut: > Tibor", "cut: Tibor > Edda"]
    - [guest, The guest corrects the wall map]
  Under the Stairs:
    - [seals, Wick sees the cook at night, "steam: > Wick"]
    - [post, Ash measures the rooms]
    - [stores, The captain claims the oats, "flour: Edda > Drey"]
  Water:
    - [mine, The guest warns the muleteer, "gallery: Stranger > Tibor"]
    - [love, Joss is told too late, "promise: Ysolde > Joss"]
    - [courier, Olm comes down for bandages, "alive: Olm > Anke"]
  Fever:
    - [guest, She talks in her sleep, "surveyor: Stranger > Anke"]
    - [seals, Wick sells a secret for a bun, "steam: Wick > Joss"]
    - [post, Ash drinks and confides, "closing: Corvin > Maren"]
  Half Rations:
    - [stores, Edda locks the bins]
    - [mine, Tibor fears for his brothers, "gallery: Tibor > Maren"]
    - [love, A letter goes under a door, revise]
  The Widow:
    - [courier, Sunniva will not wear black, "cut: Edda > Sunniva"]
    - [guest, The guest gives her name, "surveyor: Stranger > Edda", "rename The Stranger > Liv Castell"]
    - [seals, Joss sets a hair in a seal]
  The Kettle:
    - [post, Maren cannot keep it in, "closing: Maren > Edda", "closing: Edda > Joss"]
    - [stores, Wick knows a way down, "path: Wick > Tibor"]
    - [mine, Liv draws the galleries from memory, "gallery: Liv > Edda"]
  Caught:
    - [love, Drey fixes the day]
    - [seals, The hair is gone, "steam: Joss > Edda"]
    - [courier, The doctor climbs to the hospice, addendum]
  The Goat Path:
    - [guest, Lund knows her walk, "surveyor: > Gaspar"]
    - [stores, Tibor leads three mules down]
    - [post, Edda keeps the rule against herself]
  A Daughter's Sums:
    - [mine, Ysolde reads the pump accounts, "gallery: Liv > Ysolde"]
    - [seals, Pell confesses to the inspector, "steam: Pell > Corvin", close]
    - [love, Ysolde returns the ring]
  The Hospice:
    - [courier, Anke breaks her word, "alive: Anke > Sunniva"]
    - [guest, Liv swears to who she is, "surveyor: Liv > Drey", close]
    - [stores, The mules come back laden, "path: Tibor > Drey", close]
  The Satchel:
    - [post, Ash asks to see the daybook]
    - [courier, Halvard walks in with the report, "alive: Halvard > Edda", "alive: Edda > Corvin", close]
    - [mine, The report is read aloud, "gallery: Edda > Corvin", revise]
  Arrest:
    - [love, Joss rehearses a speech to a mule]
    - [mine, Drey takes Lund's keys, "cut: Sunniva > Drey", "rename The mine > The third gallery"]
    - [post, Ash tears up a page]
  Thaw:
    - [mine, The gallery floods with nobody in it, close]
    - [love, Ysolde asks about the examinations]
    - [post, The pass opens]
  The First Bag:
    - [love, They sort the letters together]
    - [post, Edda signs for another year]
    - [love, One letter has no stamp]
