"""The blueprint of the routes that the page's scripts call, with its errors and its parsing."""

import json
import sqlite3

import msgspec
from flask import Blueprint, Response, request

from app.failures import report_failure
from app.storage.store import AnalysisNotFoundError
from clustering.analyses.settings import Settings
from clustering.cache import CacheMissError
from clustering.errors import InputError


def create_blueprint(name: str) -> Blueprint:
    """Return a blueprint under /api whose errors are plain text, for the page to show."""
    blueprint = Blueprint(name, __name__, url_prefix="/api")
    blueprint.register_error_handler(InputError, _handle_input_error)
    blueprint.register_error_handler(OSError, _handle_disk_error)
    blueprint.register_error_handler(sqlite3.Error, _handle_disk_error)
    blueprint.register_error_handler(CacheMissError, _handle_cache_miss)
    return blueprint


def parse_body[Payload](payload_type: type[Payload]) -> Payload:
    """Return the request's JSON body, checked against `payload_type`."""
    try:
        return msgspec.convert(request.get_json(), payload_type)
    except msgspec.ValidationError as error:
        raise InputError(f"The request is malformed: {error}. Reload the page.") from None


def parse_query_settings() -> Settings:
    try:
        return Settings(**json.loads(request.args["settings"]))
    except KeyError, TypeError, json.JSONDecodeError:
        raise InputError("The address lacks valid settings.") from None


def _handle_input_error(error: InputError) -> Response:
    status = 404 if isinstance(error, AnalysisNotFoundError) else 400
    return Response(str(error), status, mimetype="text/plain")


def _handle_disk_error(error: Exception) -> Response:
    return Response(report_failure(error), 507, mimetype="text/plain")


def _handle_cache_miss(_: CacheMissError) -> Response:
    return Response("This result is not ready. Open the analysis.", 409, mimetype="text/plain")
