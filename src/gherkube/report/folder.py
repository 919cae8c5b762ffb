"""The name under which release 0.1.0 documented `ReportDirectory`. Users' scripts import it."""

from gherkube.report.directory import ReportDirectory

ReportFolder = ReportDirectory
