from concurrent.futures import ThreadPoolExecutor

from trustworthy_rag.models.loading import loading, using


def test_apples_gpu_is_not_free_while_any_model_runs_on_it_or_loads(tmp_path):
    def is_free():
        lock = using("mps:0")
        return lock.acquire(blocking=False) and lock.release() is None

    with ThreadPoolExecutor(1) as other:
        for work, free in ((using("mps"), False), (loading(str(tmp_path)), False), (using("cuda:0"), True)):
            with work:
                assert other.submit(is_free).result() is free
