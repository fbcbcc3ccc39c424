import threading

from trustworthy_rag.models import priority


def test_a_job_waits_for_a_question_and_never_for_its_own_work():
    order, started = [], threading.Event()

    def job():
        with priority.background(), priority.foreground():
            started.set()
            priority.yield_to_foreground()
            order.append("the job's batch")

    with priority.foreground():
        thread = threading.Thread(target=job)
        thread.start()
        started.wait()
        priority.yield_to_foreground()
        thread.join(0.05)
        order.append("the question")
    thread.join()
    assert order == ["the question", "the job's batch"]
