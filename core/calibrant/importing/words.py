"""What the name of a column or a file says. Each constant is a pattern of whole words."""

import re

from calibrant.names import fold

OUTPUT = r"answer|response|output|summary|completion|reply|generation|prediction|translation"
INPUT = r"question|prompt|input|query|context|instruction|article|document|post|title"
REFERENCE = r"reference|expected|gold|truth|target"
LABEL = r"label|rating|score|verdict|grade|annotation|judge?ment|winner|correct$|correctness"
ANNOTATOR = r"annotator|rater|labell?er|worker|coder|grader|assessor"
PERSON = rf"{ANNOTATOR}|reviewer|human|expert"
"""A reviewer may as well be the author of the text, so only the cells can confirm these."""
REMARK = r"reason(ing)?|comment|explanation|rationale|justification|note|feedback"
ID = r"u?u?id"
MAKER = r"model|system|variant"
"""What wrote the output. Two that wrote the same text are still two rows."""
METADATA = (
    rf"{ID}|{MAKER}|topic|category|source|split|lang(uage)?|date|time(stamp)?|version|type|domain|url|column|"
    r"index|turn|round|run|seed|batch|year|month|day|age|country|region|channel|length|count|number|token|"
    r"seconds|duration|latency|cost|price|confidence|temperature|status|error|method|at$"
)
MODEL = (
    r"(chat)?gpt\w*|o[134](?= mini| pro| preview|$)|claude|sonnet|opus|haiku|gemini|gemma\w*|\w*llama\w*|"
    r"mi[sx]tral\w*|qwen\w*|deepseek\w*|phi ?\d\w*|grok\w*|command r|prometheus\w*|smollm\w*|openai|anthropic|"
    r"llm|judge|\d+b"
)
CRITERION = (
    r"\w{3,}(ness|ity|ncy|acy|ence|ance|ful|less|ive|ous|able|ible|ical|ual|ent|ant|ated|ted|ded|sed|sion|tion|ing)|"
    r"is|has|was|are|does|not|ok|good|bad|pass(ed)?|fail(ed)?|(in)?correct|right|wrong|true|(un)?safe(ty)?|toxic|"
    r"spam|hate|harm|bias|rude|polite|clear|concise|complete|accurate|appropriate|valid|honest|natural|formal|tone|"
    r"style|format|grammar|overall|star|flag(ged)?|fault|flaw|issue|risk|empathy|novelty|depth|detail|logic|humou?r|"
    r"coverage|recall|match|refusal|success|solved|resolved|result|outcome|class|fact|pii|urgent|difficulty|level"
)
"""What is asked about a row, as opposed to who was asked."""


def spaced(name: str) -> str:
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])|_|-", " ", name))


def has_word(name: str, words: str) -> bool:
    return bool(re.search(rf"\b({words})s?\d*\b", spaced(name)))


def is_word(name: str, words: str) -> bool:
    """As in "Rater", "rater_id" and "Rater name"."""
    return bool(re.fullmatch(rf"({words})( ?(id|name))?", spaced(name)))


def unnumbered(name: str) -> str:
    return name.rstrip("0123456789").rstrip(" _#-") or name


def names_model(name: str) -> bool:
    return has_word(name, MODEL) and not has_word(name, rf"{ANNOTATOR}|human|people")


def may_name_person(name: str) -> bool:
    """No list holds everyone's name, so this takes any short name that says nothing else."""
    if has_word(name, PERSON):
        return not has_word(name, f"{REMARK}|{METADATA}")
    says_more = has_word(name, f"{CRITERION}|{LABEL}|{METADATA}|{REMARK}|{INPUT}|{OUTPUT}|{REFERENCE}")
    return not says_more and "?" not in name and 0 < len(spaced(name).split()) <= 3
