"""The options of a script whose answers another model may judge."""

import argparse

from cueboard.pipeline.config import Options


def parse_with_judge(
    parser: argparse.ArgumentParser,
) -> tuple[argparse.Namespace, Options, Options]:
    """With the settings of the model that answers, and of its judge, which by default is itself."""
    for option in ("--model", "--server", "--judge-model", "--judge-server"):
        parser.add_argument(option)
    given = parser.parse_args()
    own = Options(model=given.model, server=given.server)
    judging = Options(model=given.judge_model, server=given.judge_server)
    return given, own, judging if any(judging.values()) else own
