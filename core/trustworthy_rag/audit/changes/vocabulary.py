"""English wordings that say the same, and the small words that set a statement's force. Model-written."""


def _groups(table: str) -> list[list[str]]:
    return [[entry.strip() for entry in row.split(",")] for row in table.replace("\n", ";").split(";") if row.strip()]


# Each group reads as its first entry. Only wordings that are interchangeable nearly everywhere belong here.
_SAME = """
must, shall, have to, has to, need to, needs to, is required to, are required to, is obliged to, are obliged to
should, ought to; may, can, might, could, is able to, are able to, is allowed to, are allowed to, is permitted to
may, are permitted to; must not, cannot, can not, is unable to, are unable to, is not able to, are not able to
must not, is not allowed to, are not allowed to, is not permitted to, are not permitted to
optional, not required, not needed, not necessary, not mandatory, unnecessary; optional, need not
optional, do not have to, does not have to, do not need to, does not need to
all except, all but; optional, is not required to, are not required to
not, do not, does not; not allow, forbid, prohibit, disallow; not allowed, forbidden, prohibited, not permitted, banned
all, every, each; always, at all times; often, frequently; sometimes, occasionally, at times; rarely, seldom
usually, typically, normally, generally, commonly, in general; perhaps, maybe, possibly; only, solely, exclusively
if, in the event that, provided that, as long as; when, whenever; until, till; except, apart from, other than
before, prior to; after, subsequent to; to, in order to, so as to; because, due to the fact that; due to, because of
due to, owing to; about, approximately, roughly, regarding, concerning, with regard to, with respect to
at least, no fewer than, no less than, a minimum of; at most, no more than, a maximum of; less, fewer; on, upon
like, such as, for example, for instance, e.g; that is, i.e; and, as well as, &; while, whilst; among, amongst
although, though, even though; toward, towards; via, by means of; whether, whether or not; etc, and so on
many, a lot of, lots of, numerous; several, a number of, multiple; now, currently, at present; instead of, rather than
ensure, make sure, make certain; ensures, makes sure; ensuring, making sure; use, utilize, make use of
uses, utilizes; used, utilized; using, utilizing; allow, permit; allows, permits; allowed, permitted; start, begin
starts, begins; buy, purchase; help, assist; get, obtain; show, display; shows, displays; need, require
needs, requires; needed, required, necessary, mandatory; choose, select, pick; try, attempt; big, large
extra, additional; enough, sufficient; main, primary; whole, entire; quickly, rapidly; immediately, at once, right away
check, verify; perform, carry out; delete, remove; deleted, removed; enable, turn on; disable, turn off; email, e mail
%, percent, per cent; $, usd, dollar, dollars; €, eur, euro, euros; £, gbp; versus, vs
second, seconds, sec, secs; minute, minutes, min, mins; hour, hours, hr, hrs; day, days; week, weeks; month, months
year, years; ms, millisecond, milliseconds; kb, kilobyte, kilobytes; mb, megabyte, megabytes; gb, gigabyte, gigabytes
tb, terabyte, terabytes; bit, bits; byte, bytes; mg, milligram, milligrams; g, gram, grams; kg, kilogram, kilograms
km, kilometer, kilometers, kilometre, kilometres; meter, meters, metre, metres; mile, miles; am, a.m; pm, p.m
hard, difficult
ml, milliliter, milliliters, millilitre, millilitres; gray, grey; program, programme; aluminum, aluminium
"""
# These join sentences or lend emphasis, and claim nothing.
_EMPTY = """a, an, the, that, which, however, that said, nevertheless, nonetheless, but, also, additionally,
in addition, furthermore, moreover, therefore, thus, hence, consequently, as a result, please, note that, please note,
keep in mind, it is important to note, simply, basically, actually, really, very, of course, in fact, indeed"""

SAME: dict[tuple[str, ...], tuple[str, ...]] = {
    tuple(entry.split()): tuple(group[0].split()) for group in _groups(_SAME) for entry in group
} | {tuple(entry.split()): () for entry in _EMPTY.split(",")}

# The same words after `SAME` has been applied, by what they do to a statement.
_FORCE = """
not, no, never, none, nor, neither, nothing, nobody, without, non, avoid
must, needed; should, recommended, advisable, encouraged, advised, suggested; may, optional, optionally
all, always, any
sometimes, rarely, usually, often, perhaps, probably, mostly, some, most, few, partly, partially, ideally, preferably, \
allegedly, reportedly, supposedly, arguably, likely, unlikely, hardly, barely, almost, possible, feasible, practical, \
convenient, consider, try, aim, strive
unless, except, excluding, only, until
if, when
"""
NEGATION, DUTY, ADVICE, LEAVE, UNIVERSAL, HEDGE, EXCEPTION, CONDITION = map(frozenset, _groups(_FORCE))
FORCE = NEGATION | DUTY | ADVICE | LEAVE | UNIVERSAL | HEDGE | EXCEPTION | CONDITION

OPPOSITES = frozenset(
    frozenset(pair)
    for pair in _groups("""and, or; before, after; above, below; over, under; more, less; least, most; minimum, maximum
    on, off; true, false; yes, no; allow, deny; allow, block; allowed, denied; allowed, blocked; accept, reject
    enable, disable; enabled, disabled; include, exclude; included, excluded; increase, decrease; public, private
    internal, external; inbound, outbound; client, server; encrypt, decrypt; high, low; higher, lower; first, last
    longer, shorter; strong, weak; open, closed; inside, outside; read, write; <, >; ≤, ≥; to, from; left, right""")
)
NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "non", "dis", "de", "a")

MONTHS = _groups("january, february, march, april, may, june, july, august, september, october, november, december")[0]
