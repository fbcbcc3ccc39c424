"""The paper's experiment suite: data sets, attacks, the runner, and what is drawn from its runs."""
