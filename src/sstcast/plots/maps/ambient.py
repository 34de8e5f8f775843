"""The geography of all the maps on a page, so that no figure between the page and `draw_field` need pass it on."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sstcast.climate.geography import Geography, Places

_OF_THE_PAGE: ContextVar[Geography] = ContextVar("geography")


@contextmanager
def drawn_on(geography: Geography) -> Iterator[None]:
    """Maps that are made within it, and given no geography, take this one."""
    token = _OF_THE_PAGE.set(geography)
    try:
        yield
    finally:
        _OF_THE_PAGE.reset(token)


def geography_for(places: Places, given: Geography | None) -> Geography:
    """A map of a predictor has the page's borders, but not its clip."""
    if given is not None:
        return given
    of_the_page = _OF_THE_PAGE.get(Geography())
    return of_the_page if of_the_page.is_of(places) else Geography(of_the_page.borders)
