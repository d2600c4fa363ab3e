"""The Compare tab. It is imported when first shown."""

STUDY_EXPORTS = {".html": "&Report as HTML…", ".csv": "Rows as &CSV…", ".svg": "Plot as &SVG…", ".png": "Plot as &PNG…"}
