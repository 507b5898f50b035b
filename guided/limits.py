"""The stated limits. Past one comes a quick refusal; docs/limits.md says what each one guards."""

MAX_SCHEMA_BYTES = 4_000_000
MAX_SCHEMA_DEPTH = 200  # nested objects and arrays
MAX_REF_CHAIN = 100  # `$ref`s, `allOf`s and the like in a row that apply to one value
MAX_SCHEMA_NODES = 100_000  # different subschemas, and intersections of them, that a value can have to match
MAX_COMPILED_SCHEMA_BYTES = 16_000_000  # of the grammar that a schema is rewritten to
MAX_DOCUMENT_DEPTH = 200  # nested objects and arrays

MAX_PATTERN_LENGTH = 50_000  # characters, and the ranges that each `\p{...}` stands for
MAX_PATTERN_NESTING = 50  # groups
MAX_PATTERN_UNROLLED = 200_000  # characters, with each `{n}` written out
MAX_PATTERN_SECONDS = 2.0  # of processor time, to match one string
MAX_GUARD_PATTERN_SECONDS = 0.25  # for all the matches of one request between two passes

MAX_GRAMMAR_BYTES = 4_000_000  # regex, Lark, GBNF, .ll.json
MAX_GRAMMAR_RULES = 10_000  # llguidance has room for 65,000 symbols, and a rule takes several
MAX_GRAMMAR_NESTING = 256  # brackets in GBNF, as in llama.cpp
MAX_REQUIRED_TEXT = 200_000  # characters in the shortest text of any piece of Lark or GBNF
MAX_CHOICES = 200_000
MAX_CHOICE_BYTES = 16_000_000

MAX_TRACE_VOCABULARY = 2_000_000  # tokens; a replay without the tokenizer sets aside room for each

MAX_BANNED_LENGTH = 200  # characters of one text of `BanText`
MAX_DRY_BREAKERS = 64  # distinct sequence breakers of one request
MAX_TOOLS = 128
MAX_STOP_STRINGS = 256
MAX_TOP_PROBABILITIES = 1000
