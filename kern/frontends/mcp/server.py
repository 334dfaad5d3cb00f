"""The tools, and the transports that serve them."""

import json
import socket
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from importlib.resources import files
from typing import Annotated, Any

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, Tool, ToolAnnotations
from pydantic import Field

from kern.api.join import joined
from kern.api.prove import proved
from kern.frontends.mcp.answers import Answer, answer
from kern.frontends.mcp.calls import Calls
from kern.frontends.mcp.project_service import Gate, Run, Settings, Test
from kern.project.errors import UsageError
from kern.project.sources import Source
from kern.proving.contracts import Options, Progress
from kern.proving.pool import WorkerPair
from kern.verdict.claims import Report

_LOOPBACK = "127.0.0.1"
_INSTRUCTIONS = (
    "kern says what was really measured. Each result has a verdict: T holds, F fails, N nothing was "
    "established, B the evidence conflicts. Only T is a pass. Whatever is not T names its owner, which is "
    "what to fix: the code, the test, the contract, or the harness."
)
_READS_TEXT = ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
_RUNS_PROJECT_CODE = ToolAnnotations(
    read_only_hint=False, destructive_hint=True, idempotent_hint=False, open_world_hint=True
)

_SMT = "An SMT-LIB 2 script: assert the assumptions, then the negated goal, then (check-sat)."
Smt = Annotated[str, Field(description=_SMT)]
Seconds = Annotated[float | None, Field(gt=0, le=3600, description="Seconds for each claim or test.")]
Folder = Annotated[str, Field(description="The project's folder, relative to the server's root.")]


class _Server(MCPServer[None]):
    async def list_tools(self) -> list[Tool]:
        schema = json.loads(files("kern.report").joinpath("report.schema.json").read_bytes())
        # Clients give a tool's schemas to the model, so this leaves out all but the outline.
        outline = {
            "type": "object",
            "description": schema["description"],
            "required": schema["required"],
            "properties": {"verdict": schema["$defs"]["verdict"], "claims": {"type": "array"}},
        }
        tools = await super().list_tools()
        for tool in tools:
            tool.output_schema = outline
            tool.input_schema["additionalProperties"] = False
        return tools

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """The SDK would drop an unknown argument, and a caller might think that it had been obeyed."""
        if tool := self._tool_manager.get_tool(name):
            known = tool.parameters["properties"]
            if unknown := sorted(arguments.keys() - known.keys()):
                raise ToolError(f"{name} has no argument {unknown[0]!r}; it takes {', '.join(known)}")
        return await super().call_tool(name, arguments, context)


class _Tools:
    def __init__(self, settings: Settings, calls: Calls) -> None:
        self._settings, self._calls = settings, calls

    async def kern_prove_with_checker(
        self, smt: Smt, ctx: Context, timeout: Seconds = None
    ) -> CallToolResult:
        """Prove or refute an SMT-LIB contract. T comes with the steps that an independent checker
        re-derived, and F with a confirmed counterexample. Assumptions that can never hold give N."""
        return await self._on_text(proved, {"contract.smt2": smt}, timeout, ctx)

    async def kern_verify_smt(self, smt: Smt, ctx: Context, timeout: Seconds = None) -> CallToolResult:
        """The same checked verdict as kern_prove_with_checker, without the details of the proof."""
        return await self._on_text(proved, {"contract.smt2": smt}, timeout, ctx, is_brief=True)

    async def kern_verify_multi_belnap(
        self, contracts: Annotated[list[Smt], Field(min_length=1)], ctx: Context, timeout: Seconds = None
    ) -> CallToolResult:
        """Take several SMT-LIB contracts as evidence on one claim. A proof with a refutation is B, and a
        proof with an undecided contract is N."""
        named = {f"contract-{number}.smt2": text for number, text in enumerate(contracts, 1)}
        return await self._on_text(joined, named, timeout, ctx)

    async def kern_verify_python(
        self,
        python_source: Annotated[str, Field(description="A whole module. It cannot import project files.")],
        ctx: Context,
        timeout: Seconds = None,
    ) -> CallToolResult:
        """Prove or refute each annotated Python function under comments such as `# @kern:requires x >= 0`
        and `# @kern:ensures result >= x`, with `# @kern:invariant ...` for each loop. Covers int, bool,
        None, tuples, dataclasses and read-only list[int]. The module is not imported.
        Declare each exception, as in `# @kern:raises ValueError if x < 0`. A `while` must be shown to end:
        `# @kern:decreases n - i` helps, and `# @kern:diverges` waives that. F gives a failing call."""
        return await self._on_text(proved, {"source.py": python_source}, timeout, ctx)

    async def kern_test(
        self,
        ctx: Context,
        folder: Folder = ".",
        tests: Annotated[
            tuple[str, ...], Field(description="Files, folders or node ids. All, if none.")
        ] = (),
        keyword: Annotated[str | None, Field(description="An expression for pytest's -k.")] = None,
        timeout: Seconds = None,
    ) -> CallToolResult:
        """Run the project's pytest tests, and tell apart those that passed, failed, could not run, and
        could not fail. This executes the project's code."""
        return await self._on_project(Test(tests, keyword), folder, timeout, ctx)

    async def kern_gate(
        self,
        ctx: Context,
        folder: Folder = ".",
        since: Annotated[str | None, Field(description="A git reference: only what changed since.")] = None,
        timeout: Seconds = None,
    ) -> CallToolResult:
        """Every claim of the project: its proofs, tests and history, joined into one verdict. This
        executes the project's code, and records what it saw under .kern/."""
        return await self._on_project(Gate(since), folder, timeout, ctx)

    async def _on_text(
        self,
        verb: Callable[[list[Source], Options, None, int], Report],
        texts: dict[str, str],
        timeout: float | None,
        context: Context,
        is_brief: bool = False,
    ) -> CallToolResult:
        def work(pair: WorkerPair, progress: Progress) -> Answer:
            sources = [Source(text, name) for name, text in texts.items()]
            options = Options(timeout or self._settings.timeout, progress=progress, pair=pair)
            return answer(lambda: verb(sources, options, None, self._settings.memory), is_brief)

        return _result(await self._calls.on_text(work, context.report_progress))

    async def _on_project(
        self, verb: Test | Gate, folder: str, timeout: float | None, context: Context
    ) -> CallToolResult:
        request = Run(replace(self._settings, timeout=timeout or self._settings.timeout), folder, verb)
        return _result(await self._calls.on_project(request, context.report_progress))


def _result(given: Answer) -> CallToolResult:
    # A file's stray bytes are lone surrogates, which the SDK cannot send.
    sendable = json.dumps([given.text, given.report, given.place], ensure_ascii=False).encode(
        errors="replace"
    )
    text, report, place = json.loads(sendable)
    return CallToolResult(
        content=[TextContent(type="text", text=text)],
        structured_content=report,
        is_error=report is None,
        _meta={"kern/place": place} if place else None,
    )


def serve(
    settings: Settings, port: int | None, runs_project_code: bool, announce: Callable[[str], None]
) -> None:
    """Over stdio, or with `port` over HTTP. Raises `UsageError`."""
    server = _Server("kern", version=version("kern-smt"), instructions=_INSTRUCTIONS, log_level="WARNING")
    with closing(Calls(settings.memory)) as calls:
        tools = _Tools(settings, calls)
        on_text = (
            tools.kern_prove_with_checker,
            tools.kern_verify_smt,
            tools.kern_verify_multi_belnap,
            tools.kern_verify_python,
        )
        offered: list[tuple[Callable[..., Any], ToolAnnotations]] = [(each, _READS_TEXT) for each in on_text]
        if runs_project_code:
            offered += [(tools.kern_test, _RUNS_PROJECT_CODE), (tools.kern_gate, _RUNS_PROJECT_CODE)]
        for tool, annotations in offered:
            server.add_tool(tool, description=" ".join(str(tool.__doc__).split()), annotations=annotations)
        if port is None:
            server.run()
        else:
            _serve_http(server, port, announce)


def _serve_http(server: _Server, port: int, announce: Callable[[str], None]) -> None:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as problem:
        raise UsageError(f"port {port}: {problem.strerror}") from None
    with listener:
        announce(f"serving http://{_LOOPBACK}:{listener.getsockname()[1]}/mcp")
        app = server.streamable_http_app(host=_LOOPBACK)
        uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)).run([listener])
