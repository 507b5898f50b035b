"""What validation finds."""

from dataclasses import dataclass

from guided.files.printable import printable


@dataclass(frozen=True)
class Problem:
    """`pointer` is the JSON pointer of the value at fault. `keyword` is None if that is no JSON at all."""

    pointer: str
    message: str
    keyword: str | None = None
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = "".join(f"{part}:" for part in (self.file, self.line) if part is not None)
        # A key may hold a line break, and one problem is one line.
        return f"{place} #{printable(self.pointer)}: {self.message}".lstrip()
