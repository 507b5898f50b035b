"""Writing a grammar out as Lark."""

from guided.grammar.gbnf.nodes import Alternatives, Characters, Literal, Node, Reference, Repeat, Token
from guided.grammar.lark import literal

_DEEPEST_BRACKET = 12  # llguidance takes fewer than 30


def write_lark(root: Node) -> str:
    writer = _Writer()
    lines = [f"start: {writer.expression(root, in_terminal=False)}"]
    for node, in_terminal in writer.defined:  # it grows meanwhile
        name = writer.name(node, in_terminal)
        lines.append(f"{name}: {writer.expression(node, in_terminal)}")
    return "\n".join(lines)


class _Writer:
    """Names are numbers, since GBNF's own may clash in Lark (`start`, or `a-b` and `A-B`)."""

    def __init__(self) -> None:
        self.defined: list[tuple[Node, bool]] = []
        self._names: dict[tuple[Node, bool], str] = {}

    def name(self, node: Node, in_terminal: bool) -> str:
        key = (node, in_terminal)
        if key not in self._names:
            self._names[key] = f"{'T' if in_terminal else 'r'}{len(self.defined)}"
            self.defined.append(key)
        return self._names[key]

    def expression(self, node: Node, in_terminal: bool, depth: int = 0) -> str:
        is_whole = in_terminal or node.is_terminal
        match node:
            case Token():
                return node.lark
            case Characters():
                return "/[" + "".join(rf"\x{{{low:x}}}-\x{{{high:x}}}" for low, high in node.ranges) + "]/"
            case Literal() if is_whole:
                return literal(node.text)
            case Node(parts=[]):
                return '""'
            case Reference():
                return self.name(node.parts[0], is_whole)
        if is_whole != in_terminal or depth > _DEEPEST_BRACKET:
            return self.name(node, is_whole)
        parts = [self.expression(part, in_terminal, depth + 1) for part in node.parts]
        if isinstance(node, Repeat):
            text = f"{parts[0]}{{{node.least},{'' if node.most is None else node.most}}}"
        else:
            text = (" | " if isinstance(node, Alternatives) else " ").join(parts)
        return f"({text})" if depth else text
