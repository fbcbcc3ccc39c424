"""How passages relate: which contradict each other, and which act as a coordinated group."""
