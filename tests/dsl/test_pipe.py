import code
import inspect
import pickle
import subprocess
import sys
from pathlib import Path

import cloudpickle
import pandas as pd
import pytest

import tidymod as tm
from tidymod import *
from tidymod.dsl.pipe import PendingCall, generic, implements, verb

FRAME = pd.DataFrame({"a": [1, 2, 3], "b": [6, 5, 4]})
PIPELINE = (
    "from tidymod import *\nresult = tibble(a=[1, 2, 3]) >> filter(_.a > 1) >> summarize(s=_.a.sum())\n"
)


def test_a_pipeline_is_the_same_in_exec_a_console_and_a_script(tmp_path):
    namespace, console = {}, code.InteractiveConsole()
    exec(PIPELINE, namespace)
    for line in PIPELINE.splitlines():
        console.push(line)
    script = tmp_path / "script.py"
    script.write_text(PIPELINE + "print(result['s'][0])")
    command = [sys.executable, "-c", f"import runpy; runpy.run_path({str(script)!r})"]
    stdout = subprocess.check_output(command, cwd=Path(tm.__file__).parents[1], text=True)
    assert namespace["result"]["s"][0] == console.locals["result"]["s"][0] == int(stdout) == 5


def test_direct_piped_and_placeholder_calls_are_equal():
    expected = FRAME.assign(c=FRAME["a"] + 1)
    for result in (mutate(FRAME, c=_.a + 1), FRAME >> mutate(c=_.a + 1), FRAME >> mutate(_, c=_.a + 1)):
        pd.testing.assert_frame_equal(result, expected)


def test_placeholder_sets_argument_index_of_input():
    assert list(FRAME[["a"]] >> bind_cols(FRAME[["b"]], _)) == ["b", "a"]
    assert list(FRAME[["a"]] >> bind_cols(_, FRAME[["b"]], tibble(c=0))) == ["a", "b", "c"]


def test_two_frame_verb_is_pending_with_one_frame():
    assert isinstance(bind_rows(FRAME), PendingCall)
    assert isinstance(left_join(FRAME, by="a"), PendingCall)
    assert len(bind_rows([FRAME])) == 3
    assert len(bind_rows(FRAME, FRAME)) == len(FRAME >> bind_rows(FRAME)) == 6


def test_pending_calls_are_reusable():
    base = mutate(c=_.a * 2)
    small, large = base >> filter(_.c < 4), base >> filter(_.c >= 4)
    assert [len(FRAME >> fragment) for fragment in (small, large, base, small)] == [1, 2, 3, 1]
    assert list(FRAME) == ["a", "b"]


def test_a_frame_pipes_into_a_plot():
    from plotnine import aes, geom_point, ggplot

    plot = FRAME >> group_by(_.a) >> filter(_.b > 4) >> ggplot(aes("a", "b")) + geom_point()
    assert len(plot.draw().axes[0].collections[0].get_offsets()) == 2


@pytest.mark.parametrize("operation", [len, bool, list, float, lambda x: x["a"], lambda x: x.head()])
def test_pending_call_raises_when_used_as_result(operation):
    pending = select(_.a) >> head(2)
    assert "select(...) >> head(...)" in repr(pending)
    with pytest.raises(TidymodError, match="waiting for a DataFrame"):
        operation(pending)


def test_pending_calls_and_functions_with_placeholder_are_picklable():
    fragment = pickle.loads(pickle.dumps(mutate(_, c=_.a.clip(2) * 2)))
    function = pickle.loads(cloudpickle.dumps(lambda frame: frame >> filter(_.c > 4)))
    assert function(FRAME >> fragment)["c"].tolist() == [6]


def test_filter_falls_back_to_builtin():
    assert list(filter(None, [0, 1])) == list(filter(lambda x: x, iter([0, 1]))) == [1]
    assert set(tm.__all__) & set(dir(__import__("builtins"))) - {"_"} == {"filter"}


def test_verb_preserves_signature():
    assert list(inspect.signature(slice_head).parameters) == ["data", "n", "prop", "by"]


def test_generic_dispatches_on_input_type():
    @generic
    def get_size(x, scale=1): ...

    implements(get_size, list)(lambda x, scale=1: len(x) * scale)
    assert get_size([1, 2]) == 2
    assert [1, 2] >> get_size(scale=3) == 6


def test_calling_a_result_raises_rebinding_hint():
    with pytest.raises(TidymodError, match=r"rebound.*tm\.fit"):
        initial_split(FRAME)(FRAME)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: slice_head(FRAME, porp=0.5), "no argument `porp`. Did you mean 'prop'"),
        (lambda: slice_head(porp=0.5), "no argument `porp`"),
        (lambda: FRAME >> filter(a=1), r"Did you mean `_.a == \.\.\.`"),
    ],
)
def test_unknown_keyword_raises(call, message):
    with pytest.raises(TidymodError, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: [1] >> mutate(a=1), "needs a DataFrame, not a value of type list"),
        (lambda: FRAME >> mutate(c=select(_.a)), "cannot be made from <pending select"),
        (lambda: FRAME >> select(0.5), r"overwritten, as by `for _ in \.\.\.`"),
    ],
)
def test_invalid_argument_type_raises(call, message):
    with pytest.raises(TidymodError, match=message):
        call()


def test_verb_accepts_unresolvable_annotations():
    @verb(pd.DataFrame)
    def take_first_rows(data: Unimported, n: Unimported = 1):
        return data.head(n)

    assert len(pd.DataFrame({"x": [1, 2, 3]}) >> take_first_rows(n=2)) == 2
