"""Terms refer to each other, so only the collector frees them. Left to itself it would run in vain."""

import gc
import sys

_blocks_in_use = 0


def tidy() -> None:
    """For when a piece of work has just been dropped, and what is still alive is little."""
    global _blocks_in_use
    if sys.getallocatedblocks() > _blocks_in_use * 5 // 4:
        gc.collect()
        _blocks_in_use = sys.getallocatedblocks()
