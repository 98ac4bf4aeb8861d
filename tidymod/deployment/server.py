"""`vetiver_api`, an HTTP API that predicts from a model."""

import json
from typing import Any

from tidymod.core.errors import TidymodError, redirect_warnings
from tidymod.core.validation import check_integer, check_string, import_extra, make_argument_error
from tidymod.deployment.records import RecordError, RecordReader, to_records
from tidymod.deployment.versioned_model import VetiverModel
from tidymod.dsl.generics import predict
from tidymod.dsl.pipe import verb

WARNINGS_HEADER = "X-Tidymod-Warnings"
_MAX_WARNING_COUNT, _MAX_WARNING_LENGTH = 3, 300
_RESERVED_PATHS = ("/ping", "/metadata", "/prototype", "/docs", "/redoc", "/openapi.json")
# A smaller body is predicted in the event loop, which is quicker than a switch to a thread.
_MIN_THREADED_BYTES = 20_000


class _PredictionHandler:
    """Answers the requests to the prediction path."""

    def __init__(self, model: VetiverModel, max_body_bytes: int, options: dict[str, Any]) -> None:
        self.response_type = import_extra("fastapi", "deploy").Response
        self.run_in_thread = import_extra("fastapi.concurrency", "deploy").run_in_threadpool
        self.model, self.max_body_bytes, self.options = model.model, max_body_bytes, options
        self.reader = RecordReader(model.inputs)
        predict(self.model, self.reader.read_frame(b"[]"), **options)  # invalid options fail at startup

    async def handle_request(self, request: Any) -> Any:
        body = bytearray()
        while True:
            message = await request.receive()  # a disconnection has neither of the keys
            body += message.get("body", b"")
            if len(body) > self.max_body_bytes:
                detail = f"The body exceeds the limit of {self.max_body_bytes:,} bytes. Send fewer rows."
                return self._make_response({"detail": detail}, 413)
            if not message.get("more_body"):
                break
        if len(body) < _MIN_THREADED_BYTES:
            return self._predict_body(bytes(body))
        return await self.run_in_thread(self._predict_body, bytes(body))

    def _predict_body(self, body: bytes) -> Any:
        messages: list[str] = []
        try:
            with redirect_warnings(messages.append):
                predictions = predict(self.model, self.reader.read_frame(body), **self.options)
        except RecordError as error:
            content = {"detail": str(error), "row": error.row, "field": error.field}
            return self._make_response(content, 400 if error.row is None else 422)
        except TidymodError as error:
            return self._make_response({"detail": str(error), "row": None, "field": None}, 422)
        response = self._make_response(to_records(predictions), 200)
        if messages:
            shortened = [message[:_MAX_WARNING_LENGTH] for message in messages[:_MAX_WARNING_COUNT]]
            response.headers[WARNINGS_HEADER] = json.dumps(shortened).replace("\x7f", "\\u007f")
        return response

    def _make_response(self, content: Any, status_code: int) -> Any:
        return self.response_type(json.dumps(content), status_code, media_type="application/json")


@verb(VetiverModel)
def vetiver_api(
    vetiver_model: VetiverModel, path: str = "/predict", *, max_body_bytes: int = 10_000_000, **options: Any
) -> Any:
    """Create a FastAPI application that predicts from a model.

    A POST to `path` takes a JSON list with one object for each row, and returns the predictions in the same
    form. `/ping`, `/metadata` and `/prototype` describe the model, and `/docs` shows the OpenAPI page. The
    command `tidymod serve model.tidymod` runs this application. It has no authentication.

    Parameters
    ----------
    vetiver_model : VetiverModel
        The result of `vetiver_model` or `vetiver_pin_read`.
    path : str, default "/predict"
        The path of the prediction endpoint.
    max_body_bytes : int, default 10000000
        The largest request body. A larger one gets the status 413.
    **options
        Arguments of `predict`, such as `type="prob"`.

    Returns
    -------
    fastapi.FastAPI
        The application, to which you can add routes and middleware. `uvicorn.run(app)` serves it.

    See Also
    --------
    vetiver_endpoint, vetiver_write_docker

    Notes
    -----
    Dates and times are ISO 8601 text, and a missing value is null or, as R sends it, "NA". Other fields
    are ignored. An invalid body gets the status 400 or 422, with `detail`, `row` and `field`. Warnings, such
    as one for a new level, are a JSON list in the response header X-Tidymod-Warnings.

    Examples
    --------
    >>> from fastapi.testclient import TestClient
    >>> fitted = workflow("mpg ~ wt", linear_reg()) >> fit(load_data("mtcars"))
    >>> client = TestClient(fitted >> vetiver_model("cars") >> vetiver_api())
    >>> client.post("/predict", json=[{"wt": "heavy"}]).json()["detail"]
    "Row 0, field 'wt' must be a finite number or null, not 'heavy'."
    """
    fastapi = import_extra("fastapi", "deploy")
    if not check_string("path", path).startswith("/") or path in _RESERVED_PATHS:
        raise make_argument_error("path", 'an unused path that starts with "/"', path)
    handler = _PredictionHandler(vetiver_model, check_integer("max_body_bytes", max_body_bytes, 1), options)
    app = fastapi.FastAPI(title=vetiver_model.model_name, version=vetiver_model.version or "unversioned")
    body_schema = {"application/json": {"schema": handler.reader.get_json_schema()}}
    prototype = {
        field.name: {"type": field.type, "levels": field.levels, "time_zone": field.time_zone}
        for field in vetiver_model.inputs
    }

    @app.post(path, openapi_extra={"requestBody": {"required": True, "content": body_schema}})
    async def predict_records(request: fastapi.Request) -> Any:  # type: ignore[name-defined]
        """Return one record of predictions for each record of the body."""
        return await handler.handle_request(request)

    @app.get("/ping")
    async def get_status() -> dict[str, str]:
        """Report that the server is running."""
        return {"status": "online"}

    @app.get("/metadata")
    async def get_metadata() -> dict[str, Any]:
        """Return the model's name, version, metrics and library versions."""
        return vetiver_model.metadata

    @app.get("/prototype")
    async def get_prototype() -> dict[str, Any]:
        """Return the type and the levels of each input field."""
        return prototype

    return app
