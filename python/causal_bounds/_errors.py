"""What the package raises and warns of."""

import re


class InputError(ValueError):
    """A keyword or the data is wrong. The message starts with the keyword, or names the column or line."""

    def __init__(self, detail: str) -> None:
        # These fields of `design` are keywords of their own.
        super().__init__(re.sub(r"^design\.(?=instruments|mediators|graph)", "", detail))


class ServiceError(RuntimeError):
    """The service could not be reached, refused the caller, or failed. `status` is HTTP's, if it replied."""

    def __init__(self, detail: str, status: int | None = None) -> None:
        super().__init__(detail)
        self.status = status


class ResultWarning(UserWarning):
    """Something to know before quoting a result. `code` stays the same when the wording changes."""

    def __init__(self, text: str, code: str | None = None) -> None:
        super().__init__(text)
        self.code = code


class DataWarning(UserWarning):
    """Something that was decided or left out while reading the data."""
