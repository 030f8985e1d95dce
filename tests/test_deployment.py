"""No Docker engine is needed: the services' own commands run here, moved to loopback."""

import json
import os
import re
import shutil
import signal
import subprocess
import tomllib
import urllib.request
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import pytest
import yaml

from clustering import pairwise
from tests.dask_cluster import BIN, find_free_port
from tests.server import wait_until

ROOT = Path(__file__).parents[1]
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def get_instruction(name):
    return json.loads(re.search(rf"^{name} [^[]*(\[.*)$", DOCKERFILE, re.MULTILINE)[1])


def test_docker_compose_accepts_the_file_and_only_loopback_is_published():
    if not (program := shutil.which("docker-compose")):
        pytest.skip("docker-compose is not on the PATH")
    command = [program, "--profile", "cluster", "config", "--format", "json"]
    config = json.loads(subprocess.run(command, cwd=ROOT, check=True, capture_output=True).stdout)
    published = {
        name: [port["host_ip"] for port in service.get("ports", [])]
        for name, service in config["services"].items()
    }
    assert published == {"dashboard": ["127.0.0.1"], "scheduler": [], "worker": []}
    assert config["networks"]["cluster"]["internal"]
    for name in ("scheduler", "worker"):
        assert list(config["services"][name]["networks"]) == ["cluster"]


def test_the_services_commands_start_and_pass_their_health_checks(tmp_path):
    ports = {default_port: str(find_free_port()) for default_port in ("8050", "8786", "8787")}
    moves = {"0.0.0.0": "127.0.0.1", "scheduler:": "127.0.0.1:", **ports}
    environment = os.environ | {"TRACKLENS_DATA_DIR": str(tmp_path), "TRACKLENS_SCHEDULER": ""}

    def localise_command(command):
        moved = [re.sub("|".join(moves), lambda match: moves[match[0]], word) for word in command]
        return [BIN / moved[0], *moved[1:]]

    def is_healthy(check):
        return subprocess.run(localise_command(check), capture_output=True).returncode == 0

    services = COMPOSE["services"]
    checks = [get_instruction("HEALTHCHECK"), services["scheduler"]["healthcheck"]["test"][1:]]
    assert not any(map(is_healthy, checks))
    commands = [
        get_instruction("CMD"),
        [*services["scheduler"]["command"], "--dashboard-address", "127.0.0.1:8787"],
        [*services["worker"]["command"], "--host", "127.0.0.1"],
    ]
    with ExitStack() as running:
        for command in commands:
            options = {"cwd": tmp_path, "env": environment, "start_new_session": True}
            process = running.enter_context(subprocess.Popen(localise_command(command), **options))
            running.callback(os.killpg, process.pid, signal.SIGKILL)
        for check in checks:
            wait_until(lambda check=check: is_healthy(check))
        with urllib.request.urlopen(f"http://127.0.0.1:{ports['8050']}/") as page:
            assert b"Tracklens" in page.read()
        assert (tmp_path / "analyses").is_dir()
        assert pairwise([[0.0], [3.0]], scheduler=f"127.0.0.1:{ports['8786']}")[0, 1] == 3


def test_each_version_floor_is_the_version_that_ci_installs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pinned = dict(re.findall(r"^([\w-]+)==(\S+)", (ROOT / "constraints.txt").read_text(), re.M))
    for text in chain(project["dependencies"], *project["optional-dependencies"].values()):
        name, floor = re.match(r"([\w-]+)[^>]*>=([\w.]+)", text).groups()
        assert pinned[name] == floor


def test_the_image_and_the_clone_use_one_python():
    assert f"FROM python:{(ROOT / '.python-version').read_text().strip()}-" in DOCKERFILE
