"""Keeps other web sites, and other computers, away from the user's tracks."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from flask import Flask, Response, redirect, request
from werkzeug.wrappers import Response as BaseResponse

from app.ui.street_map import TILES

# Differs after each start, so that an open page knows to load itself again.
START = secrets.token_hex(8)
COOKIE = "tracklens_token"
# Dash and AG Grid need inline and evaluated script. The only outside host is the street map's.
POLICY = (
    "default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; frame-ancestors 'none'; "
    f"img-src 'self' data: blob: {urlsplit(TILES).scheme}://{urlsplit(TILES).netloc}"
)


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def install_guard(server: Flask, token: str | None) -> None:
    """With no token, only a loopback Host is served, which defeats DNS rebinding."""

    def refuse(reason: str) -> Response:
        return Response(reason, 403, mimetype="text/plain")

    def matches(candidate: str) -> bool:
        return secrets.compare_digest(candidate.encode(), (token or "").encode())

    def check() -> BaseResponse | None:
        if token is None and not is_loopback(urlsplit(f"//{request.host}").hostname or ""):
            return refuse("Tracklens answers only at localhost.")
        origin = request.headers.get("Origin")
        foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        opens_page = request.headers.get("Sec-Fetch-Dest") == "document" and request.method == "GET"
        if (origin and origin.partition("://")[2] != request.host) or (foreign and not opens_page):
            return refuse("Tracklens does not answer other web sites.")
        if request.path == "/health":  # For a container's check, which has no token.
            return Response("ok", mimetype="text/plain", headers={"X-Started": START})
        if token is None or matches(request.cookies.get(COOKIE, "")):
            return None
        if not matches(request.args.get("token", "")):
            return refuse("Open the address, with its token, that Tracklens printed at its start.")
        response = redirect("/" + request.path.lstrip("/\\"))
        response.set_cookie(COOKIE, token, httponly=True, samesite="Lax")
        return response

    def add_headers(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = POLICY
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        return response

    server.before_request(check)
    server.after_request(add_headers)
