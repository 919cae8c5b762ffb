"""The result record of a run, and its rendering in each format.

To give a finished run's report.html and summary.md an extra section:

    record = gherkube.report.record.load(directory)
    record.add(Section("Title", "One sentence.", columns=[...], rows=[[...]]))
    gherkube.report.directory.ReportDirectory(directory).publish(record)

The section is stored in the record, so `gherkube report` keeps it.
"""
