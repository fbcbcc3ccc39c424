k: 3
profile: strict
