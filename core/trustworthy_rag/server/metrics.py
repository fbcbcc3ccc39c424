"""Prometheus metrics. Each label has a few fixed values, so no caller can add a series or a word of text."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from trustworthy_rag.server.work_queue import WorkQueue

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    def __init__(self, queue: WorkQueue) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)

        def counter(name: str, summary: str, *labels: str) -> Counter:
            return Counter(f"trustworthy_rag_{name}", summary, labels, registry=self.registry)

        self.requests = counter("requests", "Requests answered.", "route", "status")
        self.passages = counter("passages", "Passages that /v1/screen examined.", "outcome")
        self.answers = counter("answers", "Answers that /v1/check and /v1/ask judged.", "verdict")
        self.seconds = Histogram(
            "trustworthy_rag_request_seconds", "Time to a reply.", ["route"], buckets=_SECONDS, registry=self.registry
        )
        pending = Gauge("trustworthy_rag_pending_requests", "Running or waiting.", registry=self.registry)
        pending.set_function(lambda: queue.pending)
