import os

import pytest


@pytest.fixture(autouse=True, scope="session")
def own_settings_folder(tmp_path_factory):
    """The key that signs recordings is not to be made in the home of whoever runs the tests."""
    os.environ["XDG_CONFIG_HOME"] = os.environ["APPDATA"] = str(tmp_path_factory.mktemp("settings"))


def pytest_collection_modifyitems(items):
    """JAX starts threads, after which a process cannot safely fork, so its tests come last."""
    items.sort(key=lambda item: "jax" in getattr(item, "fixturenames", ()))
