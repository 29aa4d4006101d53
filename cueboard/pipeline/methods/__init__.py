"""The ways to get from a segment's signals to its answer, one object to a method."""

from cueboard.pipeline.methods.baselines import Baseline
from cueboard.pipeline.methods.full import Full
from cueboard.pipeline.methods.method import Method
from cueboard.pipeline.methods.paper import Paper
from cueboard.pipeline.methods.quick import Quick

METHODS: dict[str, Method] = {
    method.name: method
    for method in (Full(), Quick(), Paper(), Baseline("direct"), Baseline("cot", reasoned=True))
}
RUN_ROLES = tuple(dict.fromkeys(role for method in METHODS.values() for role in method.roles))
