"""Turns a run's summary and tables into one HTML page, and into a few lines for the terminal."""

from ._figures import charts_of as charts_of
from ._file import write_page as write_page
from ._map import MOST_LINKS as MOST_LINKS, MapFrames as MapFrames, spread as spread
from ._page import Page as Page, render_page as render_page, scenario_page as scenario_page
from ._words import summary_lines as summary_lines
