import functools

import pytest

import xiyi


@pytest.fixture(scope="session")
def analyzer(tiny_settings):
    return xiyi.Analyzer(**tiny_settings)


@pytest.fixture(scope="session")
def predictor(own_settings):
    """Gives the Predictor of a kind, as `own_model` gives the command."""
    return functools.cache(lambda kind: xiyi.Predictor(**own_settings(kind)))


@pytest.fixture(scope="session")
def real(default_model):
    return xiyi.Analyzer()


@pytest.fixture(scope="session", name="command")
def the_command(request):
    return request.getfixturevalue("xiyi")
