judges:
  - id: SmolLM2-1.7B
    llm_client: openai
    model: smollm2-1.7b
    api_base: http://127.0.0.1:18442/v1
    prompt_file: ./prompt.md
    temperature: 0
    max_tokens: 250
    timeout: 600
  - id: SmolLM2-360M
    llm_client: openai
    model: smollm2-360m
    api_base: http://127.0.0.1:18441/v1
    prompt_file: ./prompt.md
    temperature: 0
    max_tokens: 250
    timeout: 600
