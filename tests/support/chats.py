"""Chats as providers write them."""

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
PNG = f"data:image/png;base64,{PIXEL}"
POLICY = "You are a shop's support agent. Follow the policy on orders and returns. " * 60

CALL = {"id": "call_7", "type": "function", "function": {"name": "refund", "arguments": '{"order": 12}'}}
WITH_TOOLS = [
    {"role": "user", "name": "mira", "content": [{"type": "image_url", "image_url": {"url": PNG}}, "It broke."]},
    {"role": "assistant", "content": "On it.", "tool_calls": [CALL], "refusal": None, "annotations": []},
    {"role": "tool", "tool_call_id": "call_7", "content": "declined"},
]


def behind_policy(*said):
    turns = ({"role": "assistant" if n % 2 else "user", "content": text} for n, text in enumerate(said))
    return [{"role": "system", "content": POLICY}, *turns]
