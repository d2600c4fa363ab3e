"""The gene editor of the smooth families: a slider for each gene, and what it does."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QVBoxLayout, QWidget

from lab.core.settings import Setting
from lab.engines.breeding.genes import Gene
from lab.engines.merge.family import Rule
from lab.engines.merge.smooth import COLOURS, SmoothFamily
from lab.views.widgets.controls import Choice, fill, fit_width, label
from lab.views.widgets.form import NumberEditor


def _slider(gene: Gene) -> NumberEditor:
    kind = int if gene.whole else float
    setting = Setting(
        gene.label, gene.help, gene.default, gene.low, gene.high, "", True, False, {}, {}, "", "", kind=kind
    )
    editor = NumberEditor(setting, f"{gene.help}. In a rule's text it is {gene.name}.")
    fit_width(editor.box, "-0.000000", 16)
    return editor


class GeneSliders(QWidget):
    edited = Signal(Rule)

    def __init__(self) -> None:
        super().__init__()
        self.rule: Rule | None = None
        self.sliders: dict[int, NumberEditor] = {}
        self._explanation = label(wrap=True)
        self.group = Choice({}, "Which genes are shown")
        self.group.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.group.activated.connect(self._build)
        self._page = QWidget()
        self._column = fill(QVBoxLayout(self), self._explanation, self.group, self._page, gap=6)

    def display(self, rule: Rule) -> None:
        if rule == self.rule:
            return
        family = rule.family
        assert isinstance(family, SmoothFamily)
        is_new = self.rule is None or self.rule.family is not family
        self.rule = rule
        if is_new:
            self._explanation.setText(family.explanation)
            self.group.offer({gene.group: gene.group or "Main genes" for gene in family.genes.each})
            self.group.setVisible(self.group.count() > 1)
            self._build()
        self._show_values()

    def _build(self) -> None:
        assert self.rule
        page = QWidget()
        grid = QGridLayout(page)
        grid.setVerticalSpacing(1)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(1, 1)
        self.sliders = {}
        for index, gene in enumerate(self.rule.family.genes.each):
            if gene.group == self.group.currentData() and gene is not COLOURS:
                slider = self.sliders[index] = _slider(gene)
                slider.edited.connect(partial(self._edit, index))
                row = grid.rowCount()
                grid.addWidget(label(gene.label), row, 0)
                grid.addWidget(slider, row, 1)
                explanation = label(f"{gene.help}.", "faint", wrap=True)
                explanation.setContentsMargins(0, 0, 0, 6)
                grid.addWidget(explanation, row + 1, 0, 1, 2)
        self._column.replaceWidget(self._page, page)
        self._page.hide()
        self._page.deleteLater()
        self._page = page
        self._show_values()

    def _show_values(self) -> None:
        assert self.rule
        for index, slider in self.sliders.items():
            slider.display(self.rule.numbers[index])

    def _edit(self, index: int, value: float) -> None:
        assert self.rule
        genes = self.rule.genes.copy()
        genes[index] = value
        self.rule = self.rule.with_genes(genes)
        self.edited.emit(self.rule)
