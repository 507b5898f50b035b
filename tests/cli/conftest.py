from tests.models.fixtures import cache, hub, tiny_gguf  # noqa: F401
