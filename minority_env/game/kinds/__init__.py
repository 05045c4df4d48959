"""The kinds of game. Each has a folder, whose `kind.py` is the place to start reading."""

from minority_env.game.graphs import Graph
from minority_env.game.kinds.graph.kind import OnGraph
from minority_env.game.kinds.kind import Kind
from minority_env.game.kinds.market.kind import InMarket
from minority_env.game.kinds.market.settings import Market
from minority_env.game.kinds.resources.kind import WithResources
from minority_env.game.kinds.two_sided.kind import TwoSided


def kind_for(
    *, resources: int | tuple[int, ...] | None, graph: Graph | None, market: Market | None
) -> Kind:
    """Return the kind of game that these settings make."""
    if market is not None:
        return InMarket()
    if graph is not None:
        return OnGraph()
    if resources is not None:
        return WithResources()
    return TwoSided()
