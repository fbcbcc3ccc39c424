"""Importing this does the slow part of the first page, which the command starts while the browser is loading.

The dashboard's script imports it before anything else, and so waits on one lock. Two threads that imported numpy and
pandas side by side could each be handed a module that is half made.
"""

import trustworthy_rag.services.questions  # noqa: F401
from trustworthy_rag.ingest.worker.process import start_early
from trustworthy_rag.reports import markup

start_early()
markup.part("line", "")  # compiles the templates
