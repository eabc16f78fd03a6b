from contextlib import ExitStack

import pytest
from conftest import Command
from upstream import Upstream, upper

pytest.register_assert_rewrite(f"{__package__}.serving")

from .serving import Server, wait_for  # noqa: E402


@pytest.fixture(scope="session")
def bare(tmp_path_factory):
    """`xiyi` with no analyzer chosen, and a cache of its own."""
    return Command(XIYI_CACHE_DIR=tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def session_upstream():
    with Upstream() as running:
        yield running


@pytest.fixture
def upstream(session_upstream):
    """The mock of a model's server, as new. It answers in capitals."""
    wait_for(lambda: session_upstream.active == 0)
    session_upstream.model = upper
    session_upstream.calls.clear()
    session_upstream.abandoned = session_upstream.most_at_once = 0
    return session_upstream


def servers(request, tmp_path_factory):
    """Gives `serve(*arguments, analyzer="tiny", **environment)`, which returns a ready `Server`.

    `analyzer` is "tiny", "default", None, or "given" to leave the models to the arguments. Each
    server must exit cleanly at the end.
    """

    def start(*arguments, analyzer="tiny", **environment):
        fixture = {"tiny": "xiyi", "default": "default_model"}.get(analyzer, "bare")
        base = request.getfixturevalue(fixture)
        command = Command(*base.model, **{**base.environment, "XIYI_API_KEY": "", **environment})
        if "XIYI_API_KEY" not in environment:
            del command.environment["XIYI_API_KEY"]
        if analyzer is None:
            arguments = (*arguments, "--no-analyzer")
        log = tmp_path_factory.mktemp("server") / "log"
        return running.enter_context(Server(command, arguments, log))

    with ExitStack() as running:
        yield start


serve = pytest.fixture(servers, name="serve")
module_serve = pytest.fixture(servers, name="module_serve", scope="module")
