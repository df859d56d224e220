"""Long lists come a page at a time."""

import msgspec


class Paging(msgspec.Struct):
    page: int
    """From 1."""
    pages: int
    size: int
    total: int

    @property
    def rows(self) -> slice:
        return slice((self.page - 1) * self.size, self.page * self.size)


def paging_of(total: int, size: int, page: int) -> Paging:
    """A page past the end is empty, so that a client may read on until it gets nothing."""
    return Paging(page, max(-(-total // size), 1), size, total)
