"""What every page stands in: the session, the sign-in, safe display, background tasks and the sidebar."""
