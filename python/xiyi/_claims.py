"""What a yes to a field's question affirms. The field's type already says that it is one yes-or-no
question, so this needs no model, as a description in free wording would.
"""

import re

_BRACKET = r"[(（][^()（）]*[)）]"
_CLAUSE = re.compile(rf"(?:{_BRACKET}|(?!\.(?:\s|$))[^,;!?:\n，；！？：。])+")
_NOTE = re.compile(rf"{_BRACKET}$")
# 需不需要 and 有没有 keep their second verb.
_WHETHER = re.compile(
    r"(?<![还還])是否(?:[为為是]|属于|屬於)?|是不是|有[无無]|[能可]否|有[没沒](?=有)|([^\0-\x7f])不(?=\1)"
    r"|\bwhether\b(?: or not\b)?|\b(?:check|determine|detect|tell(?: me)?|say|see|find out) if\b",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    r"^(?:is|are|was|were|does|did|has|should|will|(?:do|have)(?= the)) |[吗嗎]$", re.IGNORECASE
)
_COPULA = re.compile(
    r"是|^(?:is|are|was|were) (?:this|it|these|the \w+)\b(?: (?:text|document|passage|sentence"
    r"|paragraph|article|message|input|content|conversation|transcript|review|comment|email|post"
    r"|note|file|line)s?\b)?",
    re.IGNORECASE,
)
_ENDING = re.compile(r"(?:\bor not|[与與]否|[吗嗎呢])$", re.IGNORECASE)


def claim_of(question: str) -> str:
    """投诉 for 客户是否投诉. Words that ask nothing, such as is_spam, are their own claim."""
    for written in _CLAUSE.findall(question):
        clause = _NOTE.sub("", written.strip()).rstrip()
        whether = _WHETHER.search(clause)
        if whether or _QUESTION.search(clause):
            opening = whether or _COPULA.search(clause)
            if claim := _ENDING.sub("", clause[opening.end() if opening else 0 :]).strip():
                return claim
    return question
