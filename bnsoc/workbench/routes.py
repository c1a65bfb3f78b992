"""The page's files, and the calls that it makes."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import ValidationError, validate_call
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from bnsoc.bayes.relevance import descendants
from bnsoc.core.errors import BnsocError
from bnsoc.files.editing.cpt import RowKey
from bnsoc.files.editing.saving import Conflict, ConflictError
from bnsoc.workbench.deciding import Decider
from bnsoc.workbench.model_view import ModelView, relative
from bnsoc.workbench.session import Session
from bnsoc.workbench.table_view import table_view

STATIC = Path(__file__).parent / "static"
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


class Calls:
    """Each takes the keys of a request's JSON, and gives those of the answer."""

    def __init__(self, session: Session, decider: Decider | None) -> None:
        self.session, self.view = session, ModelView(session)
        calls: list[Callable[..., Any]] = [self.model, self.edit, self.undo, self.redo, self.save, self.reload]
        calls += [self.watch, self.table, self.candidates, self.view.ask, self.view.scenarios]
        self.by_name = {call.__name__: validate_call(call) for call in calls}
        if decider:
            self.by_name["decision"] = validate_call(decider.answer)

    def _after(self, action: Callable[[], str]) -> dict[str, Any]:
        with self.session.lock:
            return {"remark": action(), **self.view.model()}

    def model(self) -> dict[str, Any]:
        return self._after(str)

    def edit(self, name: str, parameters: dict[str, Any], merge: str | None = None) -> dict[str, Any]:
        return self._after(lambda: self.session.edit(name, parameters, merge))

    def undo(self) -> dict[str, Any]:
        return self._after(self.session.undo)

    def redo(self) -> dict[str, Any]:
        return self._after(self.session.redo)

    def save(self, overwrite: tuple[Conflict, ...] = ()) -> dict[str, Any]:
        return self._after(lambda: self.session.save(overwrite))

    def reload(self) -> dict[str, Any]:
        return self._after(self.session.reload)

    def watch(self) -> dict[str, Any]:
        session = self.session
        with session.lock:
            try:
                found: dict[str, Any] = {"changed": [relative(session, path) for path in session.watch()]}
            except BnsocError as error:
                found = {"error": str(error)}
            return found | {"revision": session.revision, "reloaded": session.reloaded_at == session.revision}

    def table(
        self, node: str, filter: tuple[tuple[str, str], ...] = (), start: int = 0, show: RowKey | None = None
    ) -> dict[str, Any]:
        return table_view(self.session.version, node, dict(filter), start, show)

    def candidates(self, node: str) -> list[str]:
        """The nodes that could become its parents."""
        network = self.session.version.network.checked.network
        (node,) = network.node_names(node)
        ruled_out = descendants(network.nodes, node).union(network.nodes[node].parents)
        return [name for name in network.nodes if name not in ruled_out]

    def answer(self, name: str, body: bytes) -> Response:
        if name not in self.by_name:
            return JSONResponse({"error": "there is no such call"}, 404)
        try:
            arguments = json.loads(body)
        except (ValueError, RecursionError):
            arguments = None
        if not isinstance(arguments, dict):
            return JSONResponse({"error": "expected a JSON object"}, 400)
        try:
            return Response(json.dumps(self.by_name[name](**arguments), allow_nan=False), media_type="application/json")
        except ConflictError as error:
            return JSONResponse({"error": str(error), "conflicts": error.conflicts}, 409)
        except (BnsocError, ValidationError, OSError) as error:
            return Response(json.dumps({"error": str(error)}), 400, media_type="application/json")


def application(token: str, calls: Calls) -> Starlette:
    files = {path.name: path for path in STATIC.iterdir() if path.suffix in _TYPES}

    def file(request: Request) -> Response:
        path = files.get(request.path_params.get("name", "index.html"))
        return Response(path.read_bytes(), media_type=_TYPES[path.suffix]) if path else Response("Not Found", 404)

    async def call(request: Request) -> Response:
        return await run_in_threadpool(calls.answer, request.path_params["name"], await request.body())

    def failure(_: Request, error: Exception) -> Response:
        return JSONResponse({"error": f"bnsoc failed ({type(error).__name__}); the terminal has the details"}, 500)

    routes = [
        Route(f"/{token}/", file),
        Route(f"/{token}/{{name}}", file),
        Route(f"/{token}/api/{{name}}", call, methods=["POST"]),
    ]
    return Starlette(routes=routes, exception_handlers={Exception: failure})
