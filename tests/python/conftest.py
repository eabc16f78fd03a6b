import pytest

import xiyi


@pytest.fixture(scope="session")
def analyzer(tiny_settings):
    return xiyi.Analyzer(**tiny_settings)


@pytest.fixture(scope="session")
def real(default_model):
    return xiyi.Analyzer()


@pytest.fixture(scope="session", name="command")
def the_command(request):
    return request.getfixturevalue("xiyi")
