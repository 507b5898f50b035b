"""An algebra on schemas.

`reading` turns a schema into a term: a Boolean formula whose atoms are shapes. A shape is a set of values
of one JSON type, and each type has a file that reads its keywords, intersects two shapes, complements
one, and judges a value. `normal` rewrites a term as a union of shapes, whose items and members are terms
again. Every step is exact: what would grow too large is kept beside the shape as a check.
"""
