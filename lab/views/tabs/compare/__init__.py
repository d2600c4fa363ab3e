"""The Compare tab. It is imported when first shown."""

STUDY_EXPORTS = {".html": "&Report as HTML…", ".csv": "Rows as &CSV…", "figure": "P&lot as a figure…"}
