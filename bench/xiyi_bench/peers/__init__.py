"""FastAPI applications, which uvicorn runs. Their settings are PEER_* in the environment."""
