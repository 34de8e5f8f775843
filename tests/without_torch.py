"""A plugin for an environment without torch: a test is skipped at the point where it would import the networks."""

import sys

import pytest


class NoNetworks:
    def find_spec(self, name, *_):
        if name == "sstcast.models.nets":
            pytest.skip("needs torch", allow_module_level=True)


sys.meta_path.insert(0, NoNetworks())
