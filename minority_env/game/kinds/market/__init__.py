"""The market: each agent stakes an amount on its side, and the stakes move a price.

Side 1 buys and side 0 sells. An agent's *position* is its stake with the sign of its side, or 0 if
it abstains. The *demand* is the sum of the positions, and the *volume* is the sum of the stakes.

Heads are still counted by the two-sided game's referee, or with abstaining by that of resources.
The market's referee and desks hold those, and add the money.
"""
