"""What every radio must do."""

from ._suite import conformance as conformance
