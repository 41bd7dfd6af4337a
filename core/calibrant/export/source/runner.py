"""Running the judge.

This is what an exported judge adds to the code that it shares with the deployed one. It is only read as text.
In the exported file, the names that are only declared here hold the judge's data. A block under `if WITH_…:` is kept,
without that line, for a judge that needs it, and dropped for the others.
"""

import os
from typing import Any

from calibrant.errors import ProviderError
from calibrant.judging.answer_form import AnswerForm, Reading
from calibrant.judging.merging import settle_orders
from calibrant.judging.prompts import Lesson, Message, Prompter, second_try
from calibrant.judging.recipes import answer_locally, calibrate, lesson_for
from calibrant.llm.faults import METHOD
from calibrant.llm.keys import NO_KEY, VARIABLE
from calibrant.llm.library import litellm
from calibrant.models.recipes import LinearRecipe, PromptedRecipe
from calibrant.tasks import Choice, Task

WITH_MODEL = WITH_WEIGHTS = WITH_EXAMPLES = WITH_CALIBRATION = WITH_BOTH_ORDERS = WITH_RENAMES = True

REQUEST: dict[str, Any] = {}
KEY_VARIABLE: str | None = None
HEADERS: dict[str, str] = {}
METHODS: list[str] = []
PROMPT = ""
GUIDELINES: tuple[str, ...] = ()
TASKS: list[dict[str, Any]] = []
RENAMED_TASKS: list[dict[str, Any]] = []
COLUMNS: list[str] = []
INPUTS: tuple[str, ...] = ()
OUTPUTS: tuple[str, ...] = ()
SPLIT_CHATS: tuple[str, ...] = ()
SIDES = (0, 0)
RECIPE: dict[str, Any] = {}


def evaluate(**columns: Any) -> dict[str, Any]:
    """The answer to each task, by the task's name, and the judge's reason."""
    if missing := [column for column in COLUMNS if column not in columns]:
        raise TypeError(f"evaluate() lacks the columns {missing}.")
    tasks = [Task.model_validate(task) for task in TASKS]
    shape = (INPUTS, OUTPUTS, SPLIT_CHATS)
    if WITH_WEIGHTS:
        answers, reason = answer_locally(LinearRecipe(**RECIPE), tasks[0], columns, shape)
    if WITH_MODEL:
        lesson = Lesson(GUIDELINES)
    if WITH_EXAMPLES:
        lesson = lesson._replace(examples=lesson_for(PromptedRecipe(**RECIPE), tasks[0], columns, shape).examples)
    if WITH_MODEL:
        prompter = Prompter(PROMPT, tasks, *shape)
        answers, reason = ask(prompter, columns, lesson, swapped=False)
    if WITH_BOTH_ORDERS:
        swapped = ask(prompter, columns, lesson, swapped=True).answers
        for task in tasks:
            if isinstance(task.kind, Choice):
                answers[task.id] = settle_orders(task.kind, SIDES, str(answers[task.id]), str(swapped[task.id]))
    if WITH_CALIBRATION:
        answers = {task.id: calibrate(PromptedRecipe(**RECIPE), task, answers[task.id]) for task in tasks}
    if WITH_RENAMES:
        # The model is asked in the words that it was scored with. Outcomes keep their ids through a rename.
        stored = {task.id: task.encode(answers[task.id]) for task in tasks}
        tasks = [Task.model_validate(task) for task in RENAMED_TASKS]
        answers = {task.id: task.decode(stored[task.id]) for task in tasks}
    result = {task.name: task.to_cell(answers[task.id]) for task in tasks}
    return {**result, "judge's reason" if "reason" in result else "reason": reason}


def ask(prompter: Prompter, columns: dict[str, Any], lesson: Lesson, swapped: bool) -> Reading:
    """Where the model refuses the temperature or an answering method, later calls do without it too."""
    while True:
        method = METHODS[0]
        try:
            return read_reply(prompter.form, prompter.messages(columns, method, lesson, swapped), method)
        except litellm().BadRequestError as error:
            said = str(error).lower()
            if "temperature" in said and "temperature" in REQUEST:
                REQUEST.pop("temperature", None)
            elif METHOD.search(said) and method != METHODS[-1]:
                METHODS[:] = [other for other in METHODS if other != method]
            else:
                raise


def read_reply(form: AnswerForm, messages: list[Message], method: str) -> Reading:
    """A reply that cannot be read gets one second try."""
    for _ in range(2):
        choice = litellm().completion(messages=messages, **request_for(form, method)).choices[0]
        calls, refusal = choice.message.tool_calls, getattr(choice.message, "refusal", None)
        text = "\n".join(call.function.arguments for call in calls or ()) or choice.message.content or refusal or ""
        try:
            if refusal or choice.finish_reason == "content_filter":
                raise ValueError("The model refused to answer.")
            if choice.finish_reason == "length":
                raise ValueError("The reply was cut off.")
            return form.read(text, messages[-1]["content"])
        except ValueError as error:
            cause = str(error)
            messages = second_try(messages, cause)
    raise ProviderError(f"{cause} The model said: {text!r}")


def request_for(form: AnswerForm, method: str) -> dict[str, Any]:
    request = {**REQUEST, "num_retries": 3}
    if KEY_VARIABLE:
        request["api_key"] = environment(KEY_VARIABLE)
    elif "api_base" in REQUEST:
        request["api_key"] = NO_KEY  # or litellm would send the provider's own key there
    if HEADERS:
        request["extra_headers"] = {h: VARIABLE.sub(lambda m: environment(m[1]), v) for h, v in HEADERS.items()}
    if method == "instructor tools":
        tool = {"name": "answer", "description": "Your answer.", "parameters": form.schema()}
        request["tools"] = [{"type": "function", "function": tool}]
        request["tool_choice"] = {"type": "function", "function": {"name": "answer"}}
    elif method != "xml":
        request["response_format"] = form.response_format()
        if method == "instructor":  # the same request, except that instructor names the schema
            request["response_format"]["json_schema"]["schema"]["title"] = "answer"
    return request


def environment(name: str) -> str:
    if not os.environ.get(name, "").strip():
        raise ProviderError(f"{name} is not set. Set it in the environment.")
    return os.environ[name].strip()
