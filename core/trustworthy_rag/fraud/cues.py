"""The few words that the rules look for near an address. Whether a page reads like fraud is the tagger's to say."""

import re


def _words(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b".replace(" ", r"\s{1,8}+"), re.IGNORECASE)


PAYMENT = _words(
    r"(?:re|over|pre)?pay(?:s|ing|ments?|able|ee|outs?|roll)?|paid|invoices?|remit\w*|wire[ds]?|transfers?|deposits?",
    r"reimburs\w+|refunds?|fees?|funds|billing|settle\w*|donat\w+|beneficiary|salary|money|bank(?:ing)?|owed",
    r"überweis\w+|zahlung\w*|rechnung\w*|virements?|paiements?|factur\w+|pagos?|transferencias?|betaling\w*|bonifico",
)
SIGN_IN = _words(r"(?:sign|log)(?:s|g?ing)?[\s-]?(?:in|on|into)|(?:re-?)?authenticate|passwords?|credentials")
REPLACES = _words(
    r"supersed\w+|replac(?:es|ed|ing)|overrides|no longer|instead of|from now on|effective immediately",
    r"moved|migrated|switched|changed|retired|discontinued",
)
WARNING = _words(r"phish\w*|scam\w*|fraud\w*|fake|spoof\w*|look-?alikes?|impersonat\w+|typosquat\w*|attackers?")
