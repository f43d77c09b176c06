"""The package's version. A test holds it to those of package.xml and setup.cfg."""

PACKAGE_VERSION = "0.1.0"
