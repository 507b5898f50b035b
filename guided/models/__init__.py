"""Finding, downloading and converting model files, and turning conversations into prompts."""

from guided.models.chat_template import ChatTemplate
from guided.models.sources import DEFAULT_MODEL, DEFAULT_WEIGHT_TYPE, WEIGHT_TYPES, pull
from guided.models.special_text import encode_raw

__all__ = ["DEFAULT_MODEL", "DEFAULT_WEIGHT_TYPE", "WEIGHT_TYPES", "ChatTemplate", "encode_raw", "pull"]
