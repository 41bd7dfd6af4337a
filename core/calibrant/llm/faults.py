"""The one table of providers' errors: what each concerns, and its remedy.

Providers agree on little, not even the status, so errors are told apart by what their bodies say. To teach Calibrant
a new one, add its words to a rule or add a rule, and add its body to `tests/llm/vendors.py`.
"""

import re
from collections.abc import Container
from enum import Enum, auto
from typing import NamedTuple

from calibrant.llm.complaints import Complaint, complaint_in


class Concern(Enum):
    ROW = auto()
    """That row fails, and the others go on."""
    MOMENT = auto()
    """The call is sent again after a wait."""
    FORM = auto()
    """The request is sent in another form, where `settings.py` has one. Otherwise the judge stops."""
    ACCOUNT = auto()
    """The judge stops."""


class Trouble(Enum):
    """Those that the code tells apart within a concern."""

    RATE_LIMIT = auto()
    TIME_OUT = auto()
    SERVER = auto()
    UNREACHABLE = auto()
    KEY = auto()
    TOO_LONG = auto()
    FILTERED = auto()
    GENERATION = auto()
    NO_ROOM = auto()
    MAX_TOKENS = auto()
    TOKENS_NAME = auto()
    TEMPERATURE = auto()
    LOGPROBS = auto()
    SYSTEM_ROLE = auto()
    CACHE_MARK = auto()
    METHOD = auto()
    OTHER = auto()


class Rule(NamedTuple):
    concern: Concern
    trouble: Trouble
    statuses: Container[int]
    words: str
    """A pattern for `Complaint.words`. Both it and the status must fit."""
    remedy: str
    """It may name `{model}`, `{key}` (where the key came from), `{place}` and `{timeout}`."""
    tries: int = 1


ROW, MOMENT, FORM, ACCOUNT = Concern
ANY, REFUSED = range(1000), {*range(400, 429), *range(430, 500), 501}
LATER = "Run again later."
TOO_SLOW = "No reply within {timeout} s. A longer timeout may help."
TOO_FAST = "Lower --concurrency, or raise the account's rate limit."
NO_CREDIT = "The account's quota is spent. Add credit or raise its limit, then run again."
BAD_KEY = "The key was refused. {key}"
NO_MODEL = "The model {model} was not found, or is retired. Check its name, and any api_base (most end in /v1)."
TOO_LONG = "The row is too long for {model}, and was not cut. Choose a model with a longer context."
NO_METHOD = "No other answering method is left. Choose another model or method, or turn structured_outputs_fallback on."

# fmt: off
RULES = [  # The first that fits counts.
    Rule(MOMENT, Trouble.UNREACHABLE, ANY,
         r"\[(connecterror|connecttimeout|connectiontimeouterror|clientconnectorerror|invalidurl)\]",
         "Cannot reach {place}. Check that the server is running, the address and the network, then run again.", 3),
    Rule(MOMENT, Trouble.TIME_OUT, ANY, r"\[timeouterror\]", TOO_SLOW, 4),
    Rule(MOMENT, Trouble.TIME_OUT, {408}, "", TOO_SLOW, 4),
    Rule(ACCOUNT, Trouble.OTHER, ANY, r"google cloud sdk not found|no module named .(google|vertexai)",
         'Vertex AI needs Google\'s libraries. Install them with: pip install "litellm[google]".'),
    Rule(ACCOUNT, Trouble.KEY, ANY, r"unable to locate credentials|default credentials were not found",
         "No credentials were found. {key}"),

    # Money and limits, which most providers send under the same status, and Gemini in the same words.
    Rule(ACCOUNT, Trouble.OTHER, {429}, r"perday|per-day|tokens per day, please",
         "The account's quota is spent for today. Run again tomorrow, or raise its limit."),
    Rule(MOMENT, Trouble.RATE_LIMIT, {402}, r"\[retry-after\]", "Calls in flight hold all the credit. Add some.", 10),
    Rule(MOMENT, Trouble.RATE_LIMIT, {429}, r"perminute|retry in \d", TOO_FAST, 10),
    Rule(ACCOUNT, Trouble.OTHER, {402}, "", NO_CREDIT),
    Rule(ACCOUNT, Trouble.OTHER, ANY,
         r"insufficient.(quota|credit|balance|funds)|credit.balance|exceeded your current quota|usage limit"
         r"|(spend|usage|hard|key).limit.(exceeded|reached)|billing.not.active|blocked_api_access|credits are depleted"
         r"|invalid_payment_instrument|subscription.{0,60}(disabled|suspended)", NO_CREDIT),
    Rule(ROW, Trouble.TOO_LONG, {413, 429}, r"request too large",
         "The row is too long for the account's limit of tokens a minute. Raise that limit, or lower max_tokens."),
    Rule(MOMENT, Trouble.RATE_LIMIT, {529}, "", f"The provider is overloaded. {LATER}", 30),
    Rule(MOMENT, Trouble.RATE_LIMIT, {429}, r"resource.unavailable",
         "The flex tier has no room. Run again later, or without --batch at the full price.", 30),
    Rule(MOMENT, Trouble.RATE_LIMIT, {429, 498}, "", TOO_FAST, 10),

    # These come before the key, since some are sent as 403, and before length, since some say "too large".
    Rule(ROW, Trouble.FILTERED, REFUSED,
         r"moderation|flagged|content.?(filter|policy|management)|content exists risk|invalid_prompt",
         "The provider's content filter refused the row. Judge it with another provider."),
    Rule(ROW, Trouble.GENERATION, REFUSED, r"json_validate_failed|tool_use_failed|output_parse_failed", ""),
    Rule(FORM, Trouble.LOGPROBS, REFUSED, r"log.?prob", "Choose the form reason_first."),
    Rule(FORM, Trouble.CACHE_MARK, REFUSED, r"prompt.cach|cache_control|cachepoint|cached?.?content",
         "Choose another model."),
    Rule(FORM, Trouble.OTHER, REFUSED, r"service.?tier|flex (is|tier|processing)",
         "{model} refuses that tier. Run without --batch, and with no service_tier among the judge's parameters."),
    Rule(FORM, Trouble.SYSTEM_ROLE, ANY,
         r"system.{0,9}not supp|not support.{0,9}system|developer instruction|must alternate",
         "Choose a model that takes a system message."),
    Rule(FORM, Trouble.TOKENS_NAME, REFUSED, r"use .?max_completion_tokens|max_tokens.? is (not |un)supported",
         "Leave max_tokens unset."),
    Rule(ROW, Trouble.NO_ROOM, REFUSED,
         r"max_(completion_)?tokens.? (is too large.*context|exceed context)|in the completion\)", TOO_LONG),
    Rule(FORM, Trouble.MAX_TOKENS, REFUSED,
         r"max.?(completion|output)?.?tokens\W* (is too large|must be (less|at most)|\d+ > \d)|invalid max_tokens"
         r"|maxoutputtokens value|maximum tokens you requested", "Lower max_tokens, or leave it unset."),
    Rule(FORM, Trouble.METHOD, REFUSED, r"(grammar|schema) is too|too many states", NO_METHOD),
    Rule(ROW, Trouble.TOO_LONG, {413}, "", TOO_LONG),
    Rule(ROW, Trouble.TOO_LONG, REFUSED,
         r"context.?(length|window|size)|too long|too large|too many (input )?tokens|maximum.{0,30}tokens"
         r"|reduce the length", TOO_LONG),

    Rule(ACCOUNT, Trouble.OTHER, REFUSED,
         r"(not|n't) have access to (the )?model|(location|region|country).{0,30}not supp",
         "The account may not use {model}, or not from here. Ask the provider for access, or choose another model."),
    Rule(ACCOUNT, Trouble.KEY, {401, 403}, "", BAD_KEY),
    Rule(ACCOUNT, Trouble.KEY, ANY,
         r"\[authenticationerror\]|api.key (is )?not valid|(invalid|incorrect|missing).{0,3}api.key", BAD_KEY),
    Rule(ACCOUNT, Trouble.OTHER, REFUSED, r"api.version",
         "Give a newer api_version, or paste the address that Azure's portal shows for the deployment."),
    Rule(FORM, Trouble.METHOD, {404},
         r"support.*(tool|schema|structured|response.format)|requested parameters", NO_METHOD),
    Rule(ACCOUNT, Trouble.OTHER, {404}, "", NO_MODEL),
    Rule(ACCOUNT, Trouble.OTHER, ANY,
         r"model.not.(found|exist)|(unknown|invalid|not a valid) model|model identifier is invalid"
         r"|model.{0,80}(not found|does not exist|decommissioned)", NO_MODEL),

    Rule(MOMENT, Trouble.SERVER, {500, *range(502, 600)}, "", LATER, 20),
    Rule(FORM, Trouble.TEMPERATURE, ANY, r"temperature", "Choose another model."),
    Rule(FORM, Trouble.METHOD, ANY,
         r"response.?format|output.(format|config)|schema|structured|json.(mode|object)|\btools?\b|tool_|grammar",
         NO_METHOD),
    Rule(FORM, Trouble.OTHER, ANY,
         r"reasoning.effort|\[unsupportedparamserror\]|un(supported|known).parameter|unrecognized request argument",
         "{model} refuses a setting. Change or remove it in the judge's reasoning_effort or parameters."),
    Rule(ROW, Trouble.OTHER, ANY, "", "The provider refused the request."),
]
# fmt: on


class Fault(NamedTuple):
    rule: Rule
    said: Complaint

    @property
    def trouble(self) -> Trouble:
        return self.rule.trouble


def classify(error: BaseException) -> Fault:
    said = complaint_in(error)
    fitting = (rule for rule in RULES if said.status in rule.statuses and re.search(rule.words, said.words))
    return Fault(next(fitting, RULES[-1]), said)


def words_for(trouble: Trouble) -> str:
    """The broadest pattern of this trouble, for an exported judge."""
    return next(rule.words for rule in reversed(RULES) if rule.trouble is trouble)
