"""The DNA as sliders: four templates of four genes."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from lab.engines.plant.library import Dna
from lab.views.widgets.controls import Slider, label

_TEMPLATES = {
    "Wood": "A cell that is more like this than like Leaf hardens",
    "Leaf": "A cell that is more like this than like Wood stays green",
    "Grow A": "A cell sprouts into the neighbour that is most like this, or like Grow B",
    "Grow B": "A cell sprouts into the neighbour that is most like this, or like Grow A",
}
_SENSES = ("Height", "Light", "Crowding", "Food")
_SENSE_TIPS = (
    "The height in the box. The author's physics always senses 0, so there this gene only weakens its template",
    "Sunlight in the air, and water in the soil",
    "The mean leafiness of the eight neighbours",
    "Nourishment",
)
_LOW, _HIGH, _NOTCHES = -0.5, 1.5, 400


class DnaEditor(QWidget):
    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.dna: Dna = ()
        self.sliders = [Slider(_NOTCHES, f"{template}: {sense}") for template in _TEMPLATES for sense in _SENSES]
        self._values = [label(role="faint") for _ in self.sliders]
        self._senses = [label(sense) for sense in _SENSES]
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(5)
        grid.setVerticalSpacing(0)
        for column, (title, tip) in enumerate(zip(self._senses, _SENSE_TIPS, strict=True), 1):
            title.setToolTip(tip)
            grid.addWidget(title, 0, column, Qt.AlignmentFlag.AlignHCenter)
            grid.setColumnStretch(column, 1)
        for row, (template, tip) in enumerate(_TEMPLATES.items()):
            grid.addWidget(title := label(template), 1 + 2 * row, 0)
            title.setToolTip(tip)
        for gene, (slider, value) in enumerate(zip(self.sliders, self._values, strict=True)):
            slider.setMinimumWidth(50)
            slider.setSingleStep(2)
            slider.valueChanged.connect(lambda notch, gene=gene: self._move(gene, notch))
            grid.addWidget(slider, 1 + 2 * (gene // 4), 1 + gene % 4)
            grid.addWidget(value, 2 + 2 * (gene // 4), 1 + gene % 4, Qt.AlignmentFlag.AlignHCenter)

    def _move(self, gene: int, notch: int) -> None:
        if self.dna:
            value = round(_LOW + (_HIGH - _LOW) * notch / _NOTCHES, 3)
            self.dna = (*self.dna[:gene], value, *self.dna[gene + 1 :])
            self.edited.emit(self.dna)

    def display(self, dna: Dna, *, senses_height: bool) -> None:
        self._senses[0].setText(_SENSES[0] if senses_height else "Offset")
        self.dna = dna
        for gene, slider, value in zip(dna, self.sliders, self._values, strict=True):
            value.setText(f"{gene:.2f}" if abs(gene) < 100 else f"{gene:.0e}")
            if not slider.isSliderDown():
                with QSignalBlocker(slider):
                    slider.setValue(round(_NOTCHES * (min(max(gene, _LOW), _HIGH) - _LOW) / (_HIGH - _LOW)))
