def compile_gbnf(text: str) -> str:
    raise NotImplementedError
