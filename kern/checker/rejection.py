"""How the checker says no."""


class Rejected(Exception):
    """A certificate or a model does not show what it should. The message says where and why."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Rejected(reason)
