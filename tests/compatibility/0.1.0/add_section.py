from pathlib import Path

from gherkube.report.folder import ReportFolder
from gherkube.report.record import Section, load

folder = Path("reports/last")
record = load(folder)
print(record.counts())

# An extra section for report.html and summary.md. With holds=False it fails the verdict.
record.add(Section("Image scan", "No known vulnerability.", holds=True))
ReportFolder(folder).publish(record)
