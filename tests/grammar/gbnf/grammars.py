"""Random GBNF grammars over a, b, é and è, with a plain definition of their languages."""

from itertools import product

from guided import Constraint, Vocabulary

ALPHABET = "abéè"  # the last two share their first byte
NAMES = ["root", "x", "y"]
_CLASSES = {"[ab]": "ab", "[^a]": "béè", "[b-è]": "bè", ".": ALPHABET, "[é]": "é"}
_COUNTS = {"*": (0, 9), "+": (1, 9), "?": (0, 1), "{2}": (2, 2), "{1,2}": (1, 2), "{2,}": (2, 9)}


def random_rules(random):
    return {name: _expression(random, 3) for name in NAMES}


def _expression(random, depth):
    kind = random.choice(["text", "text", "class", "rule", *["sequence", "sequence", "or", "repeat"] * depth])
    if kind == "text":
        return kind, "".join(random.choices(ALPHABET, weights=[3, 3, 1, 1], k=random.choice([0, 1, 1, 2, 3])))
    if kind in ("class", "rule"):
        return kind, random.choice(NAMES if kind == "rule" else list(_CLASSES))
    if kind == "repeat":
        return kind, (_expression(random, depth - 1), random.choice(list(_COUNTS)))
    parts = [_expression(random, depth - 1) for _ in range(random.randint(2, 3))]
    if random.random() < 0.3:
        parts[random.randrange(1, len(parts))] = ("rule", random.choice(NAMES))
    return kind, parts


def written(rules):
    return "\n".join(f"{name} ::= {_written(body)}" for name, body in rules.items())


def _written(expression):
    match expression:
        case "text", text:
            return f'"{text}"'
        case "repeat", (body, count):
            return f"({_written(body)}){count}"
        case "sequence" | "or" as kind, parts:
            return "(" + (" | " if kind == "or" else " ").join(map(_written, parts)) + ")"
    return expression[1]


def language(rules, longest):
    """The texts of up to `longest` characters, as the least fixed point of the rules."""

    def concatenated(left, right):
        return {a + b for a, b in product(left, right) if len(a) + len(b) <= longest}

    def texts(expression):
        match expression:
            case "text", text:
                return concatenated({""}, {text})
            case "class", name:
                return set(_CLASSES[name])
            case "rule", name:
                return known[name]
            case "or", parts:
                return set().union(*map(texts, parts))
            case "sequence", parts:
                found = {""}
                for part in parts:
                    found = concatenated(found, texts(part))
                return found
        (body, count), found, power = expression[1], set(), {""}
        once, (least, most) = texts(body), _COUNTS[count]
        for repeats in range(min(most, longest) + 1):
            found |= power if repeats >= least else set()
            power = concatenated(power, once)
        return found

    known = {name: set() for name in rules}
    while (grown := {name: texts(body) for name, body in rules.items()}) != known:
        known = grown
    return known["root"]


def accepted(grammar, longest):
    """The texts of up to `longest` characters that masks and commits lead to."""
    found, pending = set(), [("", Constraint(Vocabulary.of_bytes(), grammar, fast_forward=False))]
    while pending:
        text, constraint = pending.pop()
        if constraint.compute_mask().allows(256):
            found.add(text)
        for character in ALPHABET if len(text) < longest else "":
            after = constraint.copy()
            if all(after.compute_mask().allows(byte) and after.commit(byte) for byte in character.encode()):
                pending.append((text + character, after))
    return found
