"""What any worker may send, beside the replies of its service."""

from kern.codec import Message


class Promise(Message):
    """The next reply comes within this time, or the worker may be killed."""

    seconds: float


class End(Message):
    """Follows a request's last reply."""


class Fault(Message):
    reason: str
