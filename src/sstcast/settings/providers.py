"""The versions of ERSST, and how long a server is waited for."""

from typing import Literal

Ersst = Literal["auto", "v5", "v6"]  # `auto`: see docs/data.md
PAPERS_ERSST: Ersst = "v5"
CURRENT_ERSST: Ersst = "v6"
PUBLISHED_WITHIN = 1  # months after its own, by which ERSST has a month

TIMEOUT = (4, 30)  # seconds to connect, and to wait for a download's next bytes
RETRIES = 2
LONGEST_RETRY_AFTER = 120  # seconds; a server that asks for more is not waited for
OPENDAP_SECONDS = 180  # for one request, of at most a few million values; SSTCAST_OPENDAP_SECONDS sets another
