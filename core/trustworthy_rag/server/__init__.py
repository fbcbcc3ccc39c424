"""The HTTP service: parses a request, calls a service, and presents the result."""
