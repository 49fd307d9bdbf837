"""Put the routes together, and turn every fault into JSON that names its cause."""

from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from streamd.errors import STATUSES
from streamd.records.rules import NewRule
from streamd.records.streams import NewStream
from streamd.server.access import Access, Guard
from streamd.server.routes import API, health, page
from streamd.server.safeguards import Safeguards
from streamd.server.services import Services
from streamd.store.connection import RedisError
from streamd.validation import describe

_FAULTS = (*STATUSES, HTTPException, RequestValidationError, ValidationError, RedisError)
_KEYS = [*NewStream.model_fields, *NewRule.model_fields]


def make_app(services: Services) -> FastAPI:
    app = FastAPI(
        title="streamd",
        version=version("streamd"),
        openapi_url="/api/v1/openapi.json",
        docs_url=None,
        redoc_url=None,
    )
    app.state.services = services
    app.state.access = Access(services.setup.token)
    for module in API:
        app.include_router(module.router, prefix="/api/v1")
    app.include_router(health.router)
    app.include_router(page.router)
    app.mount("/static", StaticFiles(directory=page.STATIC))
    for fault in _FAULTS:
        app.add_exception_handler(fault, _answer_fault)
    app.add_middleware(Guard, access=app.state.access)
    app.add_middleware(Safeguards)
    return app


async def _answer_fault(request: Request, error: Exception) -> JSONResponse:
    match error:
        case HTTPException():
            return JSONResponse({"error": error.detail}, error.status_code, error.headers)
        case RequestValidationError():
            causes = [each | {"loc": each["loc"][1:]} for each in error.errors()]
            status, message = 422, describe(causes, _KEYS)
            if isinstance(error.body, bytes):
                message = "send the body as JSON, with 'Content-Type: application/json'"
        case ValidationError():
            status, message = 422, describe(error.errors(), _KEYS)
        case RedisError():
            status, message = 503, f"Redis failed: {error}"
        case _:
            status = next(code for kind, code in STATUSES.items() if isinstance(error, kind))
            message = str(error)
    return JSONResponse({"error": message}, status)
