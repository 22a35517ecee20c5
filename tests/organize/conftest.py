import pytest

from dshmem_core.testing import ScriptedModel


@pytest.fixture
def model():
    """A model with no replies yet, for the test to add."""
    return ScriptedModel()
