import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """An empty current directory, so that a test can use short file names."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
