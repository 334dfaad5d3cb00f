"""The tools, and the transports that serve them."""

import json
import socket
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import anyio
import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, Tool, ToolAnnotations
from pydantic import Field

from kern.api.join import joined
from kern.api.prove import proved
from kern.frontends.mcp import confinement
from kern.frontends.mcp.answers import Answer, answer, refusal
from kern.frontends.mcp.calls import Calls
from kern.frontends.mcp.pages import Pages
from kern.frontends.mcp.policy import Policies, Policy
from kern.frontends.mcp.project_service import Diff, Gate, Mutate, Prove, Run, Settings, Test, Verb
from kern.project.errors import UsageError
from kern.project.sources import Source
from kern.proving.contracts import Options, Progress
from kern.proving.pool import WorkerPair
from kern.verdict.claims import Report

_LOOPBACK = "127.0.0.1"
_INSTRUCTIONS = (
    "kern says what was really measured. Each result has a verdict: T holds, F fails, N nothing was "
    "established, B the evidence conflicts. Only T is a pass. Follow a result's advice. Whatever is not T "
    "names its owner, which is what to fix: the code, the test, the contract, or the harness. Loosening "
    "kern's configuration changes no verdict here."
)
_ONLY_READS = ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
# Confined code changes nothing, but may read beyond the root, so a client should not call it unasked.
_RUNS_CONFINED = ToolAnnotations(
    read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)
_RUNS_PROJECT_CODE = ToolAnnotations(
    read_only_hint=False, destructive_hint=True, idempotent_hint=False, open_world_hint=True
)

_SMT = "An SMT-LIB 2 script: assert the assumptions, then the negated goal, then (check-sat)."
Smt = Annotated[str, Field(description=_SMT)]
Seconds = Annotated[float | None, Field(gt=0, le=3600, description="Seconds for each claim or test.")]
Folder = Annotated[str, Field(description="The project's folder, relative to the server's root.")]
Tests = Annotated[tuple[str, ...], Field(description="Files, folders or node ids. All, if none.")]
Keyword = Annotated[str | None, Field(description="An expression for pytest's -k.")]
Since = Annotated[str | None, Field(description="A git reference: only what changed since.")]
_PAGE_SCHEMA = {
    "type": "object",
    "required": ["next", "text"],
    "properties": {"next": {"type": ["object", "null"]}, "text": {"type": "string"}},
}


class _Server(MCPServer[None]):
    async def list_tools(self) -> list[Tool]:
        schema = json.loads(files("kern.report").joinpath("report.schema.json").read_bytes())
        # Clients give a tool's schemas to the model, so this leaves out all but the outline.
        outline = {
            "type": "object",
            "description": schema["description"],
            "required": schema["required"],
            "properties": {
                "verdict": schema["$defs"]["verdict"],
                "advice": {"type": "array", "items": {"type": "string"}, "description": "What to do next."},
                "left_out": {"type": "object", "description": "What did not fit, and how to get it."},
                "claims": {"type": "array", "description": "The worst first."},
            },
        }
        tools = await super().list_tools()
        for tool in tools:
            tool.output_schema = _PAGE_SCHEMA if tool.name == "kern_more" else outline
            tool.input_schema["additionalProperties"] = False
        return tools

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """The SDK would drop an unknown argument, and a caller might think that it had been obeyed."""
        if tool := self._tool_manager.get_tool(name):
            known = tool.parameters["properties"]
            if unknown := sorted(arguments.keys() - known.keys()):
                raise ToolError(f"{name} has no argument {unknown[0]!r}; it takes {', '.join(known)}")
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as problem:  # The SDK keeps the text of any other exception from the caller.
            if isinstance(problem.__cause__, UsageError):
                raise ToolError(refusal(problem.__cause__).text) from None
            raise


class _Tools:
    def __init__(self, settings: Settings, policies: Policies, calls: Calls) -> None:
        self._settings, self._policies, self._calls, self._pages = settings, policies, calls, Pages()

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
        and `# @kern:ensures result >= x`. A loop may have `# @kern:invariant ...`. Covers numbers, Decimal,
        dates, strings, containers, classes and recursion. The module is not imported.
        Declare each exception, as in `# @kern:raises ValueError if x < 0`. A `while` must be shown to end:
        `# @kern:decreases n - i` helps, and `# @kern:diverges` waives that. F gives a failing call."""
        return await self._on_text(proved, {"source.py": python_source}, timeout, ctx)

    async def kern_more(
        self,
        result: Annotated[str, Field(description="As `left_out.how` gives it.")],
        line: Annotated[int, Field(ge=0, description="Line 0 has all but the claims, which follow.")] = 0,
        column: Annotated[int, Field(ge=0, description="To go on within a long line.")] = 0,
        containing: Annotated[str, Field(description="Only lines with this text, such as a name.")] = "",
    ) -> CallToolResult:
        """Read what an earlier result left out, without running anything again: a line of JSON for each
        claim, the worst first. `next` has the line and column at which the next page starts."""
        page = self._pages.page(result, line, column, containing)
        return self._result(Answer(f"next: {json.dumps(page['next'])}\n{page['text']}", page))

    async def kern_prove(
        self,
        paths: Annotated[
            tuple[str, ...],
            Field(min_length=1, description="Folders, .py and .smt2 files, relative to the server's root."),
        ],
        ctx: Context,
        timeout: Seconds = None,
    ) -> CallToolResult:
        """Prove or refute the contracts in the project's files, which may import each other. Python
        contracts are as for kern_verify_python. A function that cannot be proved is imported and run,
        confined, to find a failing call."""
        return await self._on_project(Prove(paths), timeout, ctx)

    async def kern_diff(
        self,
        ctx: Context,
        folder: Folder = ".",
        since: Annotated[str | None, Field(description="A git reference. The base commit, if none.")] = None,
        timeout: Seconds = None,
    ) -> CallToolResult:
        """What your change does, with no contracts: each function that it reaches is proved to behave as
        before (T), or comes with a call that differs, its old and new outcome and a test (F), or is undecided
        (N). Call it after a refactoring. It runs both versions, confined."""
        return await self._on_project(Diff(folder, await self._policy(folder), since), timeout, ctx)

    async def kern_test(
        self,
        ctx: Context,
        folder: Folder = ".",
        tests: Tests = (),
        keyword: Keyword = None,
        timeout: Seconds = None,
    ) -> CallToolResult:
        """Run the project's pytest tests, and tell apart those that passed, failed, could not run, and
        could not fail. This executes the project's code."""
        return await self._on_project(Test(folder, await self._policy(folder), tests, keyword), timeout, ctx)

    async def kern_mutate(
        self,
        ctx: Context,
        folder: Folder = ".",
        sources: Annotated[
            tuple[str, ...], Field(description="The files or folders to put bugs in. All the code, if none.")
        ] = (),
        since: Since = None,
        tests: Tests = (),
        keyword: Keyword = None,
        timeout: Seconds = None,
    ) -> CallToolResult:
        """Inject bugs into the code, in memory, and list those that no test or contract catches, each with
        its diff. A whole project may take minutes, so give `since` or `sources`. This executes the project's
        code."""
        verb = Mutate(folder, await self._policy(folder), tests, keyword, sources, since)
        return await self._on_project(verb, timeout, ctx)

    async def kern_gate(
        self, ctx: Context, folder: Folder = ".", since: Since = None, timeout: Seconds = None
    ) -> CallToolResult:
        """The last word on a change: the project's proofs, tests and history, and what the change took away
        from the base commit, joined into one verdict. This executes the project's code, and records what it
        saw under .kern/."""
        return await self._on_project(Gate(folder, await self._policy(folder), since), timeout, ctx)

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
            options = Options(timeout or self._settings.seconds, progress=progress, pair=pair)
            return answer(lambda: verb(sources, options, None, self._settings.megabytes), is_brief)

        return self._result(await self._calls.on_text(work, context.report_progress))

    async def _policy(self, folder: str) -> Policy:
        """Raises `UsageError`."""
        place = confinement.folder_inside(Path(self._settings.root), folder)
        return await anyio.to_thread.run_sync(self._policies.of, place)

    async def _on_project(self, verb: Verb, timeout: float | None, context: Context) -> CallToolResult:
        request = Run(replace(self._settings, timeout=timeout or self._settings.timeout), verb)
        return self._result(await self._calls.on_project(request, context.report_progress))

    def _result(self, given: Answer) -> CallToolResult:
        if given.whole:
            self._pages.keep(given.whole.result, given.whole.lines)
        # A file's stray bytes are lone surrogates, which the SDK cannot send.
        sendable = json.dumps([given.text, given.report, given.place], ensure_ascii=False)
        text, report, place = json.loads(sendable.encode(errors="replace"))
        return CallToolResult(
            content=[TextContent(type="text", text=text)],
            structured_content=report,
            is_error=report is None,
            _meta={"kern/place": place} if place else None,
        )


def serve(
    settings: Settings,
    policies: Policies,
    port: int | None,
    runs_project_code: bool,
    announce: Callable[[str], None],
) -> None:
    """Over stdio, or with `port` over HTTP. Raises `UsageError`."""
    server = _Server("kern", version=version("kern-smt"), instructions=_INSTRUCTIONS, log_level="WARNING")
    with closing(Calls(settings.megabytes)) as calls:
        tools = _Tools(settings, policies, calls)
        on_text = (
            tools.kern_prove_with_checker,
            tools.kern_verify_smt,
            tools.kern_verify_multi_belnap,
            tools.kern_verify_python,
            tools.kern_more,
        )
        offered: list[tuple[Callable[..., Any], ToolAnnotations]] = [(each, _ONLY_READS) for each in on_text]
        if runs_project_code:
            experimenting = _RUNS_PROJECT_CODE if settings.unconfined else _RUNS_CONFINED
            offered += [(each, experimenting) for each in (tools.kern_prove, tools.kern_diff)]
            offered += [
                (each, _RUNS_PROJECT_CODE) for each in (tools.kern_test, tools.kern_mutate, tools.kern_gate)
            ]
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
