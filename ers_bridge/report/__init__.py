"""Turns the summary and tables of a run or a sweep into a page, figures and a few lines."""

from ._comparison import COLUMN_MM as COLUMN_MM
from ._comparisons import comparisons_of as comparisons_of
from ._figures import charts_of as charts_of
from ._map import Map as Map
from ._page import render_page as render_page, write_page as write_page
from ._sweep_page import render_sweep_page as render_sweep_page, sweep_lines as sweep_lines
from ._words import summary_lines as summary_lines
