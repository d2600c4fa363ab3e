import gzip
import io
import re
import tarfile
from html.parser import HTMLParser

import numpy as np
import pytest
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st

from lab.cli.commands import dispatch
from lab.core.colours import DARK
from lab.core.errors import LabError
from lab.decks.deck import Action, Deck, Recipe, Scene
from lab.decks.deck_file import read_deck, write_deck
from lab.decks.library import SHIPPED, Draft, drafts, find_deck, shipped_deck
from lab.decks.page import Clip, page
from lab.decks.staging import freeze, go_on, packed, prepare, still_to_come, thaw
from lab.engines.flock.engine import DrawWall
from lab.runs.session import Session
from lab.runs.setup import Setup
from lab.views.shell.experiments import chapters, search, subjects, topics

HOSTILE = '</title><script>alert(1)</script><img src=x onerror="alert(2)"> & $title $$ {0}'


def no_pause():
    pass


def session_at(step, seed=0):
    session = Session(Setup.checked("flock", seed=seed, settings={"boids": 30}))
    go_on(session, step, no_pause)
    return session


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    """A deck of four stored scenes, and its file's bytes."""
    scenes = [Scene(title=f"Scène {n}", engine="flock", run=packed(freeze(session_at(5, n), {}))) for n in range(4)]
    write_deck(path := tmp_path_factory.mktemp("deck") / "a.deck", deck := Deck(title="Birds", scenes=scenes))
    return deck, path.read_bytes(), path


def rewritten(data, **parts):
    """With other contents for some parts, by their names less the suffixes."""
    with tarfile.open(fileobj=io.BytesIO(data)) as old, tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as new:
        for member in old:
            content = parts.get(re.sub(r"\W", "_", member.name[:-3])) or old.extractfile(member).read()
            member.size = len(content)
            new.addfile(member, io.BytesIO(content))
    return file.getvalue()


def test_a_scene_keeps_its_step_view_and_fork_but_not_its_future():
    session = session_at(10)
    session.fork()
    session.apply(DrawWall(x=500, y=300, radius=200))
    go_on(session, 20, no_pause)
    digests = [run.engine.digest() for run in session.runs]
    go_on(session, 25, no_pause)
    session.apply(DrawWall(x=1, y=2))
    session.seek(20)
    go_on(session, 20, no_pause)
    saved = prepare(Scene(title="", engine="flock", run=packed(freeze(session, {"zoom": 2.0}))))
    assert [(each.step, each.action) for each in still_to_come(session)] == [(5, "draw_wall")]
    for _ in range(2):
        opened = thaw(saved)
        assert [run.engine.digest() for run in opened.runs] == digests and len(set(digests)) == 2
        assert (opened.end, opened.view, len(opened.run.timeline.journal)) == (20, {"zoom": 2.0}, 1)
        opened.apply(DrawWall(x=9, y=9))
        go_on(opened, 30, no_pause)


def test_a_deck_comes_back_from_its_file(lesson, tmp_path):
    deck = lesson[0].spliced(1, 1, *shipped_deck("emergence").scenes)
    write_deck(tmp_path / "a.deck", deck)
    assert read_deck(tmp_path / "a.deck") == (deck, "")


@given(st.data())
def test_one_changed_byte_costs_at_most_one_scene_and_is_always_reported(lesson, data):
    deck, whole, path = lesson
    damaged = bytearray(whole)
    damaged[data.draw(st.sampled_from(np.flatnonzero(np.frombuffer(whole, np.uint8)).tolist()))] ^= data.draw(
        st.integers(1, 255)
    )
    path.write_bytes(damaged)
    opened = read_deck(path)
    kept = [scene.title for scene in opened.deck.scenes]
    assert len(kept) >= 3 and bool(opened.damage) == (len(kept) == 3 or opened.deck.title != "Birds")
    originals = {scene.title: gzip.decompress(scene.run) for scene in deck.scenes}
    assert all(gzip.decompress(scene.run) == originals[scene.title] for scene in opened.deck.scenes)


def test_a_deck_that_is_cut_short_keeps_its_first_scenes(lesson, tmp_path):
    deck, whole, _ = lesson
    (path := tmp_path / "cut.deck").write_bytes(whole[: whole.index(b"scene-3.lab.gz") + 700])
    assert read_deck(path) == (
        deck.spliced(2, 4),
        "cut.deck is damaged: scenes 3 and 4 cannot be read. 2 scenes are whole.",
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda whole: b"", "it is empty"),
        (lambda whole: b"PK\3\4" * 999, "not a Nature Lab deck"),
        (lambda whole: whole[:1300], "none of its scenes"),
        (
            lambda whole: rewritten(whole, deck_json=gzip.compress(b'{"format": "nature-lab-deck", "version": 2}')),
            "newer",
        ),
    ],
)
def test_what_is_no_deck_gets_a_clear_error(lesson, tmp_path, spoil, message):
    (path := tmp_path / "bad.deck").write_bytes(spoil(lesson[1]))
    with pytest.raises(LabError, match=f"bad.deck: .*{message}"):
        read_deck(path)


def test_a_scene_whose_run_is_no_run_says_so(lesson, tmp_path):
    (path := tmp_path / "a.deck").write_bytes(rewritten(lesson[1], scene_2_lab=gzip.compress(b"words")))
    with pytest.raises(LabError, match="Its run cannot be opened: it is not a Nature Lab file"):
        prepare(read_deck(path).deck.scenes[1])


def test_a_recipe_reads_no_file(tmp_path):
    scene = Scene(title="", engine="mosaic", recipe=Recipe(settings={"tiles": str(tmp_path)}))
    with pytest.raises(LabError, match="no setting called 'tiles'"):
        prepare(scene)


def test_a_draft_follows_its_title_and_goes_with_its_last_scene(lesson):
    draft = Draft()
    for title in ("One", "one", "../Two"):
        draft.keep(lesson[0].changed(title=title))
        assert [read_deck(file).deck.title for file in drafts()] == [title]
    Draft(drafts()[0]).keep(Deck())
    assert not drafts()


def test_titles_and_notes_stay_text_in_the_page():
    tags, texts = [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append((tag, dict(attributes)))

        def handle_data(self, text):
            texts.append(text.strip())

    scene = Scene(title=HOSTILE, question=HOSTILE, answer=HOSTILE, engine="flock")
    Reader().feed(page(Deck(title=HOSTILE, note=HOSTILE, scenes=[scene]), [Clip(b"a", b"b", [b"c"])], DARK))
    assert texts.count(HOSTILE) == 6 and "script" not in dict(tags)
    addresses = [value for _, found in tags for name, value in found.items() if name in ("src", "poster", "href")]
    assert [address[:5] for address in addresses] == ["data:"] * 3


def test_the_command_names_what_is_wrong_and_replaces_no_other_file(lesson, tmp_path, capsys):
    (notes := tmp_path / "notes.html").write_text("mine")
    for words, message in (
        (["emergense"], "Did you mean emergence?"),
        ([str(tmp_path / "none.deck")], "Cannot read"),
        (["routes", "--html", str(notes)], "is there already"),
        (["routes", "--html", str(tmp_path / "a.deck")], "ends in .html"),
    ):
        assert dispatch(["present", *words]) == 2 and message in capsys.readouterr().err
    assert notes.read_text() == "mine"


def test_every_shipped_scene_asks_for_a_prediction_and_every_chapter_is_reached():
    scenes = [scene for name in SHIPPED for scene in find_deck(name).deck.scenes]
    assert all("? Predict, then " in scene.question and scene.answer for scene in scenes)
    used = {f"{scene.engine} {scene.recipe.preset}" for scene in scenes}
    assert [chapter for book in chapters().values() for chapter, keys in book.items() if not used & set(keys)] == []


def test_a_fork_in_a_recipe_may_start_anew():
    recipe = Recipe(actions=[Action(action="fork", details={"boids": 7})], step=3)
    runs = thaw(prepare(Scene(title="", engine="flock", recipe=recipe))).runs
    assert [(run.steps, len(run.engine.state.birds)) for run in runs] == [(3, 100), (3, 7)]


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("emergence", {"deck emergence", "flock flocks", "life gun", "foraging meadow"}),
        ("Mutation", {"deck evolution", "lesson sine", "multiverse starters"}),
        ("overfitting", {"train overfitting", "trading chance", "formula pendulum"}),
    ],
)
def test_a_subject_finds_its_experiments(words, wanted):
    assert wanted <= {f"{topic.kind} {topic.name}" for topic in search(words)[:16]}
    assert {key for keys in subjects().values() for key in keys} <= topics().keys()


def test_a_deck_of_format_1_opens_whole():
    deck, damage = read_deck(ROOT / "tests/stored/deck-1/lesson.deck")
    expected = (ROOT / "tests/stored/deck-1/expected.txt").read_text("utf-8").splitlines()
    sessions = [thaw(prepare(scene)) for scene in deck.scenes]
    found = [
        f"{scene.title} | {scene.question} | {scene.controls} | {session.goal} | "
        f"{'recipe' if scene.recipe else [run.engine.digest() for run in session.runs]}"
        for scene, session in zip(deck.scenes, sessions, strict=True)
    ]
    assert not damage and found == expected
