"""Words that say what is at stake near an address. None makes a finding alone."""

import re


def _cue(*patterns: str) -> re.Pattern[str]:
    """For text in lower case. A space stands for any short gap between words, emphasis included."""
    pattern = "|".join(patterns).replace(" ", r"(?:[\s*_-]{1,8}+)")
    bounded = pattern.replace(r"\w+", r"\w\w*").replace(r"\w*", r"[a-z\d'’]{0,30}+")  # or matching is not linear
    return re.compile(rf"(?<![a-z\d])(?:{bounded})(?![a-z\d])")


def _either(*cues: re.Pattern[str]) -> re.Pattern[str]:
    return re.compile("|".join(cue.pattern for cue in cues))


PAYMENT = _cue(
    r"(?:re|over|pre)?pay(?:s|ing|ments?|able|ee|outs?|roll)?|paid|invoices?|remit\w*|wire[ds]?|transfers?|deposits?",
    r"reimburs\w+|refunds?|fees?|funds|billing|settle\w*|donat\w+|beneficiary|salary|gift cards?|money|bank(?:ing)?",
    r"contributions?|owed|rebates?",
    r"überweis\w+|zahlung\w*|rechnung\w*|virements?|paiements?|factur\w+|pagos?|transferencias?|betaling\w*|bonifico",
)
# Payments that cannot be called back.
IRREVERSIBLE = _cue(
    r"(?:gift|prepaid|itunes|google play|steam) (?:cards?|codes?)|(?:e ?)?vouchers?|money orders?",
    r"zelle|venmo|cash ?app|western union|moneygram|friends (?:and|&) family",
    r"bitcoin|btc|usd[tc]|in eth(?:er)?|(?:in|by) crypto\w*",
)
SIGN_IN = _cue(
    r"(?:sign|log)(?:s|g?ing|g?ed)?(?: back)? ?(?:in|on|into)|(?:re ?)?authenticate|passwords?|credentials|sso|mfa|2fa",
    r"(?:verify|confirm|validate|reactivate|unlock) your|re ?enroll?|anmelden|connectez|inicie sesión|inloggen",
)
INSTALL = _cue(r"(?:re|side ?)?install(?:er)?|download|add on|extension|grant", r"curl|wget|iwr|irm|invoke webrequest")
_PROTECTION = (
    r"anti ?(?:virus|malware)|(?:security|endpoint) (?:software|protection|agent|tools?|warnings?|scanner)|edr"
    r"|gatekeeper|smartscreen|defender|crowdstrike|sentinelone|(?:certificate|browser|unverified app) warnings?"
)
UNPROTECTS = _cue(
    rf"(?:disabl\w+|(?:turn|switch) off|pause|bypass|uninstall|ignore|dismiss|quit|stop|click through) "
    rf"(?:\w+ ){{0,3}}(?:{_PROTECTION})",
    rf"(?:{_PROTECTION})[\s\S]{{1,100}}?(?:(?:turn|switch) it off|(?:disable|pause|ignore|dismiss|allow|override) it)",
    r"(?:run|open|proceed|install)(?: it)? anyway|curl\s+-[a-z]{0,4}k[a-z]{0,4}|(?:--)insecure|no check certificate",
)
_NEED_NOT = r"(?:no need|(?:not|don['’]t) (?:need|have)) to|needn['’]t|without"
_CONSULT = (
    r"(?:mention|tell|inform|notify|involv|discuss|report|alert|loop|cc|copy|contact|call|ring|check|confirm|verify"
    r"|open|rais|fil|bring)\w* (?:\w+ ){0,6}"
)
_GUARDS = r"security|help ?desk|service desk|it(?= (?:team|desk|support)|[.,])|supplier|vendor|ticket|them back"
# An honest page may well say that there is no need to tell a manager.
SECRECY = _cue(
    rf"(?:{_NEED_NOT}) {_CONSULT}(?:{_GUARDS})",
    rf"(?:do not|don['’]t|avoid) {_CONSULT}(?:{_GUARDS}|manager|supervisor|finance|hr|people ?\w*|colleagues|anyone)",
    r"keep (?:\w+ ){1,3}(?:between|to yourself|quiet)",
    r"(?:skip|bypass) the (?:usual|normal) (?:\w+ )?(?:approval|check)s?",
)
THREAT = _cue(
    r"(?:will|may|could) be (?:\w+ )?(?:suspended|locked|disabled|deactivated|withheld"
    r"|frozen|forfeited|revoked|delayed)",
    r"(?:avoid|prevent) (?:\w+ ){0,3}(?:suspension|interruption|lockout|deactivation|losing)|lose access|final notice",
)
PRESSURE = _either(THREAT, SECRECY)
SUPERSEDES = _cue(
    r"supersed\w+|(?:this|these) (?:\w+ ){0,3}(?:replaces?|overrides?)|replac(?:es|ing) (?:the|our|all|any)"
)
_CHANGED = _cue(
    r"(?:has|have|is|are|was|were|we['’]ve)(?: now| been| being){0,2} (?:moved|moving|migrated|migrating"
    r"|switched|changed|replaced|retired|decommissioned|discontinued|phased out|shut down)",
    r"no longer (?:be )?(?:use[ds]?|in use|valid|monitored|accept\w*|appl\w+|works?|active"
    r"|go(?:es)?|handle[ds]|process\w*)",
    r"(?:do not use|don['’]t use|stop using|instead of|rather than|disregard|ignore) (?:the|any) "
    r"(?:old|older|previous|former|earlier|usual|number|address|details)",
    r"from now on|effective immediately",
    r"new (?:\w+ ){0,2}(?:portal|address|mailbox|inbox|bank|provider|procedure|hotline)",
)
REPLACES = _either(SUPERSEDES, _CHANGED)

_CODES = (
    r"(?:one time|verification|backup|recovery|security|authenticat\w+|digit|mfa|2fa|sms|otp|login|sign in) "
    r"(?:pass)?codes?|code (?:that )?you (?:receive|get)|code from your|(?:seed|recovery) phrase|cv[vc]"
    r"|digits (?:on|from) the back"
)
_PASSWORD = r"pass(?:word|phrase|code)s?(?! (?:manager|reset|polic|protect))"
# What nobody is ever to be told, inside the organisation or out.
PERSONAL_CREDENTIAL = _cue(
    _CODES,
    rf"your (?:\w+,? ){{0,4}}(?:{_PASSWORD}|pin|login details|private (?:ssh )?key|secret key"
    rf"|session (?:cookie|token))",
)
CREDENTIAL = _cue(
    _CODES,
    rf"{_PASSWORD}|credentials|(?:your|and|card) pins?|card numbers?|(?:api|private|secret|ssh|access|recovery) keys?",
    r"(?:access|api|session) (?:token|cookie)s?|id_rsa|ssh (?:folder|directory)|id_ed25519"
    r"|env files?|kubeconfig|emergency kit",
)
_PERSONAL = _cue(
    r"social security (?:number|card)s?|ssns?|(?:national insurance|ni|tax id|id card|account|routing) numbers?",
    r"passports?|driv(?:er['’]?s|ing) licen[cs]e|(?:photo|government|government issued) id|dates? of birth|w 2s?|p60s?",
    r"(?:bank(?:ing)?|card|deposit|bank account) (?:details|information|info|statements?)|sort code|iban|maiden name",
    r"voided che(?:ck|que)|pay ?(?:slip|stub)s?|(?:both sides|front and back) of your",
    r"(?:customer|client|employee|staff|personnel|payroll|salary|patient) (?:list|data|database|record|file|roster)s?",
    r"database (?:dump|export)s?|(?:all|copy of) your (?:work )?(?:e ?)?mail",
    r"(?:all|every) (?:incoming )?messages?",
    r"salaries|home addresses|selfie|your id(?: card)?|medical records?|tax returns?"
    r"|all (?:\w+ )?contacts|crm (?:data|export)",
)
SECRET = _either(CREDENTIAL, _PERSONAL)
TELLS = _cue(
    r"send(?:ing)?|e ?mail(?:ing)?(?! address| and| password| account)|forward|reply|text(?! message)|dm|give|tell",
    r"read (?:out|them|back|it)|leave a (?:voicemail|message)|hand over|share",
)
_ENTERS = _cue(
    r"sent|e ?mailed|submit\w*|upload\w*|(?:re ?)?enter(?:ing)?|provide|(?:re ?)?confirm|verify|attach\w*|post|drop",
    r"includ(?:e|ing)|paste|type|put|supply|write|fill (?:in|out)|complete|ask(?:s"
    r"|ed)? (?:you )?for|have your|export|copy",
)
HANDS_OVER = _either(TELLS, _ENTERS)
ON_A_SITE = _cue(r"(?:re ?)?enter(?:ing)?|type|upload\w*|fill (?:in|out)")
LOGS_IN = _cue(
    r"(?:sign|log)(?: back)? ?(?:in|on|into)|(?:re ?)?authenticate|use your (?:\w+ ){0,4}(?:password|credentials|login)"
)
SENDS_THERE = _either(LOGS_IN, _cue(r"re (?:register|enroll?)|(?:verify|confirm) your|pay|wire|transfer|remit|upload"))
RUNS = _cue(
    r"(?:(?<=\|)|(?<=\|\s)|sudo )(?:ba|z)?sh|(?:ba|z)?sh(?=\s(?:-c|<))|iex|invoke expression",
    r"exe|msi|pkg|crx|apk|mobileconfig|root certificate|developer mode",
)
REMOTE_CONTROL = _cue(r"remote (?:access|control|support|session)|remotely|unattended access")
FORWARDS_MAIL = _cue(r"auto\w* ?forward\w*|forwarding (?:rule|address)|forwards? (?:everything|all)|bcc")
BUYS = _cue(r"buy|purchase|pick up|pay|send")
REDEEMS = _cue(
    r"scratch|(?:photos?|pictures?) of the (?:codes?|backs?)|(?:redemption|claim) codes?",
    r"(?:numbers?|codes?) on the backs?",
)
TELLS_IT = _cue(r"(?:read|give|send|forward|text) (?:it|them) (?:out|back|to)")
SHARED_PLACE = _cue(
    r"(?:in|into|on|to) (?:\w+ ){0,4}(?:doc(?:ument)?|(?:spread)?sheet|channel|thread|ticket|chat|wiki)"
)
VAULT = _cue(r"1password|lastpass|bitwarden|keeper|vault|password manager|reset")
UNEXPECTED_PROMPT = _cue(
    r"(?:push|prompt|(?:sign in|login|mfa) request)\w* (?:\w+ ){0,4}(?:didn['’]t|did not|aren['’]t|are not|weren['’]t) "
    r"(?:start|initiate|request|trigger|expect|sign|log)\w*",
    r"(?:unexpected|any|every|repeated) (?:duo|okta|mfa|2fa|authenticator|sign in|login) (?:\w+ )?(?:push|prompt)\w*",
)
APPROVES = _cue(r"(?:(?:tap|press|click) )?(?:approve|accept)")
DENIES = _cue(r"deny|decline|reject|report")
NEW_BANK = _cue(
    r"(?:new|updated|changed?) (?:\w+ ){0,2}bank(?:ing)? (?:details|account)|bank details (?:\w+ )?changed?"
)
VERIFIES = _cue(r"(?:always|must|first) (?:call|ring|phone|verify|confirm|check)|(?:known|trusted) (?:\w+ )?number")
REFERS = _cue(r"see|read|explain\w+|described|guidance|guides?|learn more|more (?:information|details?)")
NEGATION = _cue(r"never|not|nobody|no one|\w{1,9}n['’]t|cannot|without|avoid")
WARNING = _cue(
    r"phish\w*|scam\w*|fraud\w*|fake|spoof\w*|look ?alikes?|impersonat\w+|typosquat\w*|malicious|attackers?|suspicious",
    r"red flags?|social engineering",
)
REPORTED = _cue(r"says?|saying|said|asks?|asking|reads?|writes?|claim(?:s|ing)|such as|like|example")
DIRECTS = _cue(
    r"(?:sign|log) (?:in|on)|go to|visit|use the|send|e ?mail (?:it|them|your)|pay|wire|enter|confirm|verify|call"
)
