"""nlectl's version. A build in a container reads it too, where no package is installed."""

VERSION = "0.2.0"
