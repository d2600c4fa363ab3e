"""The process in which a window has a user's code run. It takes pickled calls on standard input."""

import os
import pickle
import signal
import sys
from importlib import import_module
from typing import Any

from lab.core.errors import LabError
from lab.core.orphans import end_with_parent
from lab.usercode.failures import guarded, interrupt


def serve(parent: int) -> None:
    requests = os.fdopen(os.dup(0), "rb")
    answers = os.fdopen(os.dup(1), "wb")
    # What the user's code prints or reads must not get among the calls.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, lambda *_: interrupt())
    end_with_parent(parent)
    import_module("lab.usercode.stepping")
    recipes: dict[int, Any] = {}
    guests: dict[int, Any] = {}
    while requests.peek(1):
        departed, key, recipe, method, arguments = pickle.load(requests)
        for gone in departed:
            recipes.pop(gone, None)
            guests.pop(gone, None)
        if recipe:
            recipes[key] = pickle.loads(recipe)
        kind, code = recipes[key]
        try:
            if key not in guests:
                guests[key] = guarded(code, kind, code)
            answer = guarded(code, method, guests[key], *arguments)
        except LabError as error:
            answer = error
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
