import pytest
from flask import Flask

from app.server.security import install_guard

pytestmark = pytest.mark.quick


def create_client(token=None):
    server = Flask(__name__)
    install_guard(server, token)
    server.add_url_rule("/", "page", lambda: "tracks", methods=["GET", "POST"])
    return server.test_client()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8050"}, 200),
        ({"Host": "[::1]:8050"}, 200),
        ({"Host": "127.0.0.1:8050", "Origin": "http://127.0.0.1:8050"}, 200),
        ({"Host": "rebound.example:8050"}, 403),
        ({"Host": "localhost:8050", "Origin": "http://other.example"}, 403),
        ({"Host": "localhost:8050", "Origin": "http://localhost:3000"}, 403),
        ({"Host": "localhost:8050", "Origin": "null"}, 403),
        ({"Host": "localhost:8050", "Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_host_and_origin(headers, status):
    assert create_client().post("/", headers=headers).status_code == status


def test_a_token_is_asked_for_once():
    browser = create_client("secret")
    assert browser.get("/").status_code == browser.get("/?token=wrong").status_code == 403
    assert browser.get("/?token=secret", follow_redirects=True).text == "tracks"
    assert browser.post("/").text == "tracks"


def test_the_health_check_needs_no_token_and_tells_nothing():
    assert create_client("secret").get("/health").text == "ok"
