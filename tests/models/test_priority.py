import threading

from trustworthy_rag.models import priority


def test_a_job_waits_for_a_question_and_never_for_its_own_work():
    order, started = [], threading.Event()

    def job():
        with priority.in_background(), priority.going_first():
            started.set()
            priority.give_way()
            order.append("the job's batch")

    with priority.going_first():
        thread = threading.Thread(target=job)
        thread.start()
        started.wait()
        priority.give_way()
        thread.join(0.05)
        order.append("the question")
    thread.join()
    assert order == ["the question", "the job's batch"]
