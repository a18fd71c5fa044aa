"""NetHack's data archive, nhdat, in the format of its dlb tool."""

from nlectl.errors import SettingsError
from nlectl.portable.stress_worker import nle_data


def read_archive(archive: bytes) -> dict[str, bytes]:
    """The reader itself is among the code that also runs inside an old nle's interpreter."""
    try:
        return nle_data.read_archive(archive)
    except ValueError as error:
        raise SettingsError(str(error)) from error
