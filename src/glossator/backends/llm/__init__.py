"""The back end for an LLM on a server that speaks OpenAI's chat completions."""
