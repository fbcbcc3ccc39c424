"""The method of Giri et al. (ICSEA 2026), as the baseline. Every threshold and weight in this folder is theirs."""
