"""Each learner as a plain numba loop of its own: one rule, default settings, no protocol.

Each plays `rounds` rounds, and returns the sum of (2 attendance - n) ** 2. Those that take `values`
play on from them, and the others from the start.
"""

import numba
import numpy as np


@numba.njit(cache=True)
def roth_erev(n, rounds, rng, initial=1.0, forgetting=0.0):
    q, actions, squares = np.full((2, n), initial), np.zeros(n, np.int8), 0
    for _ in range(rounds):
        attendance = 0
        for i in range(n):
            actions[i] = rng.random() * (q[0, i] + q[1, i]) < q[1, i]
            attendance += actions[i]
        winner = int(2 * attendance < n)
        won, lost = q[winner], q[1 - winner]
        for i in range(n):
            won[i] = (1 - forgetting) * won[i] + (actions[i] == winner)
            lost[i] *= 1 - forgetting
        squares += (2 * attendance - n) ** 2
    return squares


@numba.njit(cache=True, error_model="numpy")
def exp3(n, rounds, rng, gamma=0.1):
    lead, p, actions, squares = np.zeros(n), np.zeros(n), np.zeros(n, np.int8), 0
    for _ in range(rounds):
        attendance = 0
        for i in range(n):
            p[i] = (1 - gamma) / (1 + np.exp(-lead[i])) + gamma / 2
            actions[i] = rng.random() < p[i]
            attendance += actions[i]
        winner = int(2 * attendance < n)
        for i in range(n):
            lead[i] += (actions[i] == winner) * gamma / 2 / (p[i] + actions[i] - 1)
        squares += (2 * attendance - n) ** 2
    return squares


@numba.njit(cache=True, error_model="numpy")
def hedge(n, rounds, rng, rate=1.0, impact=0.0):
    """Under the linear payoff."""
    y, actions, squares = np.zeros(n), np.zeros(n, np.int8), 0
    for _ in range(rounds):
        total = 0
        for i in range(n):
            actions[i] = 2 * (rng.random() * (1 + np.exp(-2 * y[i])) < 1) - 1
            total += actions[i]
        for i in range(n):
            y[i] -= rate / n * (total - impact * actions[i])
        squares += total**2
    return squares


@numba.njit(cache=True)
def regret_matching(n, rounds, rng):
    g, actions, squares = np.zeros((2, n)), np.zeros(n, np.int8), 0
    for _ in range(rounds):
        attendance = 0
        for i in range(n):
            zero, one = max(g[0, i], 0.0), max(g[1, i], 0.0)
            if zero + one == 0:
                zero = one = 1.0
            actions[i] = one > 0 if zero == 0 or one == 0 else rng.random() * (zero + one) < one
            attendance += actions[i]
        total = 2 * attendance - n
        left_one, left_zero = (total >= 3) - (total < 0), (total <= -3) - (total > 0)
        for i in range(n):
            g[0, i] += actions[i] * left_one
            g[1, i] += (1 - actions[i]) * left_zero
        squares += total**2
    return squares


@numba.njit(cache=True, error_model="numpy")
def experience_weighted(n, rounds, rng, sensitivity=1.0, forgone=0.5, decay=0.9, rho=0.9):
    values, actions = np.zeros((2, n)), np.zeros(n, np.int8)
    experience = 1.0
    squares = 0
    for _ in range(rounds):
        total = 2 * _pick_by_softmax(values, sensitivity, actions, rng) - n
        following = rho * experience + 1
        for side in range(2):
            crowd = total if side == 1 else -total
            stayed = 1.0 if crowd < 0 else -1.0
            joined = forgone if crowd + 2 < 0 else -forgone
            for i in range(n):
                payoff = stayed if actions[i] == side else joined
                values[side, i] = (decay * experience * values[side, i] + payoff) / following
        experience = following
        squares += total**2
    return squares


@numba.njit(cache=True, error_model="numpy", forceinline=True)
def _pick_by_softmax(values, inverse_temperature, actions, rng):
    """Fill in `actions`, and return the attendance."""
    attendance = 0
    for i in range(len(actions)):
        odds_against = np.exp(inverse_temperature * (values[0, i] - values[1, i]))
        actions[i] = rng.random() * (1 + odds_against) < 1
        attendance += actions[i]
    return attendance


@numba.njit(cache=True, error_model="numpy")
def attractions(values, rounds, rng, decay=0.9, forgone=0.5, inverse_temperature=2.0):
    """This is the rule of the `Tabular` learner in `plugins.py`."""
    n = values.shape[1]
    actions = np.zeros(n, np.int8)
    squares = 0
    for _ in range(rounds):
        attendance = _pick_by_softmax(values, inverse_temperature, actions, rng)
        winner = int(2 * attendance < n)
        for side in range(2):
            reward = 1.0 if side == winner else -1.0
            for i in range(n):
                share = 1.0 if actions[i] == side else forgone
                values[side, i] = decay * values[side, i] + share * reward
        squares += (2 * attendance - n) ** 2
    return squares


@numba.njit(cache=True, error_model="numpy")
def attractions_on_graph(
    values, starts, neighbors, rounds, rng, decay=0.9, forgone=0.5, inverse_temperature=2.0
):
    """The same rule is played in each neighbourhood, and the sum is over those too."""
    n = values.shape[1]
    actions = np.zeros(n, np.int8)
    winners = np.zeros(n, np.int8)
    squares = 0
    for _ in range(rounds):
        _pick_by_softmax(values, inverse_temperature, actions, rng)
        for i in range(n):
            ones = int(actions[i])
            size = 1 + starts[i + 1] - starts[i]
            for edge in range(starts[i], starts[i + 1]):
                ones += actions[neighbors[edge]]
            winners[i] = 2 * ones < size or (2 * ones == size and rng.random() < 0.5)
            squares += (2 * ones - size) ** 2
        for side in range(2):
            for i in range(n):
                reward = 1.0 if side == winners[i] else -1.0
                share = 1.0 if actions[i] == side else forgone
                values[side, i] = decay * values[side, i] + share * reward
    return squares


@numba.njit(cache=True)
def win_stay_lose_shift(n, rounds, rng, shift=0.05):
    sides, squares = (rng.random(n) < 0.5).astype(np.int8), 0
    for _ in range(rounds):
        attendance = sides.sum()
        winner = int(2 * attendance < n)
        for i in range(n):
            if sides[i] != winner and rng.random() < shift:
                sides[i] = winner
        squares += (2 * attendance - n) ** 2
    return squares


@numba.njit(cache=True)
def evolving(n, rounds, rng, prize=1.0, threshold=-4.0):
    """The trend is always side 1, which leaves the waste as it is."""
    p, score, actions, squares = rng.random(n), np.zeros(n), np.zeros(n, np.int8), 0
    for _ in range(rounds):
        attendance = 0
        for i in range(n):
            actions[i] = rng.random() < p[i]
            attendance += actions[i]
        winner = int(2 * attendance < n)
        for i in range(n):
            score[i] += (actions[i] == winner) * (prize + 1) - 1
            if score[i] < threshold:
                p[i], score[i] = rng.random(), 0.0
        squares += (2 * attendance - n) ** 2
    return squares


@numba.njit(cache=True)
def forecasters(n, rounds, rng, predictors=10, window=5):
    """It keeps each predictor's last misses, and starts with none."""
    weights = rng.uniform(-1, 1, (n, predictors, window + 1))
    misses, forecasts = np.zeros((n, predictors, window)), np.zeros((n, predictors))
    past, squares = np.floor(n * rng.random(window)), 0
    for turn in range(rounds):
        attendance = 0
        for i in range(n):
            least, forecast = np.inf, 0.0
            for s in range(predictors):
                value, error = n * weights[i, s, 0], 0.0
                for lag in range(window):
                    value += weights[i, s, lag + 1] * past[lag]
                    error += misses[i, s, lag]
                forecasts[i, s] = value
                if error <= least:
                    least, forecast = error, value
            attendance += forecast <= n // 2
        slot = turn % window
        for i in range(n):
            for s in range(predictors):
                misses[i, s, slot] = abs(attendance - forecasts[i, s])
        for lag in range(window - 1, 0, -1):
            past[lag] = past[lag - 1]
        past[0] = attendance
        squares += (2 * attendance - n) ** 2
    return squares
