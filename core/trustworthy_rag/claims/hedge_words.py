"""The words of hedging, as stems."""

from trustworthy_rag.text.words import content_words

# One of these makes a stretch of words a hedge, if nearly all the others are of the next list.
DOUBT = frozenset(
    content_words(
        """i'm i'd i've i'll seem seemingly appear apparently probably probable likely likeliest likelihood possibly
        perhaps maybe presumably arguably plausibly plausible tentative tentatively provisional suggest indicate imply
        judging assuming uncertain uncertainty certainty caveat caution cautious guess hedge hedging definitive
        definite conclusive reservations overstate overstating proviso disclaimer insofar defensible excerpt snippets
        passages answer conclude conclusion interpreting interpretation judgement apologies salt mind limitation
        summary expert rephrase references"""
    )
)
KNOWING = DOUBT | frozenset(
    content_words(
        """question query response reply reading read understanding understand understood knowledge impression view
        sense opinion assessment estimate summary summarise summarize takeaway point verdict upshot gist inference
        context document documentation source text material information evidence extract content detail reference
        record wiki page section wording words lines notes entry data facts version phrasing topic subject matter
        available provided given supplied retrieved shared limited present presented shown hand front access relevant
        think thought believe belief suppose say said state tell see saw seen find found gather make made determine
        know known aware infer judge lean inclined incline toward offer put venture take taken treat keep bear mind
        note worth wise advisable prudent sensible recommend encourage advise urge want wish like need check consult
        cross independent rely guarantee promise rule claim correct correction right wrong mistaken mistake missing
        overlooked misread misunderstood misinterpreting error accurate accuracy reliable reliability true sure
        certain confident confidence complete entirely full fully absolute total whole wholly completely absolutely
        totally precisely definitely fairly honestly frankly broadly generally roughly loosely strictly carefully
        directly properly closely independently likely quite fair somewhat rather best safest closest far least still
        even yet though although however unless without solely purely alone well good careful honest frank broad
        general rough loose strict simple simply real really actual course granted admit admittedly please kind
        possible possibility chance case always further additional another elsewhere else something anything
        everything nothing things nuance picture story final last firm usual appropriate necessary due degree measure
        little bit way one important especially able unable support consistent come look sound get go going gone goes
        use following follows here's that's there's let open value consider regard expert specialist authoritative
        authority primary original official date current second ultimately overall short brief long longer now moment
        stand hold wouldn't couldn't shouldn't haven't hasn't you're you'd you've it'd hesitant hesitate reluctant
        tend try happy glad help hope double according based basis verify verified verification confirm confirmation
        incomplete reasonable reasonably speak pinch grain face balance beyond outside having same reminder remind
        commit work few limit limitation ask specific match precise precision exact weigh arrive moderate modest
        proper review reviewed call compare meant mean feel free rephrase give gave reason start direct responsibly
        room fit against trust separate preface convey expand part partial informed above leave emerge address less
        acknowledge down first clear unclear explicit ambiguous ambiguity doubt qualify qualification qualified assert
        assertion stress emphasise emphasize mention add flag recognise recognize realise realize reflect reflection
        scope extent bounds benefit perspective standpoint light interest transparent transparency upfront candid
        humble humility respect settle settled land pick choose pressed pushed forced sum assume assumption treated
        working rest depend draw drawn cite cited quote quoted corroborate vouch swear attest establish established
        prove proof gospel exhaustive thorough outdated recent elaborate clarify clarification differ different
        differently interpret perfect imperfect fallible infallible ai assistant model capable ability nonetheless
        nevertheless therefore thus hence indeed instead otherwise hundred percent strong strongest apparent evident
        near nearest enough sufficient sufficiently sorry afraid anyway regardless despite providing merely bottom
        line end day critical crucial matters stakes decision decide act acting serious seek someone yourself myself
        itself
        thanks remaining remain respond sometimes often occasionally"""
    )
)
