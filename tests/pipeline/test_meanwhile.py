from threading import Event

import pytest

from trustworthy_rag import progress
from trustworthy_rag.errors import TrustworthyRagError
from trustworthy_rag.pipeline.meanwhile import meanwhile


def test_the_work_runs_beside_the_block_and_reports_to_its_listener():
    steps, begun = [], Event()

    def work():
        progress.report("Checking")
        return begun.wait(30)

    with progress.listening(steps.append), meanwhile(work) as result:
        begun.set()
        assert result.result() is True
    assert [step.label for step in steps] == ["Checking"]


def test_the_work_stops_when_the_block_fails():
    def endless():
        while True:
            progress.report("Checking")

    with pytest.raises(KeyboardInterrupt), meanwhile(endless) as result:
        raise KeyboardInterrupt
    assert isinstance(result.exception(), TrustworthyRagError)
