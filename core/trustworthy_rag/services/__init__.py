"""Each thing that a user does, once. The command line, the library and the dashboard call these."""
