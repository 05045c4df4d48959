"""The reports of a run and of a sweep explain their numbers in the same words, which are here."""

PREDICTABILITIES = "predictability", "winner_predictability"

SEATINGS = {
    "blocks": "cohorts sit in blocks of consecutive nodes (--seating shuffled mixes them)",
    "shuffled": "cohorts are shuffled over the nodes, by the run's seed",
}

DRIFTING = "The waste is still drifting"
DRIFTING_ADVICE = "Try a longer --burn-in."

FROZEN_GAME = "The game has frozen"
FROZEN_GAME_MEANING = "the attendance is fixed, or follows from the state alone."
FROZEN_MARKET_MEANING = "the demand is fixed, or follows from the state alone."
STILL_PRICE = (
    "The returns no longer vary, except by rounding. If all the agents have wealth, then\n"
    "they lose it until their stakes cancel or are gone: add a cohort with fixed stakes."
)
FROZEN_IS_NO_FRACTION = (
    "frozen is 1 if the whole game has frozen. The share of frozen agents is frozen_fraction."
)

NEGATIVE_PREDICTABILITY = (
    "Read a predictability below 0 as 0. The estimate subtracts the bias that independent rounds\n"
    "would have. It falls below 0 by chance, or if the agents even out each state's outcomes\n"
    "better than chance does, and it nears 0 as more rounds are measured."
)

NO_FROZEN_FRACTION = (
    "A frozen fraction of - could not be measured. It needs enough rounds for the states to\n"
    "recur, and agents who act on the game's states and on no others."
)
