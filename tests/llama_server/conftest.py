from .fixtures import llama_env, llama_server, smol_gguf, start_llama_server  # noqa: F401
