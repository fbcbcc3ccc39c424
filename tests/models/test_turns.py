import threading

from trustworthy_rag.models import turns


def test_a_job_waits_for_a_question_and_never_for_its_own_work():
    order, started = [], threading.Event()

    def job():
        with turns.in_background(), turns.going_first():
            started.set()
            turns.give_way()
            order.append("the job's batch")

    with turns.going_first():
        thread = threading.Thread(target=job)
        thread.start()
        started.wait()
        turns.give_way()
        thread.join(0.05)
        order.append("the question")
    thread.join()
    assert order == ["the question", "the job's batch"]
