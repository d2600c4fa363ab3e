from lab.engines.catalogue import Descriptor, StudyDefaults

ELEMENTARY = Descriptor(
    name="elementary",
    engine="lab.engines.elementary.engine:Elementary",
    view="lab.views.tabs.elementary.canvas:ElementaryCanvas",
    tab="Elementary CA",
    order=50,
    usual_steps=199,
    study=StudyDefaults(("rule", [30, 54, 90, 110]), ("steps", 199), measure="population"),
)
