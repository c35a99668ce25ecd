from unittest.mock import patch

import pytest


@pytest.fixture(autouse=True, scope="package")
def no_search_for_components():
    """Each AppTest would read the metadata of every installed package. Ours are made in code."""
    with patch("streamlit.components.v2.manifest_scanner.scan_component_manifests", list):
        yield
