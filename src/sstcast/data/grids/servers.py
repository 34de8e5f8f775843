"""Asking a server: how long to wait for it, and why it failed."""

import logging
import os
import re
import time
from math import ceil
from typing import TYPE_CHECKING

from sstcast.errors import InputError, UnavailableError
from sstcast.settings.providers import LONGEST_RETRY_AFTER, OPENDAP_SECONDS, RETRIES, TIMEOUT

if TYPE_CHECKING:
    import requests

log = logging.getLogger(__name__)

LIMIT_VARIABLE = "SSTCAST_OPENDAP_SECONDS"


def offline() -> bool:
    return os.environ.get("SSTCAST_OFFLINE", "").lower() not in ("", "0", "false", "no")


def reason_of(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return _answer_of(error.response)
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download was cut off"
    if isinstance(error, requests.exceptions.SSLError):
        said = re.search(r"\[SSL[^\]]*\] ([^(]+)", str(error))
        cause = f"a TLS error: {said[1].strip()}" if said else "a TLS error"
        if "certificate" in cause:
            cause += "; check the clock or, behind a proxy, set REQUESTS_CA_BUNDLE to its certificates"
        return cause
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the server cannot be reached"
    return str(error)


def asked_wait(reply: "requests.Response") -> int | None:
    """The seconds of a refusal's Retry-After, if it has one. UnavailableError if they are too many."""
    import urllib3

    if reply.ok:
        return None
    try:
        seconds = ceil(urllib3.Retry().parse_retry_after(reply.headers.get("Retry-After", "")))
    except (urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return None
    if seconds > LONGEST_RETRY_AFTER:
        raise UnavailableError(f"{_answer_of(reply)}, and asks for a wait of {ceil(seconds / 60)} minutes or more")
    return seconds


def wait(seconds: int | None) -> None:
    if seconds:
        log.info("The server is busy: waiting %d s, as it asks", seconds)
        time.sleep(seconds)


def check_opendap(url: str) -> None:
    """UnavailableError with the cause, which the netCDF library would print and not name."""
    import requests

    if offline():
        raise UnavailableError("SSTCAST_OFFLINE is set")
    for tries_left in range(RETRIES, -1, -1):
        try:
            with requests.get(re.sub(r"[?#].*|$", ".dds", url, count=1), timeout=TIMEOUT, stream=True) as reply:
                described = next(reply.iter_content(16), b"").lstrip().lower().startswith(b"dataset")
        except requests.RequestException as error:
            raise UnavailableError(reason_of(error)) from error
        if described or reply.status_code == requests.codes.unauthorized:  # the library may hold a login
            return
        if (seconds := asked_wait(reply)) is None or not tries_left:
            break
        wait(seconds)
    if reply.status_code == requests.codes.too_many_requests or reply.status_code >= requests.codes.server_error:
        raise UnavailableError(_answer_of(reply))
    raise UnavailableError(f"it is not an OPeNDAP dataset ({_answer_of(reply)}); if it is a plain file, download it")


def limit_opendap() -> int:
    """Has the netCDF library give up any request after so many seconds. Python could not interrupt it."""
    import netCDF4

    seconds = os.environ.get(LIMIT_VARIABLE) or str(OPENDAP_SECONDS)
    if not re.fullmatch(r"[1-9][0-9]{0,5}", seconds):
        raise InputError(f"{LIMIT_VARIABLE}={seconds} must be a whole number of seconds, from 1")
    netCDF4.rc_set("HTTP.TIMEOUT", seconds)
    return int(seconds)


def _answer_of(reply: "requests.Response") -> str:
    return f"the server answered {reply.status_code} {reply.reason}"
