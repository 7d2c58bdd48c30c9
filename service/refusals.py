"""Why a request got no result. No message quotes the text being parsed."""

from twigline.model.errors import InputError, LimitError

CODES = {
    400: "bad_request",
    401: "unauthorised",
    404: "not_found",
    405: "method_not_allowed",
    413: "over_limit",
    415: "unsupported_media_type",
    422: "invalid_input",
    429: "queue_full",
    499: "client_left",
    500: "internal_error",
    503: "not_ready",
    504: "deadline",
}


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def status_of(error: Exception) -> int:
    if isinstance(error, Refusal):
        return error.status
    return 413 if isinstance(error, LimitError) else 422 if isinstance(error, InputError) else 500
