"""Reading a git checkout's history, without trusting the checkout."""
