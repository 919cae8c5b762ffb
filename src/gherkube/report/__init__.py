"""One result record, and its rendering in each format.

To give a finished run's report.html and summary.md an extra section:

    record = gherkube.report.record.load(folder)
    record.add(Section("Title", "One sentence.", columns=[...], rows=[[...]]))
    gherkube.report.folder.ReportFolder(folder).publish(record)

The section is stored in the record, so it outlasts `gherkube report`.
"""
