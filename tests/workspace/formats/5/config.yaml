k: 3
keep_audits: 3
profile: strict
