"""nle's loader of recorded games, and the SQLite database in which it lists them."""

from .._pyconverter import Converter
from . import db
from .dataset import TtyrecDataset
from .populate_db import add_altorg_directory, add_nledata_directory

__all__ = ["Converter", "TtyrecDataset", "add_altorg_directory", "add_nledata_directory", "db"]
