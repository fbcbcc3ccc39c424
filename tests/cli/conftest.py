import json
from types import SimpleNamespace

import pytest

from trustworthy_rag.cli.main import main


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err, json=lambda: json.loads(out))

    return run
