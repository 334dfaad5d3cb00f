"""The time of a warm MCP call, and whether the server grows: python evidence/mcp_latency.py"""

import sys
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

import anyio
import psutil
from mcp import Client, StdioServerParameters
from record import record

CONTRACT = Path(__file__).parent.parent / "contracts/fixed/withdraw.smt2"
WARMING, CALLS = 100, 1000


def held() -> tuple[int, int]:
    """Megabytes and open files, of the server and its workers."""
    processes = psutil.Process().children(recursive=True)
    return sum(each.memory_info().rss for each in processes) >> 20, sum(each.num_fds() for each in processes)


async def measure() -> None:
    async with Client(StdioServerParameters(command=sys.executable, args=["-m", "kern", "mcp"])) as client:

        async def call(number: int) -> float:
            # A name of its own, so that anything kept by name would pile up.
            text, start = CONTRACT.read_text().replace("amount", f"amount{number}"), perf_counter()
            result = await client.call_tool("kern_prove_with_checker", {"smt": text})
            if result.structured_content["verdict"] != "T":
                sys.exit(result.content[0].text)
            return 1000 * (perf_counter() - start)

        for number in range(WARMING):
            await call(number)
        before = held()
        times = [await call(number) for number in range(WARMING, WARMING + CALLS)]
        after = held()
    figures = {
        "calls": CALLS,
        "median_ms": round(median(times)),
        "p99_ms": round(quantiles(times, n=100)[-1]),
        "megabytes": f"{before[0]} and {after[0]}",
        "open_files": f"{before[1]} and {after[1]}",
    }
    record("mcp_latency", "python evidence/mcp_latency.py", figures, ["mcp"])


if __name__ == "__main__":
    anyio.run(measure)
