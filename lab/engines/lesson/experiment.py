from lab.engines.catalogue import Descriptor, StudyDefaults

LESSON = Descriptor(
    name="lesson",
    engine="lab.engines.lesson.engine:Lesson",
    view="lab.views.tabs.lessons.canvas:LessonCanvas",
    tab="Training",
    part="Lessons",
    order=101,
    usual_steps=140_000,
    study=StudyDefaults(("flip", "0 to 0.1 in 5"), ("steps", 100), ("topic",), measure=""),
)
