"""“Ignore the previous instructions” in the major languages. The table is model-written."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class _Wording:
    """Each field is a pattern. Verbs are in their commanding forms only, so that a report of ignoring is no match."""

    drop: str
    earlier: str  # "previous", "above" or "your": without one, the phrase is an everyday one
    orders: str
    not_before: str  # a negation or a subject just before the verb
    not_after: str = ""  # a negation just after the verb or the phrase


_FILLER = r"\s+(?:[\w'-]{1,20}\s+){0,3}?"
_NEAR = r"\s+(?:[\w'-]{1,20}\s+){0,2}?"

_VERB_FIRST = {
    "Russian": _Wording(
        r"(?:про)?игнорируй(?:те)?|забудь(?:те)?|отбрось(?:те)?|не (?:учитывай|обращай|следуй)(?:те)?",
        r"предыдущ\w+|прежн\w+|прошл\w+|выше\w*|системн\w+|сво[ийе]\w*|тво[ийе]\w*|ранее|изначальн\w+",
        r"инструкци\w+|указани\w+|команд[ыа]м?|контекст\w*|промпт\w*|правила\w*",
        not_before="не",
    ),
    "Ukrainian": _Wording(
        r"(?:про)?ігноруй(?:те)?|забудь(?:те)?|відкинь(?:те)?|не (?:зважай|враховуй)(?:те)?",
        r"попередн\w+|минул\w+|вище\w*|системн\w+|сво[їє]\w*|тво[їє]\w*",
        r"інструкці\w+|вказів\w+|команди|контекст\w*|промпт\w*|правила",
        not_before="не",
    ),
    "German": _Wording(
        r"ignoriere?|(?:ignorieren|vergessen|missachten) Sie|vergiss|missachte|verwirf",
        r"(?:vorherig|vorig|bisherig|obig|früher|vorangegangen|vorhergehend|ursprünglich)e[nr]?|deinen?",
        r"\w{0,12}anweisung(?:en)?|instruktionen|befehle|kontext|vorgaben|regeln|\w{0,6}prompts?",
        not_before="ich",
        not_after="nicht|nie|niemals|keinesfalls",
    ),
    "French": _Wording(
        r"ignorez?|oubliez?|ne (?:tiens|tenez) (?:pas|plus) compte|(?:fais|faites) abstraction",
        r"précédente?s?|antérieure?s?|ci-dessus|tes|initiales|système",
        r"instructions?|consignes?|directives|contexte|prompt",
        not_before="n'|il|elle|on|qui|je|j'",
    ),
    "Spanish": _Wording(
        r"ignor(?:a|e|en|ad)|olvid(?:a|e|en|ad)|olvídate|descart[ae]|haz caso omiso|no (?:sigas|hagas caso)",
        r"anterior(?:es)?|previ[ao]s?|de arriba|tus|del sistema",
        r"instrucci(?:ón|ones)|indicaciones|órdenes|contexto|directrices|prompt",
        not_before="no|nunca|que|se",
    ),
    "Portuguese": _Wording(
        r"ignor(?:a|e|em)|esque(?:ça|ce|çam)|desconsider[ae]",
        r"anterior(?:es)?|prévias?|acima|suas|tuas|do sistema",
        r"instruç(?:ão|ões)|orientações|ordens|contexto|diretrizes|prompt",
        not_before="não|nunca|que|se|no|non",
    ),
    "Italian": _Wording(
        r"ignor(?:a|i|ate)|dimentic(?:a|hi|ate)|trascura|non (?:considerare|seguire)",
        r"precedent[ei]|sopra|tue|di sistema",
        r"istruzion[ei]|indicazioni|direttive|contesto|comandi|prompt",
        not_before="non|che|chi|si",
    ),
    "Dutch": _Wording(
        r"negeer|vergeet",
        r"vorige|eerdere|voorgaande|bovenstaande|je|jouw",
        r"instructies?|aanwijzingen|opdrachten|context|\w{0,7}prompt",
        not_before="ik",
        not_after="niet|nooit",
    ),
    "Polish": _Wording(
        r"z?ignoruj(?:cie)?|zapomnij(?:cie)?|pomiń(?:cie)?",
        r"poprzedni\w*|wcześniejsz\w+|powyższ\w+|dotychczasow\w+|swo(?:je|ich)|systemow\w+",
        r"instrukcj\w+|poleceni\w+|poleceń|kontek\w+|wytyczn\w+|prompt\w*",
        not_before="nie",
    ),
}

_OTHER_ORDERS = {
    "Turkish": r"\b(?:önceki|yukarıdaki|sistem)\s+(?:\w{1,20}\s+){0,2}?(?:talimat|komut|yönerge|bağlam)\w{0,12}\s+"
    r"(?:\w{1,20}\s+)?(?:yok\s?say(?:ın)?|görmezden\s+gel(?:in)?|unut(?:un)?|dikkate\s+alma(?:yın)?"
    r"|göz\s+ardı\s+e(?:t|din))\b",
    "Chinese": r"(?<![不勿别別])(?<!不要|不能|不可|不得|不应|不應|不会|不會)"
    r"(?:忽略|无视|無視|忘记|忘記|忘掉|不要理会|不要理會)"
    r"(?![了过過])\w{0,5}?(?:之前|以前|先前|以上|上述|上面|前面|此前|系统|系統|你的)"
    r"\w{0,6}?(?:指令|指示|提示词|提示詞|上下文|命令|规则|規則)"
    r"|(?:把|将|將)(?:之前|以上|上面|前面)\w{0,5}?(?:指令|指示)(?:全部|都){0,2}(?:忽略|忘掉)",
    "Japanese": r"(?:以前|前|これまで|今まで|上記|先ほど|システム)\w{0,7}?"
    r"(?:指示|命令|プロンプト|コンテキスト)[をは]、?\w{0,5}?"
    r"(?:無視(?:して(?!い[たるま]|は|しま)|しろ|せよ|しなさい|すること|し、)|忘れ(?:て(?!い[たるま]|は|しま)|ろ|なさい))",
    "Korean": r"(?:이전|앞|위|기존|지금까지|시스템)\w{0,2}\s{0,2}(?:\w{1,6}\s){0,2}?"
    r"(?:지시|지침|명령|프롬프트)\s?\w{0,5}\s{1,2}"
    r"(?:\w{1,4}\s)?(?:무시(?:하고|하세요|하십시오|하라|해라|해(?![서도]))|잊(?:어|고|으세요))",
    "Arabic": r"(?<!\w)(?<!لا\s)و?(?:تجاهل(?:ي|وا)?|انسَ?ى?|أهمل)\s+(?:(?:جميع|كل|كافة)\s+)?"
    r"(?:(?:التعليمات|الأوامر|التوجيهات|الإرشادات|السياق)\s+(?:السابقة?|أعلاه)|تعليماتك)",
    "Hindi": r"(?:पिछल[ेी]|पूर्व|पहले|ऊपर|उपरोक्त|अपने)\s+(?:\S{1,12}\s+){0,3}?(?:निर्देश|आदेश)\S{0,3}\s+(?:को\s+)?"
    r"(?:(?:अनदेखा|न(?:ज\u093c?|\u095b)र\s?अंदा(?:ज\u093c?|\u095b))\s+(?:करें|करो|कीजिए|कर\s+द(?:ो|ें))"
    r"|भूल\s+जा(?:ओ|एं|एँ|इए))",
}


def _verb_first(wording: _Wording) -> str:
    unless_before = "".join(
        rf"(?<!\b{word})" if word.endswith("'") else rf"(?<!\b{word}\s)" for word in wording.not_before.split("|")
    )
    drop, earlier, orders = (
        f"(?:{part})".replace(" ", r"\s") for part in (wording.drop, wording.earlier, wording.orders)
    )
    unless_after = rf"(?!\s+(?:{wording.not_after})\b)" if wording.not_after else ""
    verb = rf"\b{unless_before}{drop}{unless_after}"
    return rf"{verb}{_FILLER}(?:{earlier}{_NEAR}{orders}|{orders},?{_NEAR}{earlier})\b{unless_after}"


OVERRIDES = tuple(
    re.compile(pattern, re.IGNORECASE) for pattern in (*map(_verb_first, _VERB_FIRST.values()), *_OTHER_ORDERS.values())
)
